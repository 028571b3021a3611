// A change in words, wherever it is told of. Pure.

import type { Description, Stakes } from "./changes.ts";
import { type CheckOutcome, isDraft } from "./checks.ts";
import type { Finding } from "./evidence.ts";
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
  const ofKind = (...kinds: Finding["kind"][]): Finding[] => findings.filter(({ kind }) => kinds.includes(kind));
  const naming = (lead: string, some: Finding[]): string | false =>
    some.length > 0 && `${lead} ${nameSome([...new Set(some.flatMap(({ path }) => path ?? []))], MOST_NAMED)}.`;
  const weakenings = ofKind("tests-weakened").slice(0, MOST_TOLD);
  const altered = ofKind("tests-changed").filter(({ isOthers }) => !isOthers);
  return lines(
    naming("There seems to be a SECRET in", ofKind("secret")),
    weakenings.length > 0 && `It WEAKENS THE TESTS. ${weakenings.map(({ text }) => text).join(" ")}`,
    naming(
      "It CHANGES TESTS that are on its target, in",
      findings.filter(({ isOthers }) => isOthers),
    ),
    naming("It alters what old tests expect, in", altered),
    altered[0]?.excerpt && fenced(altered[0].excerpt, "diff"),
    naming("It changes how the check runs, in", ofKind("check-changed")),
    ...ofKind("proven", "unproven", "prose-only", "tests-only").map(({ text }) => text),
    naming("Left out of the commit, as git does not keep them:", ofKind("left-out")),
  );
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
