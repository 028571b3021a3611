// How much of a person's attention a commit needs, and why. Pure.

import type { Revision } from "../core/changes.ts";
import { type Finding, findingOf, isConfirmed, type Risk } from "../core/evidence.ts";
import { hasBinaryFile, linesChangedIn } from "../core/patches.ts";
import { isForAgents } from "../core/paths.ts";
import { reasonForCare } from "./clearance.ts";

const SMALL = { lines: 100, files: 10, characters: 30_000 };
const LARGE_LINES = 300;

const WORTH_A_LOOK: [Finding["kind"], string][] = [
  ["tests-changed", "it alters what old tests expect"],
  ["check-changed", "it changes how the check runs"],
  ["dependency", "it has a new dependency"],
  ["migration", "it has a migration"],
  ["permissions", "it changes files' permissions"],
  ["review", "its Reviewer has doubts"],
  ["left-out", "it leaves ignored or empty files out of the commit"],
];

export function riskOf(revision: Revision, isTainted: boolean): Risk {
  const grave = reasonForCare(revision, isTainted);
  const reasons = [...(grave ? [grave] : []), ...warningsAbout(revision), ...lacksOf(revision)];
  return { level: grave ? "sensitive" : reasons.length > 0 ? "read" : "routine", reasons };
}

/** What there is to look at in particular. */
export function warningsAbout(revision: Revision): string[] {
  const { findings, files, diff } = revision;
  const plain = findings.filter((each) => !each.isOthers && !isConfirmed(each));
  return [
    hasNoCheck(revision) && "its repository has no check",
    files.some(isForAgents) && "it changes agents' instructions or skills",
    ...WORTH_A_LOOK.map(([kind, reason]) => findingOf(plain, kind) && reason),
    isLarge(diff) && "it is large",
  ].filter((reason) => typeof reason === "string");
}

/** What else keeps it from being routine. */
function lacksOf(revision: Revision): string[] {
  const { findings, checks, diff } = revision;
  return [
    !findingOf(findings, "proven") && !findingOf(findings, "prose-only") && "it is not proven",
    findingOf(findings, "old-tests-off") && "its old tests were not tried",
    !findingOf(findings, "reviewed") && "it has had no review",
    checks.some(({ flaky }) => flaky) && "its checks did not all pass at once",
    checks.some(({ couldNotRun }) => couldNotRun) && "it has a check or hook whose program is not installed",
    !isLarge(diff) && !isSmall(revision) && "it is not small",
    hasBinaryFile(diff) && "it has files that cannot be read as text",
  ].filter((reason) => typeof reason === "string");
}

export function hasNoCheck({ checks }: Revision): boolean {
  return !checks.some(({ by, couldNotRun }) => by === "repository" && !couldNotRun);
}

export function isLarge(diff: string): boolean {
  return linesChangedIn(diff) > LARGE_LINES;
}

function isSmall({ diff, files, isCut }: Revision): boolean {
  return (
    !isCut && diff.length <= SMALL.characters && files.length <= SMALL.files && linesChangedIn(diff) <= SMALL.lines
  );
}
