// What is kept of a check, and what its Worker is told.

import { CHECK_OWNERS } from "../../core/change-wording.ts";
import type { CheckOutcome } from "../../core/checks.ts";
import { clip, clipMiddle, fenced, paragraphs } from "../../core/text.ts";
import type { Checked } from "./check.ts";

const KEPT_CHARACTERS = 20_000;
const MOST_NAMED = 20;
const TELLS_OF_FAILURE = /fail|error|not ok|panic|[✗✖×]/i;

const OWNERS = { ...CHECK_OWNERS, worker: "Your check" };

export const RAN_AFRESH =
  "Checks run in a fresh checkout of your commit, after the setup. They have none of your ignored files, empty folders, " +
  "background jobs, or anything that you installed without declaring it.";

export function outcomeOf({ check, verdict, wasRepeated, borrowedAfter }: Checked): CheckOutcome {
  const keep = (output: string): string => clipMiddle(output, KEPT_CHARACTERS);
  const outcome: CheckOutcome = { ...check, output: keep(verdict.trial.text) };
  const borrowed = borrowedAfter === undefined ? undefined : "old-dependencies";
  switch (verdict.name) {
    case "passes":
      return { ...outcome, doubt: borrowed, flaky: wasRepeated ? verdict.flaky.slice(0, MOST_NAMED) : undefined };
    case "cannot-run":
      return { ...outcome, couldNotRun: true };
    case "fails-as-before":
      return { ...outcome, baseOutput: keep(verdict.base.text), doubt: verdict.doubt ?? borrowed };
    default:
      return { ...outcome, doubt: "fails" };
  }
}

/** Nothing if the check does not hold the work up. */
export function complaintAbout({ check, verdict, borrowedAfter }: Checked): string | undefined {
  if (verdict.name !== "fails" && verdict.name !== "adds-flaky-tests") return undefined;
  const named = verdict.tests.length > 0 && fenced(clip(verdict.tests.join("\n"), 2000));
  const lead =
    verdict.name === "adds-flaky-tests"
      ? "These tests of yours failed once and passed once. Make them reliable:"
      : verdict.isBaseRed && "It fails on the base commit too, but not with these:";
  return paragraphs(
    `${OWNERS[check.by]} failed: ${check.command}`,
    verdict.trial.text,
    named && lead && `${lead}\n${named}`,
    borrowedAfter &&
      `The setup failed on your commit, so the check had the base commit's dependencies: ${borrowedAfter}`,
  );
}

/** Stricter than a complaint: where a runner names no tests, its output is compared with that on the base commit. */
export function objectionToLanding(checked: Checked): string | undefined {
  const { check, verdict } = checked;
  if (verdict.name !== "fails-as-before" || !verdict.doubt) return complaintAbout(checked);
  const failuresIn = (text: string): Set<string> =>
    new Set(
      text.split("\n").flatMap((line) => (TELLS_OF_FAILURE.test(line) ? line.replace(/\btry_\w+|\d+/g, "") : [])),
    );
  if (failuresIn(verdict.trial.text).isSubsetOf(failuresIn(verdict.base.text))) return undefined;
  return paragraphs(
    `${OWNERS[check.by]} failed: ${check.command}`,
    verdict.trial.text,
    "It fails without your change too, but only like this:",
    verdict.base.text,
  );
}
