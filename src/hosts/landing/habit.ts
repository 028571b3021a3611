// How a repository takes changes in. Pure.

import type { Habit } from "../../core/landing.ts";

const FROM_A_PULL = /^Merge (remote-tracking branch|branch '.*' (of|into drover))/;
const SQUASHED = /\([#!]\d+\)$/;

export interface Mainline {
  parents: number;
  subject: string;
}

/** By the latest commits along the target's first parents. People commit straight to it too, so a minority counts. */
export function habitOf(commits: Mainline[]): Habit {
  const merges = commits.filter(({ parents, subject }) => parents > 1 && !FROM_A_PULL.test(subject)).length;
  const squashes = commits.filter(({ parents, subject }) => parents === 1 && SQUASHED.test(subject)).length;
  if (Math.max(merges, squashes) * 5 < Math.max(commits.length, 1)) return "rebase";
  return merges > squashes ? "merge" : "squash";
}
