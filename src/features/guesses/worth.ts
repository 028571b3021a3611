// Whether a guess is worth a person's attention, or worth making at all. Pure.

import type { Submission } from "../../core/changes.ts";
import { DAY_MS } from "../../core/durations.ts";
import type { Guess } from "./guesses.ts";

const MOST_FILES = 10;
const DISMISSALS_TO_BACK_OFF = 3;
const BACK_OFF_MS = 7 * DAY_MS;

export function objectionToFix({ checks, diff, files }: Submission, mostLines: number): string | undefined {
  if (!checks.some(({ by }) => by === "reproduction")) return "no reproduction has passed with it";
  if (checks.some(({ baseOutput }) => baseOutput !== undefined)) return "the repository's check does not pass";
  if (/^Binary files /m.test(diff)) return "it changes a binary file";
  const changed = changedLines(diff);
  if (changed > mostLines) return `it changes ${changed} lines, and the limit is ${mostLines}`;
  // A few very long lines are no small change either.
  if (files.length > MOST_FILES || diff.length > mostLines * 1000) return "it is not small";
  return undefined;
}

function changedLines(diff: string): number {
  const hunks = diff.split(/^diff --git /m).map((file) => file.slice(Math.max(file.indexOf("\n@@"), 0)));
  return hunks.join("\n").match(/^[+-]/gm)?.length ?? 0;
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
