// Drover posts cards, which show Markdown and buttons, and under which no link unfolds.
import type { Nodes } from "mdast";
import type { Outgoing } from "../../core/channel.ts";
import { clip, fenced } from "../../core/text.ts";
import { isIdentifier, isWebLink, plainText, tableText } from "../common/markdown.ts";
import { rewriteMarkdown } from "../common/rewrite.ts";
import { splitMarkdown } from "../common/split.ts";

// A request may have 30 KB. The rest is for the buttons, a mention and the frame.
const LONGEST_TEXT_BYTES = 24_000;
const LONGEST_LABEL = 100;
// Feishu refuses a card with many tables.
const MOST_TABLES = 4;

type Buttons = NonNullable<Outgoing["buttons"]>;

/** Each fits one card. */
export function cardTexts(markdown: string): string[] {
  // The card is JSON within the request's JSON.
  const bytesOf = (part: string): number => Buffer.byteLength(JSON.stringify(JSON.stringify(toFeishu(part))));
  const parts = splitMarkdown(markdown, LONGEST_TEXT_BYTES, bytesOf).map(toFeishu);
  return parts.length > 0 ? parts : [""];
}

/** `mark` is not shown, and comes back when the card is read. */
export function card(text: string, mark: string | undefined, buttons: Buttons): object {
  const columns = buttons.map(({ label, value }, index) => ({
    tag: "column",
    width: "auto",
    elements: [
      {
        tag: "button",
        type: index === 0 ? "primary" : "default",
        text: { tag: "plain_text", content: clip(label, LONGEST_LABEL - 1) },
        behaviors: [{ type: "callback", value: { value } }],
      },
    ],
  }));
  const row = columns.length > 0 ? [{ tag: "column_set", flex_mode: "flow", columns }] : [];
  return {
    schema: "2.0",
    // A forwarded copy would keep its buttons, in a room that the decision was never put to.
    // Only a card that is the same for all its readers can be edited.
    config: { enable_forward: buttons.length === 0, update_multi: true },
    body: { elements: [{ tag: "markdown", element_id: mark, content: text }, ...row] },
  };
}

function toFeishu(markdown: string): string {
  let tables = 0;

  function standInFor(node: Nodes, source: string): string | undefined {
    switch (node.type) {
      case "code":
      case "inlineCode":
        return source;
      case "strong":
        return isIdentifier(source) ? `\`${source}\`` : undefined;
      case "table":
        tables += 1;
        return tables > MOST_TABLES ? fenced(tableText(node)) : undefined;
      // Feishu refuses a card with an image that was not uploaded to it.
      case "image":
        return asText(plainText(node));
      case "link":
        if (!isWebLink(node.url)) return asText(plainText(node));
        return source.startsWith("<") ? asText(node.url) : undefined;
      default:
        return undefined;
    }
  }

  // Feishu may not agree on what is code, so a mention is broken even there.
  return rewriteMarkdown(markdown, standInFor, asText).replace(/<(?=\s*(at|person)\b)/gi, "<\u200b");
}

/** A tag may mention somebody, or hide what is in it. */
function asText(source: string): string {
  return source.replace(/\\?</g, "&#60;").replaceAll("![", "&#33;[");
}
