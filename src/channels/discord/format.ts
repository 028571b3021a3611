// Between Markdown and Discord's dialect of it.
import type { Nodes } from "mdast";
import { fenced, lines } from "../../core/text.ts";
import { isIdentifier, isWebLink, plainText, tableText } from "../common/markdown.ts";
import { rewriteMarkdown } from "../common/rewrite.ts";
import type { Place } from "./directory.ts";
import { withoutMark } from "./mark.ts";
import type { Content } from "./shapes.ts";

/** Mentions are left as they are, since every post tells Discord to notify nobody whom the text names. */
export function toDiscord(markdown: string): string {
  return rewriteMarkdown(markdown, standInFor);
}

function standInFor(node: Nodes, source: string): string | undefined {
  switch (node.type) {
    case "strong":
      return isIdentifier(source) ? `\`${source}\`` : undefined;
    case "table":
      return fenced(tableText(node));
    case "heading":
      return node.depth > 3 ? `**${plainText(node)}**` : undefined;
    case "image":
      return plainText(node);
    case "link":
      return isWebLink(node.url) ? undefined : plainText(node);
    default:
      return undefined;
  }
}

/** A channel becomes its link and not its name, which the reader of the message may have no right to know. */
export function fromDiscord({ content, mentions }: Content, { roles, guild = "@me" }: Place): string {
  const userName = (id: string): string => {
    const user = mentions.find((mentioned) => mentioned.id === id);
    return user?.global_name ?? user?.username ?? id;
  };
  return withoutMark(content)
    .replace(/<@!?(\d+)>/g, (_, id: string) => `@${userName(id)}`)
    .replace(/<@&(\d+)>/g, (_, id: string) => `@${roles.find((role) => role.id === id)?.name ?? id}`)
    .replace(/<#(\d+)>/g, (_, id: string) => `https://discord.com/channels/${guild}/${id}`)
    .replace(/<a?(:\w+:)\d+>/g, "$1")
    .replace(/<t:(\d{1,11})(?::\w)?>/g, (_, seconds: string) => new Date(Number(seconds) * 1000).toISOString())
    .trim();
}

export function embedsText({ embeds }: Content): string {
  return lines(
    ...embeds.flatMap(({ title, url, description, fields }) => [
      title,
      url,
      description,
      ...fields.map(({ name, value }) => `${name}: ${value}`),
    ]),
  );
}
