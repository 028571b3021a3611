// The words of Block Kit and of attachments, as mrkdwn. Slack keeps adding kinds of block, so they are read by their fields.
import { z } from "zod";
import { lines } from "../../core/text.ts";
import { escaped } from "./mrkdwn.ts";
import type { Attachment } from "./payloads.ts";

const Fields = z.record(z.string(), z.unknown());
type Fields = z.infer<typeof Fields>;

// In reading order.
const PARTS = [
  "title",
  "subtitle",
  "text",
  "body",
  "description",
  "fields",
  "elements",
  "rows",
  "accessory",
  "actions",
];

export function blocksText(blocks: unknown): string {
  if (typeof blocks === "string") return escaped(blocks);
  if (Array.isArray(blocks)) return lines(...blocks.map(blocksText));
  const block = Fields.safeParse(blocks).data;
  if (!block) return "";
  switch (block.type) {
    case "mrkdwn":
      return String(block.text ?? "");
    case "rich_text_section":
    case "rich_text_quote":
    case "rich_text_preformatted":
      return listOf(block.elements).map(inlineText).join("");
    case "table":
      return lines(...listOf(block.rows).map((row) => listOf(row).map(blocksText).join(" | ")));
    // Only one that leads somewhere says anything.
    case "button":
      return block.url ? link(block.url, blocksText(block.text)) : "";
    default:
      return lines(...PARTS.map((part) => blocksText(block[part])));
  }
}

export function attachmentText(attachment: Attachment): string {
  const { pretext, title, title_link, text, fields, blocks, footer, fallback } = attachment;
  const words = lines(
    pretext,
    title && title_link ? link(title_link, title) : title,
    text,
    ...(fields ?? []).map(({ title, value }) => [title, value].filter(Boolean).join(": ")),
    isTextAgain(blocks, text) ? "" : blocksText(blocks),
  );
  return lines(words || fallback, footer);
}

/** Slack gives a message that has only text a rich text block with the same words. */
export function isTextAgain(blocks: unknown, text: string | null | undefined): boolean {
  return Boolean(text) && listOf(blocks).every((block) => Fields.safeParse(block).data?.type === "rich_text");
}

function inlineText(raw: unknown): string {
  const element: Fields = Fields.safeParse(raw).data ?? {};
  switch (element.type) {
    case "link":
      return link(element.url, blocksText(element.text));
    case "user":
      return `<@${element.user_id}>`;
    case "channel":
      return `<#${element.channel_id}>`;
    case "broadcast":
      return `<!${element.range}>`;
    case "emoji":
      return `:${element.name}:`;
    default:
      return blocksText(element.text ?? element.fallback);
  }
}

function link(url: unknown, label: string): string {
  return `<${String(url).replace(/[<>|]/g, encodeURIComponent)}|${label}>`;
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
