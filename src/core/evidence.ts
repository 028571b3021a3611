// What code has established about a commit, beside its checks.

import { z } from "zod";

export const finding = z.object({
  kind: z.enum([
    "proven",
    "unproven",
    "prose-only",
    "tests-only",
    "tests-changed",
    "tests-weakened",
    "check-changed",
    "left-out",
    "secret",
  ]),
  text: z.string(),
  path: z.string().optional(),
  excerpt: z.string().optional().describe("The lines that it is about, before and after, as a diff"),
  isOthers: z.boolean().optional().describe("The test is one that another change has just put on the target"),
});

export type Finding = z.output<typeof finding>;

export const RISKS = ["read", "sensitive"] as const;

export interface Risk {
  level: (typeof RISKS)[number];
  /** What sets it apart, the gravest first. Each starts with "it" or "its". */
  reasons: string[];
}

/** Which of the further runs are made for a repository's changes. */
export interface EvidenceSettings {
  proof: boolean;
  oldTests: boolean;
}

export function findingOf(findings: Finding[], kind: Finding["kind"]): Finding | undefined {
  return findings.find((each) => each.kind === kind);
}
