// A description is shared with people. Drover's section lies between two hidden marks, and it writes nothing else.
import { lines, paragraphs } from "../../core/text.ts";
import { marked, markerIn } from "./marker.ts";
import { LONGEST_POST, onePost } from "./outgoing-text.ts";

const START = "<!-- Drover keeps the text from here to its next mark up to date. -->";
const TICKED = /^(\s*[-*+] )\[x\]/i;
const CLOSES_ISSUE = /^Fixes #\d+\.$/;
const SHORTEST_SECTION = 300;

export function describe(text: string, key: string): string {
  return section(onePost(text), key);
}

/**
 * `before` is the text that Drover gave last. Inside its section, lines that people have added move below it, boxes
 * that they have ticked stay ticked, and an issue that they have unlinked stays so.
 */
export function redescribe(current: string, before: string | undefined, text: string, key: string): string {
  const body = current.replaceAll("\r\n", "\n");
  // Older versions of Drover made no first mark.
  const start = body.indexOf(START);
  const [above, rest] = start < 0 ? ["", body] : [body.slice(0, start), body.slice(start + START.length)];
  const end = markerIn(rest);
  // Whoever has deleted the last mark has taken the description over.
  if (!end) return current;

  const found = rowsOf(rest.slice(0, end.index));
  const written = new Set(before === undefined ? found : rowsOf(onePost(before)));
  const unticked = (row: string): string => row.replace(TICKED, "$1[ ]");
  const added = found.filter((row) => row && !written.has(row) && !written.has(unticked(row)));
  const below = paragraphs(lines(...added), rest.slice(end.index + end[0].length).trim());

  const room = Math.max(LONGEST_POST - above.length - below.length, SHORTEST_SECTION);
  const ticked = new Map(found.filter((row) => TICKED.test(row)).map((row) => [unticked(row), row]));
  const own = rowsOf(onePost(text, room))
    .filter((row) => !(CLOSES_ISSUE.test(row) && written.has(row) && !found.includes(row)))
    .map((row) => ticked.get(row) ?? row);
  return paragraphs(above.trim(), section(own.join("\n").trimEnd(), key), below);
}

function section(text: string, key: string): string {
  return marked(`${START}\n\n${text}`, key);
}

function rowsOf(text: string): string[] {
  return text.split("\n").map((row) => (row.trim() ? row : ""));
}
