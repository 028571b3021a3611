// A file as `read` shows it: numbered lines, a page at a time. Pure.

import { Refusal } from "../../core/errors.ts";
import { clip, count, lines } from "../../core/text.ts";
import { lineEndsIn } from "./text-file.ts";

const LONGEST_LINE = 2000;
const CUT = "[line cut; use bash for the rest]";
/** What only a tool's result has. Text that holds it was copied from one. */
const OF_A_PAGE =
  /^\d+→|characters left out here\. For the rest: recall|^\[Lines \d+-\d+ of \d+\. Read on with|\[line cut; use bash/m;

export interface Page {
  text: string;
  /** The numbers of the lines that it shows whole. */
  shown: number[];
  lineCount: number;
}

export function numbered(number: number, line: string): string {
  return `${number}→${line}`;
}

export function linesOf(text: string): string[] {
  const all = text.split(lineEndsIn(text));
  return all.at(-1) === "" ? all.slice(0, -1) : all;
}

export function pageOf(
  text: string,
  { offset = 1, limit = Infinity, room }: { offset?: number; limit?: number; room: number },
): Page {
  if (text === "") return { text: "[The file is empty.]", shown: [], lineCount: 0 };
  const all = linesOf(text);
  if (offset > all.length) throw new Refusal("invalid", `It has only ${count(all.length, "line")}.`);
  const rows: string[] = [];
  const shown: number[] = [];
  let left = room;
  for (const [index, line] of all.slice(offset - 1, offset - 1 + limit).entries()) {
    const isCut = line.length > LONGEST_LINE;
    const row = numbered(offset + index, isCut ? `${clip(line, LONGEST_LINE)} ${CUT}` : line);
    left -= row.length + 1;
    if (left < 0) break;
    rows.push(row);
    if (!isCut) shown.push(offset + index);
  }
  const last = offset + rows.length - 1;
  const more = last < all.length && `[Lines ${offset}-${last} of ${all.length}. Read on with offset ${last + 1}.]`;
  return { text: lines(rows.join("\n"), more), shown, lineCount: all.length };
}

/** Unless the file has such text already, as a test of this very tool would. */
export function requireNoPageMarks(before: string, added: string): void {
  if (OF_A_PAGE.test(added) && !OF_A_PAGE.test(before))
    throw new Refusal(
      "invalid",
      "That holds line numbers or notes from `read`, which are not part of any file. Leave them out.",
    );
}
