// From a patch to the rows of the viewer. Pure.

import parseDiff from "parse-diff";
import { showHidden } from "../../../../src/core/hidden-characters.ts";

export interface Row {
  kind: "hunk" | "add" | "del" | "normal";
  before?: number;
  after?: number;
  text: string;
  /** The part that differs from the line that it replaces, or is replaced by. */
  changed?: [start: number, end: number];
}

export interface FileDiff {
  name: string;
  formerName: string;
  note: string;
  additions: number;
  deletions: number;
  rows: Row[];
}

const KINDS: Record<string, string> = { 100755: "executable", 120000: "a symbolic link", 160000: "a submodule" };

export function filesOf(patch: string): FileDiff[] {
  return parseDiff(showHidden(patch)).map((file) => {
    const { from = "", to = "", additions, deletions } = file;
    const rows = file.chunks.flatMap((chunk) => [
      { kind: "hunk" as const, text: chunk.content },
      ...chunk.changes.map(rowOf),
    ]);
    markChanges(rows);
    return { name: file.deleted ? from : to, formerName: from, note: noteOn(file), additions, deletions, rows };
  });
}

/** What the lines alone do not show. */
function noteOn(file: parseDiff.File): string {
  const fate = file.new ? "new" : file.deleted ? "deleted" : file.from !== file.to && `renamed from ${file.from}`;
  const [before, after] = [KINDS[file.oldMode ?? ""], KINDS[file.newMode ?? ""]];
  return [fate, after ?? (before && file.newMode && `no longer ${before}`)].filter(Boolean).join(", ");
}

function rowOf(change: parseDiff.Change): Row {
  if (change.content.startsWith("\\")) return { kind: "hunk", text: change.content.slice(2) };
  const text = change.content.slice(1);
  if (change.type === "normal") return { kind: "normal", before: change.ln1, after: change.ln2, text };
  return change.type === "add" ? { kind: "add", after: change.ln, text } : { kind: "del", before: change.ln, text };
}

/** Where as many lines are added as were just deleted, each pair is taken for one edited line. */
function markChanges(rows: Row[]): void {
  const letters = rows.map(({ kind }) => kind[0]).join("");
  for (const { index, 1: deleted = "", 2: added = "" } of letters.matchAll(/(d+)(a*)/g)) {
    if (deleted.length !== added.length) continue;
    for (let line = index; line < index + deleted.length; line++)
      markPair(rows[line] as Row, rows[line + deleted.length] as Row);
  }
}

function markPair(old: Row, now: Row): void {
  const shorter = Math.min(old.text.length, now.text.length);
  let start = 0;
  let end = 0;
  while (start < shorter && old.text[start] === now.text[start]) start++;
  while (end < shorter - start && old.text.at(-1 - end) === now.text.at(-1 - end)) end++;
  if (start + end < shorter / 3) return;
  for (const row of [old, now]) row.changed = [start, row.text.length - end];
}
