// Whether a commit may leave the sandbox. Pure.

import type { Approvals, Change, Revision } from "../core/changes.ts";
import { type Doubt, isRed } from "../core/checks.ts";
import { findingOf, isConfirmed } from "../core/evidence.ts";

/** Files that run with the user's or their CI's credentials as soon as the branch is pushed or checked out. */
const CI_CONFIGURATION = [
  /^\.(github|gitea|forgejo)\/(workflows|actions)\//,
  /^\.(ci|circleci|buildkite|woodpecker|gitlab|teamcity|semaphore|tekton|husky|githooks)(\/|$)/,
  /(^|\/)(\.gitlab-ci|\.travis|\.drone|\.woodpecker|\.cirrus|\.?appveyor|(azure|bitbucket)-pipelines|cloudbuild|buildspec)\.ya?ml$/,
  /(^|\/)Jenkinsfile[^/]*$/,
  /^(\.pre-commit-config|\.?lefthook)\.ya?ml$/,
].map((pattern) => new RegExp(pattern, "i"));

const DOUBTS: Record<Doubt, string> = {
  fails: "its check fails",
  "no-report": "its check fails on the base commit too and names no tests to compare, which may hide a new failure",
  flaky: "its check fails by a test that is known to be flaky, which may hide a new failure",
  chain: "its check fails early on the base commit too, which may hide a new failure",
  "cut-short": "its check fails on the base commit too and was not seen to its end, which may hide a new failure",
  "old-dependencies": "setup fails on it, so its check ran with the base commit's dependencies",
};

export type Clearance =
  | { verdict: "deliver" }
  | { verdict: "needs-go" }
  | { verdict: "needs-go-on-commit"; reason: string }
  | { verdict: "needs-gate" };

export type Judged = Pick<Revision, "commit" | "files" | "gate" | "checks" | "findings">;

export function clearance(approvals: Approvals, revision: Judged, isTainted: boolean): Clearance {
  const { commit, gate } = revision;
  if (gate) return { verdict: approvals.gate?.commit === commit ? "deliver" : "needs-gate" };
  if (approvals.commit?.commit === commit) return { verdict: "deliver" };
  const reason = (approvals.task === "in advance" ? reasonForCare : reasonForOwnGo)(revision, isTainted);
  if (reason) return { verdict: "needs-go-on-commit", reason };
  return { verdict: approvals.task ? "deliver" : "needs-go" };
}

/** Why it is sensitive, if it is. No go in advance covers it then. */
export function reasonForCare(revision: Judged, isTainted: boolean): string | undefined {
  const reason = reasonForOwnGo(revision, isTainted);
  if (reason) return reason;
  if (revision.checks.some(isRed)) return "its check fails, as it does on its base";
  return revision.findings.some(({ isOthers }) => isOthers) ? "it changes tests that are on its target" : undefined;
}

function reasonForOwnGo({ files, gate, checks, findings }: Judged, isTainted: boolean): string | undefined {
  if (gate) return "it needs an approval of its own";
  if (isTainted) return "it has read an outsider's text";
  const sensitive = files.find((file) => CI_CONFIGURATION.some((pattern) => pattern.test(file)));
  if (sensitive) return `it changes CI or hook configuration (${sensitive})`;
  const secret = findingOf(findings, "secret");
  if (secret) return `it seems to add a secret (${secret.path})`;
  if (findingOf(findings, "tests-weakened")) return "it weakens the tests";
  if (findings.some(isConfirmed)) return "its Reviewer has shown a fault in it";
  const doubt = checks.find((check) => check.doubt)?.doubt;
  return doubt && DOUBTS[doubt];
}

/** One of its checks may hide a new failure. */
export function hasDoubt({ checks }: Pick<Judged, "checks">): boolean {
  return checks.some(({ doubt }) => doubt);
}

export function isUndelivered({ delivered }: Pick<Change, "delivered">, { commit, files }: Judged): boolean {
  return delivered ? delivered.commit !== commit : files.length > 0;
}

/** No earlier approval covers such a commit, not even of one that differs only by a contained mend. */
export function needsOwnGo(revision: Judged, isTainted: boolean): boolean {
  return reasonForOwnGo(revision, isTainted) !== undefined;
}
