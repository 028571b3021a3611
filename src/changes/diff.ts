// A diff as a message shows it: source files first, and nothing that only `git apply` needs. Pure.

import { isLockFile, isProse, isTest } from "../core/paths.ts";
import { fencedDiff, lines, paragraphs } from "../core/text.ts";
import { countWords, MAX_REPLY_WORDS, preview } from "../notices/density.ts";
import type { Wording } from "../notices/notices.ts";

/** What matches comes after the source, in this order. */
const LESSER_FILES = [isTest, isProse, isLockFile];
const NOISE = /^(index |--- |\+\+\+ |(dis)?similarity |rename )/;

/** Every changed line, with fewer lines around them if it then shows whole. */
export function showDiff(diff: string): string {
  if (!diff.startsWith("diff --git ")) return fencedDiff(diff);
  const files = `\n${diff}`
    .split("\ndiff --git ")
    .slice(1)
    .map(readFile)
    .sort((a, b) => a.rank - b.rank);
  const withContext = (context: number): string =>
    fencedDiff(lines(...files.map(({ heading, rows }) => [heading, ...nearChanges(rows, context)].join("\n"))));
  const fits = (shown: string): boolean => preview(shown) === shown;
  const barest = withContext(0);
  return fits(barest) ? ([3, 1].map(withContext).find(fits) ?? barest) : withContext(1);
}

/** A short result always shows, as a reply's text does, and leaves the room for longer matter to the change. */
export function withResult(lead: string, result: string | null, matter: string): Wording {
  return countWords(result ?? "") <= MAX_REPLY_WORDS
    ? { lead: paragraphs(lead, result), body: matter }
    : { lead, body: paragraphs(result, matter) };
}

function readFile(patch: string): { heading: string; rank: number; rows: string[] } {
  const [names = "", ...rest] = patch.split("\n");
  const start = rest.findIndex((row) => row.startsWith("@@"));
  const path = /^a\/(.*) b\/\1$/.exec(names)?.[1] ?? names.replace(/^a\/(.*) b\//, "$1 → ");
  const notes = (start < 0 ? rest : rest.slice(0, start))
    .filter((row) => row && !NOISE.test(row))
    .map((row) => row.replace(/ mode 100644$/, (mode) => (/^(new|deleted) file/.test(row) ? "" : mode)));
  return {
    heading: `@@ ${path}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`,
    rank: LESSER_FILES.findLastIndex((isOfKind) => isOfKind(path)),
    rows: start < 0 ? [] : rest.slice(start),
  };
}

/** `@@` stands where lines are left out. */
function nearChanges(rows: string[], context: number): string[] {
  const isChange = (row: string): boolean => /^[^ @]/.test(row);
  const shown: string[] = [];
  let last = -1;
  for (const [index, row] of rows.entries()) {
    const isNear = rows.slice(Math.max(index - context, 0), index + context + 1).some(isChange);
    // The last line shows if the diff was cut there.
    const isCut = index === rows.length - 1 && row.endsWith("…");
    if (!isCut && (row.startsWith("@@") || !isNear)) continue;
    if (last >= 0 && last < index - 1) shown.push("@@");
    shown.push(row);
    last = index;
  }
  return shown;
}
