// A change in words, wherever it is told of. Pure.

import type { CheckOutcome, Description, Stakes } from "./changes.ts";
import { oneLine, paragraphs } from "./text.ts";

const OWNERS = {
  repository: "The repository's check",
  worker: "The Worker's own check",
  reproduction: "The reproduction",
};

export function describeChecks(checks: CheckOutcome[]): string {
  if (checks.length === 0) return "It is not verified: no check was run.";
  const verdictOf = ({ by, baseOutput }: CheckOutcome): string => {
    if (by === "reproduction") return "fails on the base commit, and passes with the fix";
    return baseOutput !== undefined ? "FAILS, as it already does on the base commit" : "passed";
  };
  return checks.map((check) => `${OWNERS[check.by]} \`${oneLine(check.command)}\` ${verdictOf(check)}.`).join(" ");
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
