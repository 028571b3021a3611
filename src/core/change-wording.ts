// A change in words, wherever it is told of. Pure.

import type { Description, Stakes } from "./changes.ts";
import { type CheckOutcome, type Finding, isDraft } from "./checks.ts";
import { clip, lines, listed, oneLine, paragraphs } from "./text.ts";

const MOST_NAMED = 8;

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

export function describeFindings(findings: Finding[]): string {
  const naming = (lead: string, kind: Finding["kind"]): string | false => {
    const paths = findings.flatMap((each) =>
      each.kind === kind ? `\`${oneLine(each.path).replaceAll("`", "'")}\`` : [],
    );
    const more = paths.length > MOST_NAMED ? [`${paths.length - MOST_NAMED} more`] : [];
    return paths.length > 0 && `${lead} ${listed([...paths.slice(0, MOST_NAMED), ...more])}.`;
  };
  return lines(
    naming("There seems to be a SECRET in", "secret"),
    naming("It CHANGES TESTS that are on its target, in", "tests-changed"),
    naming("Left out of the commit, as git does not keep them:", "left-out"),
  );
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
