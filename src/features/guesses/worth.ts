// Whether a guess is worth a person's attention, or worth making at all. Pure.

import type { Submission } from "../../core/changes.ts";
import { DAY_MS } from "../../core/durations.ts";
import { hasBinaryFile, linesChangedIn } from "../../core/patches.ts";
import type { Guess } from "./guesses.ts";

const MOST_FILES = 10;
const DISMISSALS_TO_BACK_OFF = 3;
const BACK_OFF_MS = 7 * DAY_MS;

export function objectionToFix({ checks, diff, files }: Submission, mostLines: number): string | undefined {
  if (!checks.some(({ by }) => by === "reproduction")) return "no reproduction has passed with it";
  if (checks.some(({ baseOutput }) => baseOutput !== undefined)) return "the repository's check does not pass";
  if (hasBinaryFile(diff)) return "it changes a binary file";
  const changed = linesChangedIn(diff);
  if (changed > mostLines) return `it changes ${changed} lines, and the limit is ${mostLines}`;
  // A few very long lines are no small change either.
  if (files.length > MOST_FILES || diff.length > mostLines * 1000) return "it is not small";
  return undefined;
}

/** Of one policy in one room, oldest first. After its rest it gets one more try. */
export function backsOffUntil(guesses: Guess[]): number | undefined {
  const answered = guesses.filter(
    ({ surfacedAt, outcome }) =>
      outcome === "taken" || (surfacedAt && (outcome === "dismissed" || outcome === "stale")),
  );
  const latest = answered.slice(-DISMISSALS_TO_BACK_OFF);
  const isUnwanted = latest.length === DISMISSALS_TO_BACK_OFF && latest.every(({ outcome }) => outcome !== "taken");
  return isUnwanted ? Math.max(...latest.map(({ settledAt }) => settledAt ?? 0)) + BACK_OFF_MS : undefined;
}
