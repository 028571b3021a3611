// A description is shared with people. Drover's section lies between two hidden marks, and it writes nothing else.

import { paragraphs } from "../../core/text.ts";
import { withEdits } from "./edits.ts";
import { marked, markerIn } from "./marker.ts";
import { LONGEST_POST, onePost } from "./outgoing-text.ts";

const START = "<!-- Drover keeps the text from here to its next mark up to date. -->";
const TICKED = /^(\s*[-*+] )\[x\]/gim;
/** With the marks. GitHub takes 65,536 characters. */
const LONGEST_DESCRIPTION = LONGEST_POST + 200;
const SHORTEST_SECTION = 300;

export function describe(text: string, key: string): string {
  return section(onePost(text), key);
}

/** `before` is the text that Drover gave last, which tells what people have changed inside its section. */
export function redescribe(current: string, before: string | undefined, text: string, key: string): string {
  const body = current.replaceAll("\r\n", "\n");
  // Older versions of Drover made no first mark.
  const start = body.indexOf(START);
  const [above, rest] = start < 0 ? ["", body] : [body.slice(0, start), body.slice(start + START.length)];
  const end = markerIn(rest);
  // Whoever has deleted the last mark has taken the description over.
  if (!end) return current;

  const found = rest.slice(0, end.index).trim();
  const written = before === undefined ? found.replace(TICKED, "$1[ ]") : onePost(before).trim();
  const below = rest.slice(end.index + end[0].length).trim();
  const withOwn = (own: string): string =>
    paragraphs(above.trim(), section(withEdits(written, found, own.trim()), key), below);
  const uncut = onePost(text);
  const whole = withOwn(uncut);
  if (whole.length <= LONGEST_DESCRIPTION) return whole;
  // Only Drover's own words are cut.
  return withOwn(onePost(text, Math.max(LONGEST_POST - (whole.length - uncut.length), SHORTEST_SECTION)));
}

function section(text: string, key: string): string {
  return marked(`${START}\n\n${text}`, key);
}
