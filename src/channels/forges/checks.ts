// CI results: what they mean, and how the failed ones are found and read.

import { z } from "zod";
import type { Arrival } from "../../core/channel.ts";
import type { Ci } from "../../core/ci.ts";
import { lines, printable, shortCommit } from "../../core/text.ts";
import { commitPath, repoPath } from "./addresses.ts";
import { type Api, unless } from "./api.ts";
import { arrival, type Scene } from "./arrivals.ts";
import { briefly } from "./briefly.ts";
import { Status } from "./shapes.ts";

const LONGEST_LOG = 8000;
const AFTER_ERROR = 500;
const LOG_TAIL_READ = 1_000_000;

const FAILURES = ["failure", "error", "timed_out", "startup_failure"];

// A webhook's sender is whoever pushed, which may be Drover, and polling cannot tell. The result is nobody's word.
const CI = { login: "[ci]", type: "Bot" };

const Head = z.object({ commit: z.union([z.object({ sha: z.string() }), z.object({ id: z.string() })]) });
const Statuses = z.object({ statuses: Status.array().nullish() }).transform(({ statuses }) => statuses ?? []);

/** A commit status, a check run or a workflow run. */
export interface Check {
  id: string;
  name: string;
  /** Its conclusion or state, in the forge's words. */
  outcome: string;
  summary: string;
  url?: string;
  at?: Date;
}

/** Where the forges differ in their CI. */
export interface CiDialect {
  failures(repo: string, commit: string): Promise<Check[]>;
  ci: Ci;
}

export interface Checked {
  commit: string;
  isFork: boolean;
  isOnDefaultBranch: boolean;
}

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
  const text = lines(`${name} ${hasPassed ? "passed" : "failed"} on ${shortCommit(checked.commit)}.`, summary);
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

/** Empty if the log has expired or may not be read. */
export async function jobLog(api: Api, repo: string, job: number): Promise<string> {
  const log = api.text(`${repoPath(repo)}/actions/jobs/${job}/logs`, { length: LOG_TAIL_READ });
  return excerpt(await log.catch(unless(["not_found", "forbidden", "invalid"], "")));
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
