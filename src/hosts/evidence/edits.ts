// What the lines of changed files show, in any language. Pure.

import type { Finding } from "../../core/evidence.ts";
import { clip, lines } from "../../core/text.ts";

/** Its texts have one character for each byte. One is missing where the file is. */
export interface Edit {
  path: string;
  before?: string;
  after?: string;
  /** Given if the edit is only a part of the file's change: the whole file without that part. */
  undone?: string;
}

const ASSERTS =
  /assert|\bexpect\b|\bshould\b|\braises\b|\brequire\.[A-Z]|\bt\.(Error|Fatal|Fail|is\b|deepEqual|true\b)/i;
const IMPORTS = /^(import\b|from \S+ import\b|(const|let|var) [^=]*= require\([^)]*\)[.\w]*;?$)/;
const CUTS_SHORT = /^(if\b.*[):] *)?(return( None| undefined)?;?|((process|sys|os)\.)?_?exit[ (]0?\)?;?)$/i;
const SKIPS =
  /^(#\[ignore|\[Ignore|@(Disabled|Ignore|(unittest\.)?skip)\b|x(it|describe)\b|(it|test|describe)\.skip\b)/;
const LINES_SHOWN = 4;
const MOST_PLACES = 20;
const MOST_BYTES = 2_000_000;

/** An assertion that is laid out anew, or moved to another of these files, is not lost. */
export function losingAssertions(edits: Edit[]): Edit[] {
  const codeOf = ({ after }: Edit): string[] =>
    linesOf(after).flatMap((line) => (isComment(line) ? [] : squeeze(line)));
  const everywhere = new Set(edits.flatMap(codeOf));
  return edits.filter((edit) => {
    const gone = linesOnlyIn(edit.before, edit.after).filter(isAssertion).map(squeeze);
    const remaining = codeOf(edit).join("");
    return gone.some((line) => !everywhere.has(line) && !remaining.includes(line));
  });
}

export function countAssertions(texts: (string | undefined)[]): number {
  return texts.flatMap(linesOf).filter(isAssertion).length;
}

export function countSkips(texts: (string | undefined)[]): number {
  return texts.flatMap(linesOf).filter((line) => SKIPS.test(line)).length;
}

/** It makes a test that was there end before its assertions. */
export function cutsShort({ before, after }: Edit): boolean {
  const old = new Set(linesOf(before));
  return rowsOf(after).some((row, index, rows) => {
    const next = rows[index + 1] ?? "";
    return (
      CUTS_SHORT.test(row.trim()) && !old.has(row.trim()) && old.has(next.trim()) && indentOf(next) >= indentOf(row)
    );
  });
}

export function indentOf(row: string): number {
  return row.search(/\S/);
}

export function removesLines({ before, after }: Edit): boolean {
  return linesOnlyIn(before, after).length > 0;
}

/** A few lines from before and after, as a diff, and where they stand. Assertions come first. */
export function pointAt({ path, before, after }: Edit): Pick<Finding, "path" | "excerpt" | "lines" | "removedLines"> {
  const some = (all: string[]): string[] =>
    (all.some(isAssertion) ? all.filter(isAssertion) : all).slice(0, LINES_SHOWN);
  const [removed, added] = [some(linesOnlyIn(before, after)), some(linesOnlyIn(after, before))];
  const signed = (sign: string, all: string[]): string[] => all.map((line) => `${sign} ${clip(line, 200)}`);
  return {
    path,
    excerpt: decode(lines(...signed("-", removed), ...signed("+", added))),
    lines: placesOf(added, after),
    removedLines: placesOf(removed, before),
  };
}

/** A line that stands twice is given twice. */
function placesOf(wanted: string[], text = ""): NonNullable<Finding["lines"]> {
  const numbers = text.split("\n").flatMap((row, index) => (wanted.includes(row.trim()) ? index + 1 : []));
  return numbers.slice(0, MOST_PLACES).map((line) => ({ from: line, to: line }));
}

export function decode(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}

/** A line that stands twice in the one and once in the other is there once. */
function linesOnlyIn(text: string | undefined, other: string | undefined): string[] {
  const unmatched = Map.groupBy(linesOf(other), (line) => line);
  return linesOf(text).filter((line) => unmatched.get(line)?.pop() === undefined);
}

/** Those that are not blank. A binary or huge file has none. */
export function rowsOf(text = ""): string[] {
  return text.length > MOST_BYTES || text.includes("\0") ? [] : text.split("\n").filter((row) => row.trim());
}

export function wordsOf(text = ""): Set<string> {
  return new Set(text.match(/\w+/g));
}

export function addedLines({ before, after }: Edit): string[] {
  return linesOnlyIn(after, before).filter((line) => !isComment(line));
}

export function changedLines({ before, after }: Edit): string[] {
  return [...linesOnlyIn(before, after), ...linesOnlyIn(after, before)];
}

function linesOf(text: string | undefined): string[] {
  return rowsOf(text).map((row) => row.trim());
}

function isAssertion(line: string): boolean {
  return ASSERTS.test(line) && !isComment(line) && !IMPORTS.test(line);
}

export function isComment(line: string): boolean {
  return /^(\/[/*]|#(?!!?\[)|\*( |\/|$))/.test(line);
}

/** Without what a formatter changes. */
export function squeeze(code: string): string {
  return code.replace(/[\s,;'"]/g, "");
}
