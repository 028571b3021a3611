// How an offer begins: its question, its risk, and the one or two things to look at. Pure.

import { pointsOf } from "../core/change-wording.ts";
import type { Revision } from "../core/changes.ts";
import { isForAgents } from "../core/paths.ts";
import { countWords, firstWords } from "../notices/density.ts";
import { riskOf } from "./risk.ts";

const MOST_WORDS = 59;
const MOST_POINTS = 2;
/** Less than this says nothing. */
const FEWEST_WORDS = 6;

/** `isWhole` says that it has left out nothing of the findings. */
export function headlineOf(
  question: string,
  revision: Revision,
  isTainted: boolean,
): { text: string; isWhole: boolean } {
  const { level } = riskOf(revision, isTainted);
  const forAgents = revision.files.some(isForAgents) ? [{ text: "It changes agents' instructions or skills." }] : [];
  const found = pointsOf(revision.findings);
  const points: typeof found = level === "sensitive" ? [...found, ...forAgents] : [...forAgents, ...found];
  const parts = [question, `**Risk: ${level}.**`];
  for (const { text } of points.slice(0, MOST_POINTS)) {
    const room = MOST_WORDS - countWords(parts.join(" "));
    if (room >= FEWEST_WORDS) parts.push(within(text, room));
  }
  return { text: parts.join(" "), isWhole: points.every(({ text, detail }) => !detail && parts.includes(text)) };
}

function within(text: string, room: number): string {
  if (countWords(text) <= room) return text;
  const start = firstWords(text, room);
  // Code that the cut falls in is closed.
  return `${start.trimEnd()}…${start.split("`").length % 2 === 0 ? "`" : ""}`;
}
