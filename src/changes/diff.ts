// A diff as a message shows it: source files first, and nothing that only `git apply` needs. Pure.

import { type FilePatch, readingRank, splitPatch } from "../core/patches.ts";
import { fencedDiff, lines, paragraphs } from "../core/text.ts";
import { topicOfResult, type Work } from "../core/work.ts";
import { countWords, MAX_REPLY_WORDS, preview } from "../notices/density.ts";
import type { Wording } from "../notices/notices.ts";

const CUT = "@@ The rest is too large to show.";
/** Nobody can judge a longer change by its first lines, so none of them are shown. */
const LONGEST_BEGUN = 6000;
const NOISE = /^(index |--- |\+\+\+ |(dis)?similarity |rename )/;

/** Every changed line, with fewer lines around them if it then shows whole. */
export function showDiff(diff: string, isCut = false): string {
  if (!diff.startsWith("diff --git ")) return fencedDiff(diff);
  const files = splitPatch(diff)
    .map(readFile)
    .sort((a, b) => a.rank - b.rank);
  const withContext = (context: number): string =>
    fencedDiff(
      lines(...files.map(({ heading, rows }) => [heading, ...nearChanges(rows, context)].join("\n")), isCut && CUT),
    );
  const fits = (shown: string): boolean => preview(shown) === shown;
  const barest = withContext(0);
  return fits(barest) ? ([3, 1].map(withContext).find(fits) ?? barest) : withContext(1);
}

/** A short result always shows, as a reply's text does, and leaves the room for longer matter to the change. */
export function withResult(lead: string, { id, result }: Pick<Work, "id" | "result">, matter: string): Wording {
  if (countWords(result ?? "") > MAX_REPLY_WORDS) return { lead, body: paragraphs(result, matter) };
  const isBodyFolded = matter.length > LONGEST_BEGUN;
  return { lead: paragraphs(lead, result), body: matter, isBodyFolded, topic: topicOfResult({ id }, result) };
}

function readFile({ path, formerPath, head, body }: FilePatch): { heading: string; rank: number; rows: string[] } {
  const name = formerPath === path ? path : `${formerPath} → ${path}`;
  const notes = head
    .filter((row) => row && !NOISE.test(row))
    .map((row) => row.replace(/ mode 100644$/, (mode) => (/^(new|deleted) file/.test(row) ? "" : mode)));
  return {
    heading: `@@ ${name.replaceAll("\n", "\\n")}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`,
    rank: readingRank(path),
    rows: body ? body.split("\n") : [],
  };
}

/** `@@` stands where lines are left out. */
function nearChanges(rows: string[], context: number): string[] {
  const isChange = (row: string): boolean => /^[^ @]/.test(row);
  const shown: string[] = [];
  let last = -1;
  for (const [index, row] of rows.entries()) {
    const isNear = rows.slice(Math.max(index - context, 0), index + context + 1).some(isChange);
    if (row.startsWith("@@") || !isNear) continue;
    if (last >= 0 && last < index - 1) shown.push("@@");
    shown.push(row);
    last = index;
  }
  return shown;
}
