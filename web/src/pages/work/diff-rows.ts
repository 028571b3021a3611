// From a patch to the rows of the viewer. Pure.
import parseDiff from "parse-diff";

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
  note: string | undefined;
  additions: number;
  deletions: number;
  rows: Row[];
}

export function filesOf(patch: string): FileDiff[] {
  return parseDiff(patch).map((file) => {
    const { from = "", to = "", additions, deletions } = file;
    const rows = file.chunks.flatMap((chunk) => [
      { kind: "hunk" as const, text: chunk.content },
      ...chunk.changes.map(rowOf),
    ]);
    markChanges(rows);
    const isRenamed = !file.new && !file.deleted && from !== to;
    const mode =
      file.oldMode && file.newMode && file.oldMode !== file.newMode
        ? `mode ${file.oldMode} → ${file.newMode}`
        : undefined;
    const note = file.new ? "new" : file.deleted ? "deleted" : isRenamed ? `renamed from ${from}` : mode;
    return { name: file.deleted ? from : to, note, additions, deletions, rows };
  });
}

function rowOf(change: parseDiff.Change): Row {
  if (change.content.startsWith("\\")) return { kind: "hunk", text: change.content.slice(2) };
  // Characters that reorder or hide text could make the code read as something that it is not.
  const text = change.content
    .slice(1)
    .replace(/[\u202A-\u202E\u2066-\u2069\u200B]/g, (mark) => `⟨U+${mark.charCodeAt(0).toString(16).toUpperCase()}⟩`);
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
