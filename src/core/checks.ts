// What checking a commit has shown.

export interface Check {
  command: string;
  by: "repository" | "hook" | "worker" | "reproduction";
}

/**
 * Why a check cannot be relied on. It `fails`, and the person has asked for the work all the same. Or it is red on the base
 * commit too, which may hide a new failure: it was `cut-short`, is a `chain` whose later steps wait for one that failed, left
 * `no-report` of its tests, or fails by a `flaky` test. Or setup failed, and it ran with the `old-dependencies`.
 */
export const DOUBTS = ["fails", "cut-short", "chain", "no-report", "flaky", "old-dependencies"] as const;
export type Doubt = (typeof DOUBTS)[number];

export interface CheckOutcome extends Check {
  output: string;
  /** Set when it failed, as it does on the base commit. */
  baseOutput?: string;
  doubt?: Doubt;
  /** Set when it passed only on a later run. It names the tests that had failed, if their runner does. */
  flaky?: string[];
  /** Its program is not installed, so it has shown nothing. */
  couldNotRun?: boolean;
}

/** It failed, or what it shows is in doubt. */
export function isRed({ baseOutput, doubt }: CheckOutcome): boolean {
  return baseOutput !== undefined || doubt !== undefined;
}

/** A person has asked for it although a check fails. */
export function isDraft(checks: CheckOutcome[]): boolean {
  return checks.some(({ doubt }) => doubt === "fails");
}
