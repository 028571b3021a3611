// What the lines of test files show, in any language. Pure.

import { clip, lines } from "../../core/text.ts";

/** Its texts have one character for each byte. One is missing where the file is. */
export interface Edit {
  path: string;
  before?: string;
  after?: string;
}

const ASSERTS =
  /assert|\bexpect\b|\bshould\b|\braises\b|\brequire\.[A-Z]|\bt\.(Error|Fatal|Fail|is\b|deepEqual|true\b)/i;
const IMPORTS = /^(import\b|from \S+ import\b|(const|let|var) [^=]*= require\([^)]*\)[.\w]*;?$)/;
const CUTS_SHORT = /^(if\b.*[):] *)?(return( None| undefined)?;?|((process|sys|os)\.)?_?exit[ (]0?\)?;?)$/i;
const LINES_SHOWN = 4;

/** Those that stand in no changed test file any more, however they are laid out there. */
export function lostAssertions(edit: Edit, all: Edit[]): string[] {
  const remaining = squeeze(all.flatMap(({ after }) => linesOf(after).filter((line) => !isComment(line))).join(""));
  return linesOnlyIn(edit.before, edit.after).filter((line) => isAssertion(line) && !remaining.includes(squeeze(line)));
}

export function countAssertions(texts: (string | undefined)[]): number {
  return texts.flatMap(linesOf).filter(isAssertion).length;
}

/** It makes a test that was there end before its assertions. */
export function cutsShort({ before, after }: Edit): boolean {
  const old = new Set(linesOf(before));
  return (after ?? "").split("\n").some((row, index, rows) => {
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

/** A few lines from before and after, as a diff. Assertions come first. */
export function excerptOf({ before, after }: Edit): string {
  const some = (sign: string, all: string[]): string[] =>
    (all.some(isAssertion) ? all.filter(isAssertion) : all)
      .slice(0, LINES_SHOWN)
      .map((line) => `${sign} ${clip(line, 200)}`);
  return decode(lines(...some("-", linesOnlyIn(before, after)), ...some("+", linesOnlyIn(after, before))));
}

export function decode(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}

/** A line that stands twice in the one and once in the other is there once. */
function linesOnlyIn(text: string | undefined, other: string | undefined): string[] {
  const unmatched = Map.groupBy(linesOf(other), (line) => line);
  return linesOf(text).filter((line) => unmatched.get(line)?.pop() === undefined);
}

function linesOf(text: string | undefined): string[] {
  return (text ?? "").split("\n").flatMap((line) => line.trim() || []);
}

function isAssertion(line: string): boolean {
  return ASSERTS.test(line) && !isComment(line) && !IMPORTS.test(line);
}

function isComment(line: string): boolean {
  return /^(\/[/*]|#|\* )/.test(line);
}

/** Without what a formatter changes. */
function squeeze(code: string): string {
  return code.replace(/[\s,;'"]/g, "");
}
