// From a patch to the files of the viewer, in the order for reading them. Pure.

import { type ChangeData, type HunkData, parseDiff } from "react-diff-view";
import type { Finding } from "../../../../src/core/evidence.ts";
import { showHidden } from "../../../../src/core/hidden-characters.ts";
import { type FilePatch, readingRank, splitPatch } from "../../../../src/core/patches.ts";

const KINDS: Record<string, string> = { 100755: "executable", 120000: "a symbolic link", 160000: "a submodule" };
/** After all that `readingRank` gives. */
const RANKS = { noLines: 8, generated: 9 };
/** A block ends at an unchanged line once it has the first, and anywhere at the second. */
const BLOCK_ROWS = { usual: 40, most: 80 };

export interface ShownFile {
  /** Unique in its diff, as a path is not. */
  key: string;
  path: string;
  formerPath: string;
  /** Its path, as it is safe to show. */
  name: string;
  fate: "add" | "delete" | "modify";
  note: string;
  /** Its old side is an earlier revision. Only git's own patches, which are against the base, have a head. */
  isCompared: boolean;
  additions: number;
  deletions: number;
  hunks: HunkData[];
}

export function filesOf(patch: string): ShownFile[] {
  return splitPatch(patch).map((file, index) => {
    const { path, formerPath, head, body } = file;
    // The library misreads quoted names, so it is given none.
    const [{ hunks = [] } = {}] = body ? parseDiff(`diff --git a/f b/f\n--- a/f\n+++ b/f\n${showHidden(body)}\n`) : [];
    const count = (type: ChangeData["type"]): number =>
      hunks.reduce((sum, { changes }) => sum + changes.filter((change) => change.type === type).length, 0);
    const says = (start: string): boolean => head.some((row) => row.startsWith(start));
    const fate = says("new file") ? "add" : says("deleted file") ? "delete" : "modify";
    const [key, note] = [`file-${index}`, noteOn(file, fate)];
    return {
      key,
      name: showHidden(path),
      path,
      formerPath,
      fate,
      note,
      isCompared: head.length === 0,
      additions: count("insert"),
      deletions: count("delete"),
      hunks,
    };
  });
}

/** Source, tests, prose, files with no lines, and last what is generated. A folder's files stay together. */
export function inReadingOrder(files: ShownFile[], findings: Finding[]): ShownFile[] {
  const generated = new Set(findings.flatMap(({ kind, path }) => (kind === "generated" ? [path] : [])));
  const rankOf = ({ path, hunks }: ShownFile): number =>
    generated.has(path) ? RANKS.generated : hunks.length === 0 ? RANKS.noLines : readingRank(path);
  return files
    .map((file) => ({ file, rank: rankOf(file), folder: folderOf(file.path) }))
    .sort((one, other) => one.rank - other.rank || one.folder.localeCompare(other.folder))
    .map(({ file }) => file);
}

export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/") + 1);
}

export function blocksOf(changes: ChangeData[]): ChangeData[][] {
  const blocks: ChangeData[][] = [];
  for (const change of changes) {
    const last = blocks.at(-1);
    if (last && last.length < BLOCK_ROWS[change.type === "normal" ? "usual" : "most"]) last.push(change);
    else blocks.push([change]);
  }
  return blocks;
}

/** Its number in the new file, or in the old one if it was removed. */
export function lineOf(change: ChangeData): number {
  return change.type === "normal" ? change.newLineNumber : change.lineNumber;
}

/** `former` is what the old side is. Only a Reviewer speaks of a line that has not changed. */
export function pointsTo({ kind, lines, removedLines }: Finding, change: ChangeData, former: string): boolean {
  const spans = { insert: lines, normal: kind === "review" && lines, delete: former === "base" && removedLines }[
    change.type
  ];
  return (spans || []).some(({ from, to }) => from <= lineOf(change) && lineOf(change) <= to);
}

/** What the lines alone do not show. */
function noteOn({ path, formerPath, head, body }: FilePatch, fate: ShownFile["fate"]): string {
  const modeIn = (pattern: RegExp): string | undefined => head.map((row) => pattern.exec(row)?.[1]).find(Boolean);
  const [before, after] = [
    modeIn(/^(?:old|deleted file) mode (\d+)/),
    modeIn(/^(?:new mode|new file mode|index \S+) (\d+)/),
  ];
  const moved = formerPath !== path && `renamed from ${showHidden(formerPath)}`;
  return [
    { add: "new", delete: "deleted", modify: moved }[fate],
    KINDS[after ?? ""] ?? (after && KINDS[before ?? ""] && `no longer ${KINDS[before ?? ""]}`),
    /^\+.*\n\\/m.test(body) ? "no newline at its end" : /^-.*\n\\/m.test(body) && "now ends in a newline",
  ]
    .filter(Boolean)
    .join(", ");
}
