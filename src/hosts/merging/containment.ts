// Whether a resolution stays within its conflict, so that an approval of the change still holds. Pure.

import { type Conflicted, type Hunk, linesOf, sideOf } from "./hunks.ts";

/** What a package manager works out from the rest of a lock file. */
const DERIVED = /^\W*((dev|peer|optional|devOptional)\W+true\W*|content-hash\W.*)$/;

type Counts = Map<string, number>;

/**
 * Returns what stands in place of each hunk, if that is every line that either side added, every line that both kept, and
 * no other, and if all around the hunks is as it was. Blank lines are free.
 */
export function containedHunks(path: string, file: Conflicted, resolved: string): string[][] | undefined {
  const lines = linesOf(withLastLineEnded(file, resolved));
  const keys = lines.map((line) => keyOf(path, line));
  const deadEnds = new Set<string>();

  const matchFrom = (index: number, from: number): string[][] | undefined => {
    const fixed = file.around[index] ?? [];
    if (deadEnds.has(`${index} ${from}`) || fixed.some((line, at) => keyOf(path, line) !== keys[from + at]))
      return undefined;
    const [hunk, start] = [file.hunks[index], from + fixed.length];
    if (!hunk) return start === lines.length ? [] : undefined;
    const { least, most } = boundsOf(path, hunk);
    const used: Counts = new Map();
    let missing = least.values().reduce((sum, count) => sum + count, 0);
    for (let end = start; ; end++) {
      const rest = missing === 0 && matchFrom(index + 1, end);
      if (rest) return [lines.slice(start, end), ...rest];
      const key = keys[end];
      if (key?.trim() === "") continue;
      const count = (used.get(key ?? "") ?? 0) + 1;
      if (key === undefined || count > (most.get(key) ?? 0)) break;
      used.set(key, count);
      if (count <= (least.get(key) ?? 0)) missing--;
    }
    deadEnds.add(`${index} ${from}`);
    return undefined;
  };
  return file.hunks.length > 0 ? matchFrom(0, 0) : undefined;
}

/** Of a lock file that was made again: each line is one side's, and only those that a side has replaced are gone. */
export function keepsVersions(file: Conflicted, remade: string): boolean {
  const countsIn = (text: string): Counts =>
    countsOf(
      "",
      linesOf(text)
        .map((line) => line.trim().replace(/,$/, ""))
        .filter((line) => !DERIVED.test(line)),
    );
  const [base, target, change] = [
    countsIn(sideOf(file, "base")),
    countsIn(sideOf(file, "target")),
    countsIn(sideOf(file, "change")),
  ];
  const lines = countsIn(remade);
  const isDue = (line: string): boolean => (target.get(line) ?? 0) + (change.get(line) ?? 0) > (base.get(line) ?? 0);
  return (
    file.hunks.length > 0 &&
    lines.keys().every((line) => isDue(line) || (target.has(line) && change.has(line))) &&
    [...target.keys(), ...change.keys()].every((line) => !isDue(line) || lines.has(line))
  );
}

/** A line that both sides added may stand once or twice. */
function boundsOf(path: string, hunk: Hunk): Record<"least" | "most", Counts> {
  const [base, target, change] = [countsOf(path, hunk.base), countsOf(path, hunk.target), countsOf(path, hunk.change)];
  const bounds = { least: new Map(), most: new Map() };
  for (const key of new Set([...target.keys(), ...change.keys()])) {
    const [before = 0, ours = 0, theirs = 0] = [base, target, change].map((counts) => counts.get(key) ?? 0);
    const kept = Math.min(before, ours, theirs);
    const added = [ours, theirs].map((count) => Math.max(count - before, 0));
    bounds.least.set(key, kept + Math.max(...added));
    bounds.most.set(
      key,
      added.reduce((sum, count) => sum + count, kept),
    );
  }
  return bounds;
}

function countsOf(path: string, lines: string[]): Counts {
  const counts: Counts = new Map();
  for (const key of lines.map((line) => keyOf(path, line))) if (key.trim()) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

/** In JSON, the comma after a line depends only on whether another follows. */
function keyOf(path: string, line: string): string {
  return path.endsWith(".json") ? line.replace(/,(?=\r?\n?$)/, "") : line;
}

/** Git ends each line of a hunk, even the last of a file that has no final newline. */
function withLastLineEnded({ hunks, around }: Conflicted, text: string): string {
  const last = hunks.at(-1);
  if (!last || !text || text.endsWith("\n") || around.at(-1)?.length) return text;
  return text + ([...last.target, ...last.change].at(-1)?.endsWith("\r\n") ? "\r\n" : "\n");
}
