// Replacing text. All outside it stays exactly as it was. Pure.

import { distance } from "fastest-levenshtein";
import { Refusal } from "../../core/errors.ts";
import { clip, lines, listed } from "../../core/text.ts";
import { numbered } from "./pages.ts";
import { lineEndsIn } from "./text-file.ts";

const MOST_LINES_NAMED = 10;
/** Longer lines are compared by their starts. */
const COMPARED_CHARACTERS = 200;
const MOST_LINES_COMPARED = 50_000;

export interface Edit {
  old: string;
  new: string;
  all?: boolean;
}

/** Any line end matches any other, and the new text takes the file's. Also gives where each match began. */
export function replace(text: string, edit: Edit): { text: string; starts: number[] } {
  const lineEnds = lineEndsIn(text);
  const unix = text.replace(lineEnds, "\n");
  const [sought, inserted] = [edit.old.replaceAll("\r\n", "\n"), edit.new.replaceAll("\r\n", "\n")];
  const matches = placesOf(sought, unix, edit.all ? sought.length : 1);
  if (matches.length === 0)
    throw new Refusal(
      "not_found",
      lines("`old` is not in the file. It must match exactly.", nearestMiss(unix, sought)),
    );
  if (matches.length > 1 && !edit.all) {
    const named = matches.slice(0, MOST_LINES_NAMED).map((at) => String(unix.slice(0, at).split("\n").length));
    const where = listed([...new Set(named), ...(matches.length > MOST_LINES_NAMED ? ["others"] : [])]);
    throw new Refusal(
      "conflict",
      `\`old\` is in the file ${matches.length} times, at line ${where}. Include more of the lines around it, or set \`all\`.`,
    );
  }

  const parts: string[] = [];
  const starts: number[] = [];
  const breaks = text.matchAll(lineEnds);
  let nextBreak = breaks.next().value;
  let [end, unixEnd] = [0, 0];
  let lineEnd = nextBreak?.[0] ?? "\n";
  for (const at of matches) {
    const start = advance(text, end, at - unixEnd);
    const before = text.slice(end, start);
    [end, unixEnd] = [advance(text, start, sought.length), at + sought.length];
    if (new Set(text.slice(start, end).match(lineEnds)).size > 1)
      throw new Refusal(
        "conflict",
        "Those lines have mixed line ends, which this would lose. Edit them one at a time.",
      );
    while (nextBreak && nextBreak.index < start) nextBreak = breaks.next().value;
    lineEnd = nextBreak?.[0] ?? lineEnd;
    parts.push(before, inserted.replaceAll("\n", lineEnd));
    starts.push(start);
  }
  return { text: parts.join("") + text.slice(end), starts };
}

function placesOf(sought: string, text: string, step: number): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(sought); at !== -1; at = text.indexOf(sought, at + step)) places.push(at);
  return places;
}

/** The lines around the one that is most like the longest line of `sought`. */
function nearestMiss(text: string, sought: string): string | undefined {
  const [rows, wanted] = [text.split("\n"), sought.trimEnd().split("\n")];
  const gist = (row: string): string => row.trim().slice(0, COMPARED_CHARACTERS);
  const longest = wanted.map(gist).reduce((one, other) => (other.length > one.length ? other : one));
  const distances = rows
    .slice(0, MOST_LINES_COMPARED)
    .map((row) => (row.includes(longest) ? 0 : distance(gist(row), longest)));
  const least = distances.reduce((one, other) => Math.min(one, other));
  if (least > longest.length / 2) return "Nothing there is like it: read the file again.";
  const first = Math.max(distances.indexOf(least) - wanted.map(gist).indexOf(longest), 0);
  return `The nearest is:\n${clip(
    rows
      .slice(first, first + wanted.length)
      .map((row, index) => numbered(first + index + 1, row))
      .join("\n"),
    2000,
  )}`;
}

/** Moves on by `length` characters, counting CRLF as one. */
function advance(text: string, from: number, length: number): number {
  let position = from;
  for (let moved = 0; moved < length; moved++) position += text.startsWith("\r\n", position) ? 2 : 1;
  return position;
}
