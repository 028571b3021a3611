// CI results: what they mean, and how the failed ones are found and read.

import { z } from "zod";
import type { Arrival } from "../../core/channel.ts";
import type { Check, Ci, CiNews } from "../../core/ci.ts";
import { Refusal } from "../../core/errors.ts";
import { lines, printable, shortCommit } from "../../core/text.ts";
import { commitPath, repoPath } from "./addresses.ts";
import type { Api } from "./api.ts";
import { arrival, type Scene } from "./arrivals.ts";
import { briefly } from "./briefly.ts";
import { Status } from "./shapes.ts";

/** While CI runs, its lists change all the time and no request is free. So `failures` may then be this far behind. */
export const CI_LAG_MS = 4 * 60_000;

const LONGEST_LOG = 8000;
const AFTER_ERROR = 500;
const LOG_TAIL_READ = 1_000_000;
// A matrix fails in many jobs at once, and mostly for one reason.
const MOST_LOGS = 10;

const FAILURES = ["failure", "error", "timed_out", "startup_failure"];

// A webhook's sender is whoever pushed, which may be Drover, and polling cannot tell. The result is nobody's word.
export const CI = { login: "[ci]", type: "Bot" };

const Head = z.object({ commit: z.union([z.object({ sha: z.string() }), z.object({ id: z.string() })]) });
const Statuses = z.object({ statuses: Status.array().nullish() }).transform(({ statuses }) => statuses ?? []);

/** Where the forges differ in their CI. */
export interface CiDialect {
  ci: Ci;
  /** The pull requests that a merge queue has dropped. */
  dequeued?(scene: Scene, since: Date): Promise<Arrival[]>;
}

export type Checked = Omit<CiNews, "kind" | "name" | "hasPassed">;

export function hasFailed(check: Pick<Check, "outcome">): boolean {
  return FAILURES.includes(check.outcome);
}

export function checkArrival(scene: Scene, check: Check, checked: Checked): Arrival {
  const { name, outcome, summary, url, at } = check;
  // A webhook may fail to learn the branch. Its arrival must not then hide the poll's, which knows better.
  const key = `${check.id}:${outcome}${checked.isOnDefaultBranch ? ":default" : ""}`;
  const hasPassed = outcome === "success";
  if (!hasPassed && !hasFailed(check)) {
    return arrival(scene, key, { kind: "noise", reason: `the check has neither passed nor failed (${outcome})` }, CI);
  }
  const verb = hasPassed ? "passed" : outcome === "timed_out" ? "timed out" : "failed";
  const text = lines(`${name} ${verb} on ${shortCommit(checked.commit)}.`, summary);
  return { ...arrival(scene, key, { kind: "check", name, hasPassed, ...checked }, CI), text, url, at };
}

export function checkOfStatus(status: Status): Check {
  return {
    id: `status:${status.id}`,
    name: status.context,
    outcome: status.state,
    summary: status.description,
    url: status.target_url || undefined,
    at: status.created_at,
  };
}

/** The combined status holds only the latest of each name. */
export async function failedStatuses(api: Api, repo: string, commit: string): Promise<Check[]> {
  return (await api.all(`${commitPath(repo, commit)}/status`, Statuses)).map(checkOfStatus).filter(hasFailed);
}

export function defaultHead(api: Api, { room, defaultBranch }: Scene): Promise<string> {
  return branchHead(api, room, defaultBranch);
}

export async function branchHead(api: Api, repo: string, branch: string): Promise<string> {
  const { commit } = await api.get(`${repoPath(repo)}/branches/${encodeURIComponent(branch)}`, Head);
  return "sha" in commit ? commit.sha : commit.id;
}

export async function isDefaultHead(api: Api, scene: Scene, commit: string): Promise<boolean> {
  return (await briefly(defaultHead(api, scene))) === commit;
}

/** Reads the logs of one commit's jobs. A log that cannot be had is empty, and never hides its failure. */
export function logReader(api: Api, repo: string): (job: number) => Promise<string> {
  let left = MOST_LOGS;
  return async (job) => {
    if (left-- <= 0) return "";
    try {
      return excerpt(await api.text(`${repoPath(repo)}/actions/jobs/${job}/logs`, { length: LOG_TAIL_READ }));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // A host that is out of reach may take half a minute to show that, for each log.
      if (error.code === "unavailable") left = 0;
      return "";
    }
  };
}

/** What leads up to the last error. A job's very end is only its cleaning up. */
function excerpt(log: string): string {
  const text = printable(log)
    .replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm, "")
    .trimEnd();
  const error = Math.max(text.lastIndexOf("##[error]"), text.lastIndexOf("❌"));
  const lineEnd = error < 0 ? -1 : text.indexOf("\n", error + AFTER_ERROR);
  const upToError = lineEnd < 0 ? text : text.slice(0, lineEnd);
  if (upToError.length <= LONGEST_LOG) return upToError;
  return `…${upToError.slice(1 - LONGEST_LOG).replace(/^.{0,200}(?=\n)/, "")}`.toWellFormed();
}
