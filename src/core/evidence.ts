// What has been established about a commit, beside its checks.

import { z } from "zod";

const KINDS = [
  // By running its tests.
  "proven",
  "unproven",
  "prose-only",
  "tests-only",
  "new-tests",
  "tests-changed",
  "tests-weakened",
  "check-changed",
  "old-tests-off",
  "untested-lines",
  "lines-tried",
  // From its diff.
  "left-out",
  "secret",
  "dependency",
  "migration",
  "deleted",
  "permissions",
  "interface",
  "generated",
  // By a second reader.
  "reviewed",
  "unreviewed",
  "review",
  // By looking at it.
  "seen",
] as const;

const spans = z.array(z.object({ from: z.int(), to: z.int() }));

export const finding = z.object({
  kind: z.enum(KINDS),
  text: z.string(),
  path: z.string().optional(),
  lines: spans.optional().describe("The lines of `path` that it points to, as the commit numbers them"),
  removedLines: spans.optional().describe("The removed lines that it points to, as the base numbers them"),
  excerpt: z.string().optional().describe("The lines that it is about, before and after, as a diff"),
  isOthers: z.boolean().optional().describe("The test is one that another change has just put on the target"),
  confirmedBy: z
    .object({ command: z.string(), output: z.string() })
    .optional()
    .describe("Code has seen this command fail on the commit. Without it, a review's finding is an opinion"),
});

export type Finding = z.output<typeof finding>;

export const RISKS = ["routine", "read", "sensitive"] as const;

export interface Risk {
  level: (typeof RISKS)[number];
  /** What sets it apart, the gravest first. Each starts with "it" or "its". */
  reasons: string[];
}

/** Each can be turned off for a repository. */
export const EVIDENCE_PARTS = ["proof", "oldTests", "untestedLines", "diff", "review", "pictures", "tryIt"] as const;
export type EvidencePart = (typeof EVIDENCE_PARTS)[number];
export type EvidenceSettings = Partial<Record<EvidencePart, boolean>>;

export function isOn(part: EvidencePart, { evidence }: { evidence?: EvidenceSettings }): boolean {
  return evidence?.[part] ?? true;
}

export function findingOf(findings: Finding[], kind: Finding["kind"]): Finding | undefined {
  return findings.find((each) => each.kind === kind);
}

export function isOfReview({ kind }: Finding): boolean {
  return kind === "review" || kind === "reviewed" || kind === "unreviewed";
}

/** A Reviewer's finding that a command has shown to be a fault. Any other is an opinion. */
export function isConfirmed({ confirmedBy }: Finding): boolean {
  return confirmedBy !== undefined;
}
