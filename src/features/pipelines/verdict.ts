// What a review and the evidence mean for a `done`. Pure.

import type { Finding } from "../../core/evidence.ts";
import { isConfirmed } from "../../core/evidence.ts";
import { fenced, lines, paragraphs } from "../../core/text.ts";

const MOST_OPINIONS = 3;
const MOST_ROUNDS = 2;

/** A finding as its Reviewer has given it. */
export interface Claim {
  text: string;
  path?: string;
  line?: number;
  command?: string;
}

/** What its Worker has been sent back for since a person last spoke. */
export interface Told {
  rounds: number;
  /** This holds for the whole task. */
  evidence: boolean;
}

/** How the commands have ended. Some may be in neither list. */
export interface Runs {
  failures: NonNullable<Finding["confirmedBy"]>[];
  passed: string[];
}

export const NO_RUNS: Runs = { failures: [], passed: [] };

/** `earlier` were confirmed on an earlier commit, and count until their commands pass. */
export function findingsFrom(claims: Claim[], earlier: Claim[], { failures, passed }: Runs): Finding[] {
  // An earlier commit's lines may have moved.
  const unnumbered = earlier.map(({ line: _, ...claim }) => claim);
  const confirmed = failures.flatMap((confirmedBy): Finding[] => {
    const claim = [...claims, ...unnumbered].find(({ command }) => command === confirmedBy.command);
    return claim ? [{ ...asFinding(claim), confirmedBy }] : [];
  });
  const undecided = stillOpen(earlier, passed).map(({ text, path, command }) => ({
    text: `${text} That was shown on an earlier commit, and could not be tried again.`,
    path,
    command,
  }));
  // One whose command has not failed is the least likely to be right.
  const likeliestFirst = claims.toSorted((a, b) => Number(a.command !== undefined) - Number(b.command !== undefined));
  const opinions = [...undecided, ...likeliestFirst]
    .filter((claim) => !failures.some(({ command }) => command === claim.command))
    .slice(0, MOST_OPINIONS);
  return [...confirmed, ...opinions.map(asFinding)];
}

function asFinding({ text, path, line }: Claim): Finding {
  return { kind: "review", text, path, lines: path && line ? [{ from: line, to: line }] : undefined };
}

export function stillOpen(earlier: Claim[], passed: string[]): Claim[] {
  return earlier.filter(({ command }) => !passed.some((each) => each === command));
}

/** Nothing if the `done` stands. `isInsisting` says that its Worker has heard this very review, and changed nothing. */
export function objectionTo(
  findings: Finding[],
  told: Told,
  isInsisting: boolean,
): { text: string; told: Told } | undefined {
  const faults = told.rounds < MOST_ROUNDS && !isInsisting ? findings.filter(isConfirmed) : [];
  const gaps = told.evidence ? [] : findings.filter(({ kind }) => kind === "unproven" || kind === "tests-weakened");
  if (faults.length + gaps.length === 0) return undefined;
  const text = paragraphs(
    "Its check has passed.",
    faults.length > 0 && "A Reviewer has found these faults, and code has seen each command fail on your commit:",
    ...faults.map(describeFault),
    faults.length > 0 && "Fix each, with a test of your own. If one is no fault, say why in your result.",
    gaps.length > 0 && lines("Code has run its tests in further ways:", ...gaps.map(({ text }) => `- ${text}`)),
    gaps.some(({ kind }) => kind === "unproven") &&
      "If the change alters behaviour that a test can show, add one that fails without it. If it does not, as with a refactoring, leave it.",
    gaps.some(({ kind }) => kind === "tests-weakened") &&
      "Restore the tests and the check, unless the task asks for just that.",
    "Then report `done` again, with your whole result. The person is told of whatever remains.",
  );
  return {
    text,
    told: { rounds: told.rounds + Math.min(faults.length, 1), evidence: told.evidence || gaps.length > 0 },
  };
}

function describeFault({ path, text, confirmedBy }: Finding): string {
  return lines(path ? `${path}: ${text}` : text, fenced(`$ ${confirmedBy?.command}\n${confirmedBy?.output}`));
}
