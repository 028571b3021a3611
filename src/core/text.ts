import { stripVTControlCharacters } from "node:util";
import { showHidden, showReordering } from "./hidden-characters.ts";

/** The start of a text, never ending in half a character. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/\p{Surrogate}$/u, "")}…`;
}

/** Both ends of a text, with a note in place of its middle. Errors tend to come last, so the end gets more room. */
export function clipMiddle(
  text: string,
  length: number,
  note: (omitted: number, from: number) => string = () => "[…]",
): string {
  if (text.length <= length) return text;
  const head = Math.floor(length / 3);
  const tail = text.slice(head - length);
  return `${text.slice(0, head)}\n${note(text.length - length, head)}\n${tail}`.toWellFormed();
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** Text that cannot drive a terminal. */
export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?/g, "\n")
    .replace(/[^\P{Cc}\n\t]/gu, "");
}

/** Text that can neither drive a terminal nor be reordered in one. */
export function forTerminal(text: string): string {
  return showReordering(printable(text));
}

/** The same of JSON, whose reader still gets the very value. */
export function jsonForTerminal(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(
    /[\p{Bidi_Control}\x7F-\x9F]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

type Optional = string | false | null | undefined;

export function lines(...parts: Optional[]): string {
  return parts.filter(Boolean).join("\n");
}

export function paragraphs(...parts: Optional[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** A Markdown code block that its content cannot close. */
export function fenced(content: string, language = ""): string {
  const longestRun = (content.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `${fence}${language}\n${content.trimEnd()}\n${fence}`;
}

export function fencedDiff(diff: string): string {
  return fenced(showHidden(diff), "diff");
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function dollars(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
}

export function inUnit(amount: { usd: number; tokens: number }, unit: "usd" | "tokens"): string {
  return unit === "usd" ? dollars(amount.usd) : count(amount.tokens, "token");
}

export { shortCommit } from "./short-commit.ts";

/** Such as "a, b and c". */
export function listed(items: string[], type: Intl.ListFormatType = "conjunction"): string {
  return new Intl.ListFormat("en-GB", { type }).format(items);
}

/** A Markdown file's YAML head, which is empty if it has none, and the rest. One that is never closed ends at a blank line. */
export function splitFrontMatter(saved: string): { head: string; body: string } {
  const text = saved.replace(/\r\n?/g, "\n").trimStart();
  const [whole = "", head = ""] =
    /^---[ \t]*\n(|.*?\n)---[ \t]*(?=\n|$)/s.exec(text) ?? /^---[ \t]*\n([\w-]+ *:.*?)(?=\n\n|$)/s.exec(text) ?? [];
  return { head, body: text.slice(whole.length) };
}

/** Windows tools save text as UTF-16, and say so in its first two bytes. */
export function decodeText(content: Uint8Array): string {
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[content.subarray(0, 2).join()];
  return new TextDecoder(encoding).decode(content);
}

export function parseOrNothing(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** As inline code, which no character of it can end. */
export function asCode(text: string): string {
  return `\`${oneLine(text).replaceAll("`", "'")}\``;
}
