// What Drover posts may repeat anybody's words. It must notify nobody, load no image and hide nothing.
import type { Nodes } from "mdast";
import type { Outgoing } from "../../core/channel.ts";
import { clip, fenced, oneLine, paragraphs } from "../../core/text.ts";
import { parseMarkdown } from "../common/markdown.ts";
import { splitMarkdown } from "../common/split.ts";
import { withoutComments } from "./incoming-text.ts";

// GitHub takes 65,536 characters. The rest is for the marker and a note.
export const LONGEST_POST = 65_000;
const LONGEST_TITLE = 240;
const MOST_PASSES = 5;
const INVISIBLE = "\u200b";

// Only as a paragraph of its own: Markdown is not read in the lines that follow a tag, so code there would be live.
const FOLD = /((?<=^|\n\n)(?:(?:<\/?details>|<summary>[\w .,:()-]*<\/summary>)\n?)+(?=\n\n|$))/;

/** What the readers of a forge get in place of an id that only Drover can look up. */
const NOUNS: Record<string, string> = {
  evt: "a message",
  thr: "a thread",
  ntc: "a notice",
  rpt: "a report",
  wrk: "a task",
};
const ID = String.raw`(?<![\w/=.-])(${Object.keys(NOUNS).join("|")})_[a-z0-9]{10}(?:[a-f0-9]{2})?(?![\w/-]|\.\w)`;
const ANY_ID = new RegExp(ID, "g");
/** Such as "(full text: evt_…)". The space before it is required, since without one the brackets may be a link's. */
const POINTER = new RegExp(String.raw`(?<=\S) \((?:[\p{L}:]{1,20} ){0,4}${ID}\)(?=[\s.,:;]|$)`, "gu");

/** One post for each part of a message. */
export function postsOf({ text, file }: Outgoing): string[] {
  const posts = split(text, LONGEST_POST);
  if (!file) return posts.length > 0 ? posts : [INVISIBLE];
  const name = clip(file.name.replace(/[^\p{L}\p{N} .-]/gu, " "), 100);
  const content = onePost(file.name.endsWith(".md") ? file.content : fenced(file.content), LONGEST_POST - 200);
  const fold = `<details><summary>${name}</summary>\n\n${content}\n\n</details>`;
  const together = paragraphs(posts.at(-1), fold);
  return together.length <= LONGEST_POST ? [...posts.slice(0, -1), together] : [...posts, fold];
}

/** For what cannot be split, such as a description. */
export function onePost(text: string, limit = LONGEST_POST): string {
  const [first, ...rest] = split(text, limit);
  return paragraphs(first, rest.length > 0 && "*The rest is too long to show.*");
}

export function titleOf(text: string): string {
  return withoutPings(clip(oneLine(text), LONGEST_TITLE));
}

function split(text: string, limit: number): string[] {
  const seen = withoutComments(text.replace(/\r\n?/g, "\n"));
  // Parsing a full post takes a good part of a second, so what was measured is kept.
  const measured = new Map<string, string>();
  const escaped = (part: string): string => {
    const text = measured.get(part) ?? harmless(part);
    measured.set(part, text);
    return text;
  };
  return splitMarkdown(seen, limit, (part) => escaped(part).length).map(escaped);
}

/** Escaping can change where code starts and ends, so it is repeated until nothing changes. */
function harmless(markdown: string): string {
  let text = markdown.trimEnd();
  if (!/[@<[&_]|```|~~~/.test(text)) return text;
  for (let pass = 0; pass < MOST_PASSES; pass++) {
    const next = escapeOutsideCode(text);
    if (next === text) return text;
    text = next;
  }
  return fenced(markdown);
}

function escapeOutsideCode(text: string): string {
  let escaped = "";
  let from = 0;
  // With a paragraph after it, a code block that was left open runs past the end. It would swallow the marker.
  for (const [start, end] of codeIn(`${text}\n\n.`)) {
    escaped += escapeProse(text, from, start) + text.slice(start, end);
    if (end > text.length + 2) escaped += `\n${/`+|~+/.exec(text.slice(start))?.[0]}`;
    from = end;
  }
  return escaped + escapeProse(text, from, text.length);
}

/** Where each block and span of code starts and ends. Nothing in those is escaped. */
export function codeIn(markdown: string): [number, number][] {
  return codeRanges(parseMarkdown(markdown));
}

function codeRanges(node: Nodes): [number, number][] {
  if ("children" in node) return node.children.flatMap(codeRanges);
  if (!node.position) return [];
  const { start, end } = node.position;
  // Parsers disagree on code spans that cross lines.
  const isCode = node.type === "code" || (node.type === "inlineCode" && start.line === end.line);
  return isCode ? [[start.offset ?? 0, end.offset ?? 0]] : [];
}

function escapeProse(text: string, start: number, end: number): string {
  // A stand-in for the code on either side keeps a tag beside it from passing as a paragraph of its own.
  const before = start > 0 ? "`" : "";
  const after = end < text.length ? "`" : "";
  const pieces = (before + text.slice(start, end) + after).split(FOLD);
  const escaped = pieces.map((piece, index) => (index % 2 === 1 ? piece : escapeMarkup(piece))).join("");
  return escaped.slice(before.length, escaped.length - after.length);
}

function escapeMarkup(written: string): string {
  const prose = written.replace(POINTER, "").replace(ANY_ID, (_, prefix: string) => NOUNS[prefix] ?? "");
  return (
    withoutPings(prose.replace(/https?:\/\/[\w./%@-]+/g, (url) => url.replaceAll("/@", "/%40")))
      .replace(/&(?=#|(?:commat|lsqb|lbrack);)/g, "&amp;")
      .replace(/<(https?:\/\/[^\s<>]+)>/g, "$1")
      .replaceAll("<", "&lt;")
      .replace(/(?<!!)!+\[/g, "[")
      // Gitea shows [[address]] as an image.
      .replace(/\[(?=\\?\[)/g, `[${INVISIBLE}`)
  );
}

function withoutPings(text: string): string {
  return text.replace(/(?<![a-z0-9])@(?=[^\s\u200b])/gi, `@${INVISIBLE}`);
}
