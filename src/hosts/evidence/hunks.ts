// The parts of a file's change that can be undone one by one. Pure.

import { type Edit, indentOf, isComment } from "./edits.ts";

export interface Hunk {
  path: string;
  /** How many of the file's new lines come before it. */
  at: number;
  removed: string[];
  added: string[];
}

/** `patch` is the file's diff with no lines of context. Comments and blank lines alone make no hunk. */
export function hunksOf({ path, before = "", after = "" }: Edit, patch: string): Hunk[] {
  const [were, are] = [linesWithEnds(before), linesWithEnds(after)];
  return [...patch.matchAll(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm)]
    .flatMap(([, oldStart, oldCount = "1", newStart, newCount = "1"]) => {
      // An empty side is numbered by the line before it.
      const [from, at] = [Number(oldStart) - 1, Number(newStart) - Math.min(Number(newCount), 1)];
      const removed = were.slice(from, from + Number(oldCount));
      return byDeclaration({ path, at, removed, added: are.slice(at, at + Number(newCount)) });
    })
    .filter(({ removed, added }) => codeIn(removed) !== codeIn(added));
}

/** The file's new text without these of its hunks. */
export function undo(after: string, hunks: Hunk[]): string {
  const lines = hunks
    .toSorted((a, b) => b.at - a.at)
    .reduce((all, { at, removed, added }) => all.toSpliced(at, added.length, removed.join("")), linesWithEnds(after));
  return lines.join("");
}

/** Neighbours stay together, and the groups are as small as `most` allows. */
export function inGroups(hunks: Hunk[], most: number): Hunk[][] {
  const groups = Math.min(most, hunks.length);
  return [...Map.groupBy(hunks, (_, index) => Math.floor((index * groups) / hunks.length)).values()];
}

/** Lines that were only removed are known by the line after them. */
export function spanOf({ at, added }: Hunk): { from: number; to: number } {
  const lineAt = (index: number): number => at + 1 + Math.max(index, 0);
  return { from: lineAt(added.findIndex(hasText)), to: lineAt(added.findLastIndex(hasText)) };
}

/** "3-5". */
export function placeOf(hunk: Hunk): string {
  const { from, to } = spanOf(hunk);
  return from === to ? `${from}` : `${from}-${to}`;
}

/** Several functions that are added in one place, or in a new file, may each be tested or not. */
function byDeclaration(hunk: Hunk): Hunk[] {
  const { at, removed, added } = hunk;
  if (removed.length > 0) return [hunk];
  const indent = indentOf(added.find(hasText) ?? "");
  const starts = added.flatMap((line, index) =>
    index === 0 || (!hasText(added[index - 1]) && indentOf(line) === indent && !/^\s*[)\]}]/.test(line)) ? index : [],
  );
  return starts.map((start, index) => ({ ...hunk, at: at + start, added: added.slice(start, starts[index + 1]) }));
}

function linesWithEnds(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function hasText(line = ""): boolean {
  return line.trim() !== "";
}

function codeIn(lines: string[]): string {
  return lines.flatMap((line) => (hasText(line) && !isComment(line.trim()) ? line.trimEnd() : [])).join("\n");
}
