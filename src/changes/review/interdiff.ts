// What one revision changes that an earlier one did not, from their two patches alone. Pure.
// So it needs no host, and what a merge with the target has brought into other files is no part of it.

import { structuredPatch } from "diff";
import { type FilePatch, splitPatch } from "../../core/patches.ts";

/** Beyond these, comparing would hold up the server. */
const MOST = { edits: 1000, lines: 200_000, ms: 200 };
const UNKNOWN = "⋯\n";

interface Hunk {
  /** How many lines of the base come before it. */
  at: number;
  before: string[];
  after: string[];
}

export interface Interdiff {
  diff: string;
  /** The files that could not be compared, as when their base has changed. Their whole patch is given. */
  whole: string[];
  /** The files that it no longer changes, and whose lines cannot be given. */
  undone: string[];
}

export function interdiff(earlier: string, later: string): Interdiff {
  const [were, are] = [earlier, later].map((patch) => Map.groupBy(splitPatch(patch), ({ path }) => path)) as [
    Map<string, FilePatch[]>,
    Map<string, FilePatch[]>,
  ];
  const deadline = Date.now() + MOST.ms;
  const [patches, whole, undone]: [string[], string[], string[]] = [[], [], []];
  for (const path of new Set([...are.keys(), ...were.keys()])) {
    const [was, is] = [were.get(path) ?? [], are.get(path) ?? []];
    if (textOf(was) === textOf(is)) continue;
    const isComparable = was.length === 1 && is.length <= 1 && Date.now() < deadline;
    const compared = isComparable && compare(was[0] as FilePatch, is[0]);
    if (compared) patches.push(compared);
    else if (is.length === 0) undone.push(path);
    else {
      patches.push(textOf(is));
      if (was.length > 0) whole.push(path);
    }
  }
  return { diff: patches.join("\n"), whole, undone };
}

function textOf(patches: FilePatch[]): string {
  return patches.map(({ text }) => text).join("\n");
}

/** Nothing unless the two start from the same file, and differ only in their lines. */
function compare(was: FilePatch, is: FilePatch | undefined): string | undefined {
  if (!was.body || (is ? !is.body || startOf(was) !== startOf(is) : !isPlainEdit(was))) return undefined;
  const sides = [hunksOf(was.body), hunksOf(is?.body ?? "")];
  const length = sides.flat().reduce((most, { at, before }) => Math.max(most, at + before.length), 0);
  if (length > MOST.lines) return undefined;
  // Lines that neither patch shows are the same on both sides.
  const base = Array<string>(length).fill(UNKNOWN);
  for (const { at, before } of sides.flat()) for (const [index, line] of before.entries()) base[at + index] = line;
  const [from = "", to = ""] = sides.map((hunks) => apply(base, hunks));
  const { hunks = [] } = structuredPatch("", "", from, to, "", "", { context: 3, maxEditLength: MOST.edits }) ?? {};
  if (hunks.length === 0) return undefined;
  const rows = hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ]);
  const { path } = was;
  return [`diff --git ${quote(`a/${path}`)} ${quote(`b/${path}`)}`, ...rows].join("\n");
}

function quote(name: string): string {
  return `"${name.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

/** Its names, its modes and the base's blob. */
function startOf({ head }: FilePatch): string {
  return head
    .flatMap((row) => (/^(dis)?similarity /.test(row) ? [] : row.replace(/^(index \w+)\.\.\w+/, "$1")))
    .join("\n");
}

function isPlainEdit({ head }: FilePatch): boolean {
  return head.every((row) => /^(index|---|\+\+\+) /.test(row));
}

function hunksOf(body: string): Hunk[] {
  return `\n${body}`
    .split("\n@@ -")
    .slice(1)
    .map((hunk) => {
      const [heading = "", ...rows] = hunk.split("\n");
      const side = (sign: string): string[] =>
        rows.flatMap((row, index) =>
          row[0] === " " || row[0] === sign ? row.slice(1) + (rows[index + 1]?.[0] === "\\" ? "" : "\n") : [],
        );
      return { at: Math.max(Number.parseInt(heading, 10) - 1, 0), before: side("-"), after: side("+") };
    });
}

function apply(base: string[], hunks: Hunk[]): string {
  let [text, next] = ["", 0];
  for (const { at, before, after } of hunks) {
    text += base.slice(next, at).join("") + after.join("");
    next = at + before.length;
  }
  return text + base.slice(next).join("");
}
