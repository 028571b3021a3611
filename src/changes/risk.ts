// How much of a person's attention a commit needs, and why. Pure.

import type { Revision } from "../core/changes.ts";
import { isRed } from "../core/checks.ts";
import { findingOf, type Risk } from "../core/evidence.ts";
import { clearance } from "./clearance.ts";

const LARGE_DIFF_LINES = 300;

export function riskOf(revision: Revision, isTainted: boolean): Risk {
  const { checks, findings, diff } = revision;
  const cleared = clearance({ task: "in advance" }, revision, isTainted);
  const isOthersTestChanged = findings.some(({ isOthers }) => isOthers);
  const grave = [
    cleared.verdict === "needs-go-on-commit" && cleared.reason,
    cleared.verdict === "needs-gate" && "it needs an approval of its own",
    cleared.verdict === "deliver" && checks.some(isRed) && "its check fails, as it does on its base",
    isOthersTestChanged && "it changes tests that are on its target",
  ].filter((reason) => typeof reason === "string");
  const lesser = [
    hasNoCheck(revision) && "its repository has no check",
    !isOthersTestChanged && findingOf(findings, "tests-changed") && "it alters what old tests expect",
    findingOf(findings, "check-changed") && "it changes how the check runs",
    findingOf(findings, "left-out") && "some of its files are left out",
    isLarge(diff) && "it is large",
  ].filter((reason) => typeof reason === "string");
  return { level: grave.length > 0 ? "sensitive" : "read", reasons: [...grave, ...lesser] };
}

export function hasNoCheck({ checks }: Revision): boolean {
  return !checks.some(({ by, couldNotRun }) => by === "repository" && !couldNotRun);
}

export function isLarge(diff: string): boolean {
  return (diff.match(/^[+-]/gm)?.length ?? 0) > LARGE_DIFF_LINES;
}
