// Whether a commit may leave the sandbox. Pure.

import type { Approvals, Change, Revision } from "../core/changes.ts";
import type { Doubt } from "../core/checks.ts";
import { findingOf } from "../core/evidence.ts";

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

export function clearance(
  approvals: Approvals,
  { commit, files, gate, checks, findings }: Judged,
  isTainted: boolean,
): Clearance {
  if (gate) return { verdict: approvals.gate?.commit === commit ? "deliver" : "needs-gate" };
  if (approvals.commit?.commit === commit) return { verdict: "deliver" };
  if (isTainted) return { verdict: "needs-go-on-commit", reason: "it has read an outsider's text" };
  const sensitive = files.find((file) => CI_CONFIGURATION.some((pattern) => pattern.test(file)));
  if (sensitive) return { verdict: "needs-go-on-commit", reason: `it changes CI or hook configuration (${sensitive})` };
  const secret = findingOf(findings, "secret");
  if (secret) return { verdict: "needs-go-on-commit", reason: `it seems to add a secret (${secret.path})` };
  if (findingOf(findings, "tests-weakened")) return { verdict: "needs-go-on-commit", reason: "it weakens the tests" };
  const doubt = checks.find((check) => check.doubt)?.doubt;
  if (doubt) return { verdict: "needs-go-on-commit", reason: DOUBTS[doubt] };
  return { verdict: approvals.task ? "deliver" : "needs-go" };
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
  return clearance({ task: "in advance" }, revision, isTainted).verdict !== "deliver";
}
