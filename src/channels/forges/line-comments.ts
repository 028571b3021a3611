// A comment on a diff says where it is, and what it follows.
import type { Arrival, OnLines } from "../../core/channel.ts";
import { clip, lines, oneLine } from "../../core/text.ts";

const LINES_BEFORE = 3;
const MOST_LINES = 60;
const LONGEST_LINE = 300;

export interface Line {
  number: number;
  /** It counts in the file as it was before the pull request. */
  isOld: boolean;
}

export interface Place {
  path: string;
  /** Only of a range. */
  first?: Line;
  /** A comment on the whole file has none. */
  last?: Line;
  /** Later commits have changed these lines, so they count in this one. */
  outdatedAt?: string;
  /** It ends at the last line. */
  hunk: string;
}

export function onLines(comment: Arrival, place: Place, thread: Omit<OnLines, "words" | "hunk">): Arrival {
  return {
    ...comment,
    text: lines(describe(place), comment.text),
    replyTo: thread.earlier.at(-1),
    onLines: { words: comment.text, hunk: endOfHunk(place), ...thread },
  };
}

function describe({ path, first, last, outdatedAt }: Place): string {
  const file = clip(oneLine(path), 300);
  if (!last) return file;
  const notes = [sideOf(first ?? last, last), outdatedAt && `as of commit ${outdatedAt}`].filter(Boolean);
  return `${file}:${first ? `${first.number}-` : ""}${last.number}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`;
}

function sideOf(first: Line, last: Line): string | undefined {
  if (first.isOld === last.isOld) return last.isOld ? "in the old version" : undefined;
  return first.isOld ? "from the old version to the new" : "from the new version to the old";
}

/** A new file's hunk is all of the file down to the comment. */
function endOfHunk({ first, last, hunk }: Place): string {
  if (!last) return "";
  const rows = hunk.trimEnd().split("\n");
  const { number, isOld } = first ?? last;
  let left = (isOld === last.isOld ? last.number - number + 1 : MOST_LINES) + LINES_BEFORE;
  // The other side's lines lie between, and do not count.
  const from = rows.findLastIndex((row) => !row.startsWith(isOld ? "+" : "-") && --left === 0);
  return lines(...rows.slice(Math.max(from, rows.length - MOST_LINES, 0)).map((row) => clip(row, LONGEST_LINE)));
}
