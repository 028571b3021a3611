// Anyone can write these 65,000 characters, and a Markdown parser takes seconds over hostile ones. So this scans.

import escapeRegExp from "escape-string-regexp";

const FENCED = /^[ \t]*(?<fence>`{3,}(?!.*`)|~{3,}(?!~)).*$[\s\S]*?(?:^[ \t]*\k<fence>[`~]*[ \t]*$|(?![\s\S]))/;
const CODE_SPAN = /(?<!`)(?<ticks>`+)(?!`)(?:.|\n(?!\n))*?(?<!`)\k<ticks>(?!`)/;
const COMMENT = /<!--[\s\S]*?(?:-->|(?![\s\S]))/;
const CODE_OR_COMMENT = new RegExp([FENCED, CODE_SPAN, COMMENT].map(({ source }) => source).join("|"), "gm");
// A quotation runs on to the next blank line in Markdown, but people who answer right under one do not mean that.
const QUOTED_OR_INDENTED = /^(?:[ \t]*>|(?: {4}|\t)(?![ \t]*(?:[-*+]|\d+[.)]) )).*$/gm;

export interface Heard {
  text: string;
  isAddressed: boolean;
}

/** What a reader sees of a post, and whether it calls on one of `names` or starts a line with `/drover`. */
export function hear(body: string, names: string[]): Heard {
  const text = withoutEmailTail(withoutComments(body.replace(/\r\n?/g, "\n")));
  const ownWords = text.replace(CODE_OR_COMMENT, "…").replace(QUOTED_OR_INDENTED, "");
  const anyName = names.map(escapeRegExp).join("|");
  const call = String.raw`(?:(?<![\w/@])@(?:${anyName})|^ {0,3}/drover)(?![\w/[-]|\.\w)`;
  const isAddressed = new RegExp(call, "im").test(ownWords);
  const leadingCall = new RegExp(`^${call}[,:]?`, "i");
  return { text: (isAddressed ? text.trim().replace(leadingCall, "") : text).trim(), isAddressed };
}

/** HTML comments are hidden from people, so whoever approves a text has not seen what they say. */
export function withoutComments(text: string): string {
  return text.replace(CODE_OR_COMMENT, (match) => (match.startsWith("<!--") ? "" : match));
}

function withoutEmailTail(text: string): string {
  const heading = /^On .{5,200}\n?.{0,200}wrote:$/m.exec(text);
  if (!heading || heading.index === 0) return text;
  const tail = text.slice(heading.index + heading[0].length).split("\n");
  return tail.every((line) => line.startsWith(">") || !line.trim()) ? text.slice(0, heading.index) : text;
}
