// A change in words, wherever it is told of. Pure.

import type { Description, Stakes } from "./changes.ts";
import { type CheckOutcome, isDraft } from "./checks.ts";
import type { Finding } from "./evidence.ts";
import { isConfirmed } from "./evidence.ts";
import { asCode, clip, fenced, lines, listed, oneLine, paragraphs } from "./text.ts";

const MOST_NAMED = 8;
const MOST_TOLD = 3;
const NAME_CHARACTERS = 200;

export const CHECK_OWNERS = {
  repository: "The repository's check",
  hook: "The repository's hook",
  worker: "The Worker's own check",
  reproduction: "The reproduction",
};

export function describeChecks(checks: CheckOutcome[]): string {
  const told = checks.map((check) => `${CHECK_OWNERS[check.by]} \`${oneLine(check.command)}\` ${verdictOf(check)}.`);
  const isVerified = checks.some(({ by, couldNotRun }) => by !== "hook" && !couldNotRun);
  const lead = isDraft(checks)
    ? "This is a DRAFT, not ready to merge."
    : !isVerified && "It is not verified: no check was run.";
  return [lead, ...told].filter(Boolean).join(" ");
}

/** The gravest first. */
export function describeFindings(findings: Finding[]): string {
  return lines(...pointsOf(findings).flatMap(({ text, detail }) => [text, detail]));
}

/** What the findings come to, a sentence or two for each sort, the gravest first. */
export function pointsOf(findings: Finding[]): { text: string; detail?: string }[] {
  const ofKind = (...kinds: Finding["kind"][]): Finding[] =>
    kinds.flatMap((wanted) => findings.filter(({ kind }) => kind === wanted));
  const naming = (lead: string, some: Finding[]): { text: string; detail?: string }[] => {
    const paths = [...new Set(some.flatMap(({ path }) => path ?? []))];
    const detail = some[0]?.excerpt && fenced(some[0].excerpt, "diff");
    return some.length > 0 ? [{ text: `${lead} ${nameSome(paths, MOST_NAMED)}.`, detail }] : [];
  };
  const quoting = (lead: string, some: Finding[]): { text: string; detail?: string }[] =>
    some.map(({ text, path, confirmedBy }) => ({
      text: `${lead}${path ? ` in ${nameSome([path], 1)}` : ""}: ${text}`,
      detail: confirmedBy && fenced(`$ ${confirmedBy.command}\n${confirmedBy.output}`),
    }));
  const asTheyAre = (...kinds: Finding["kind"][]): { text: string }[] =>
    kinds.flatMap((kind) => ofKind(kind).slice(0, MOST_TOLD)).map(({ text }) => ({ text }));
  const weakenings = asTheyAre("tests-weakened").map(({ text }) => text);
  const { others = [], own = [] } = Object.groupBy(ofKind("tests-changed"), (each) =>
    each.isOthers ? "others" : "own",
  );
  const { faults = [], opinions = [] } = Object.groupBy(ofKind("review"), (each) =>
    isConfirmed(each) ? "faults" : "opinions",
  );
  return [
    ...naming("There seems to be a SECRET in", ofKind("secret")),
    ...(weakenings.length > 0 ? [{ text: `It WEAKENS THE TESTS. ${weakenings.join(" ")}` }] : []),
    ...quoting("A command shows a FAULT", faults),
    ...naming("It CHANGES TESTS that are on its target, in", others),
    ...naming("It alters what old tests expect, in", own),
    ...naming("It changes how the check runs, in", ofKind("check-changed")),
    ...naming("Left out of the commit, as git does not keep them:", ofKind("left-out")),
    ...quoting("The Reviewer's opinion", opinions),
    ...asTheyAre("dependency"),
    ...naming("It has a migration:", ofKind("migration")),
    ...naming("It changes the permissions of", ofKind("permissions")),
    ...naming("It alters a public interface, in", ofKind("interface")),
    ...naming("It deletes", ofKind("deleted")),
    ...naming("No test notices some of its lines in", ofKind("untested-lines")),
    ...asTheyAre("unproven", "unreviewed", "proven", "prose-only", "tests-only", "seen"),
    // Which model it was, and what that cost, is for the task's page.
    ...ofKind("reviewed").map(() => ({ text: "Reviewed by Drover's Reviewer." })),
    ...asTheyAre("lines-tried"),
    ...naming("Generated:", ofKind("generated")),
  ];
}

/** "`a`, `b`, and 3 more". */
export function nameSome(names: string[], most: number): string {
  const more = names.length > most ? [`${names.length - most} more`] : [];
  return listed([...names.slice(0, most).map((name) => asCode(clip(name, NAME_CHARACTERS))), ...more]);
}

function verdictOf({ by, baseOutput, doubt, flaky, couldNotRun }: CheckOutcome): string {
  if (by === "reproduction") return "fails on the base commit, and passes with the fix";
  if (couldNotRun) return "could not be run, since its program is not installed";
  if (doubt === "fails") return "FAILS";
  if (baseOutput !== undefined) return "FAILS, as it already does on the base commit";
  if (doubt === "old-dependencies")
    return "found no fault with the base commit's dependencies, but its own setup FAILS";
  if (!flaky) return "passed";
  const named = flaky.length > 0 ? ` (flaky: ${clip(oneLine(flaky.join(", ")), 200)})` : "";
  return `failed once, and passed when run again${named}`;
}

export type Part = "background" | "changes" | "verification";

export const HEADINGS: Record<Part, string> = {
  background: "Background",
  changes: "Changes",
  verification: "Verification",
};

export function sectionsOf(description: Description, parts = Object.keys(HEADINGS) as Part[]): string {
  return paragraphs(...parts.map((part) => description[part] && `## ${HEADINGS[part]}\n\n${description[part]}`));
}

export function describeStakes({ decided, alternative, risk }: Stakes): string {
  return `- **Being decided:** ${decided}\n- **The alternative:** ${alternative}\n- **What could break:** ${risk}`;
}

export function commitMessageOf({ title, background, changes, verification }: Description): string {
  return paragraphs(title, background, changes, verification && `Verification: ${verification}`);
}
