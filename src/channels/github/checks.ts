// GitHub has three kinds of CI: its own Actions, other Apps' check runs, and commit statuses.

import { z } from "zod";
import type { FailedCheck } from "../../core/ci.ts";
import { clip, paragraphs } from "../../core/text.ts";
import { commitPath, repoPath } from "../forges/addresses.ts";
import { type Api, unless } from "../forges/api.ts";
import { type Check, type CiDialect, failedStatuses, hasFailed, jobLog } from "../forges/checks.ts";
import { Text, Time } from "../forges/shapes.ts";

const LONGEST_SUMMARY = 8000;
// A matrix fails in many jobs at once, and mostly for one reason.
const MOST_LOGS = 10;

const Progress = z.object({
  id: z.number(),
  name: Text,
  status: Text,
  conclusion: z.string().nullish(),
  html_url: Text,
});

export const CheckRun = Progress.extend({
  head_sha: z.string(),
  completed_at: Time.nullish(),
  output: z.object({ title: Text, summary: Text, text: Text }),
  app: z.object({ slug: Text }).nullish(),
});

export const WorkflowRun = Progress.extend({
  head_sha: z.string(),
  head_branch: Text,
  head_repository: z.object({ full_name: z.string() }).nullish(),
  workflow_id: z.number(),
  event: z.string(),
  run_attempt: z.number().default(1),
  updated_at: Time,
});

type CheckRun = z.infer<typeof CheckRun>;
type WorkflowRun = z.infer<typeof WorkflowRun>;

const CheckRuns = z.object({ check_runs: CheckRun.array() }).transform((page) => page.check_runs);
const WorkflowRuns = z.object({ workflow_runs: WorkflowRun.array() }).transform((page) => page.workflow_runs);
const Jobs = z.object({ jobs: Progress.array() }).transform((page) => page.jobs);

/** Its workflow run tells the same news, and leads to the log. */
export function isActionsJob(run: CheckRun): boolean {
  return run.app?.slug === "github-actions";
}

export function checkOfRun(run: CheckRun): Check {
  const { title, summary, text } = run.output;
  return {
    ...progressOf(run),
    id: `check:${run.id}`,
    summary: clip(paragraphs(title, summary, text), LONGEST_SUMMARY),
    at: run.completed_at ?? undefined,
  };
}

export function checkOfWorkflow(run: WorkflowRun): Check {
  return { ...progressOf(run), id: `run:${run.id}:${run.run_attempt}`, summary: "", at: run.updated_at };
}

export function githubCi(api: Api): CiDialect {
  return {
    failures: (repo, commit) => failures(api, repo, commit),
    ci: {
      failedChecks: (repo, commit) => failedChecks(api, repo, commit),
      rerunFailed: (repo, commit) => rerunFailed(api, repo, commit),
    },
  };
}

async function failures(api: Api, repo: string, commit: string): Promise<Check[]> {
  const workflows = (await workflowRuns(api, repo, commit)).map(checkOfWorkflow).filter(hasFailed);
  return [...workflows, ...(await failuresOutsideActions(api, repo, commit))];
}

async function failedChecks(api: Api, repo: string, commit: string): Promise<FailedCheck[]> {
  const failed: FailedCheck[] = [];
  for (const run of await workflowRuns(api, repo, commit)) {
    // A run that is still going may have a job that has failed already.
    if (run.conclusion && !isFailed(run)) continue;
    const jobs = (await api.all(`${repoPath(repo)}/actions/runs/${run.id}/jobs`, Jobs)).filter(isFailed);
    for (const job of jobs) {
      const log = failed.length < MOST_LOGS ? await jobLog(api, repo, job.id) : "";
      failed.push({ name: `${run.name} / ${job.name}`, url: job.html_url, log });
    }
    if (jobs.length === 0 && isFailed(run)) {
      failed.push({ name: run.name, url: run.html_url, log: "No job has failed. The workflow file may be invalid." });
    }
  }
  const others = await failuresOutsideActions(api, repo, commit);
  return [...failed, ...others.map(({ name, url, summary }) => ({ name, url, log: summary }))];
}

/** A commit status cannot be run again, and a check run only by the App that made it. */
async function rerunFailed(api: Api, repo: string, commit: string): Promise<string[]> {
  const runs = (await workflowRuns(api, repo, commit)).filter(isFailed);
  for (const { id } of runs) {
    await api.write("POST", `${repoPath(repo)}/actions/runs/${id}/rerun-failed-jobs`, z.unknown());
  }
  return runs.map(({ name }) => name);
}

async function workflowRuns(api: Api, repo: string, commit: string): Promise<WorkflowRun[]> {
  // Enterprise Server may have Actions turned off.
  const runs = await api
    .all(`${repoPath(repo)}/actions/runs`, WorkflowRuns, { head_sha: commit })
    .catch(unless(["not_found"], []));
  return latestOfEach(runs, (run) => `${run.workflow_id} ${run.event}`);
}

async function failuresOutsideActions(api: Api, repo: string, commit: string): Promise<Check[]> {
  // A fine-grained token cannot be given the permission for check runs.
  const runs = await api.all(`${commitPath(repo, commit)}/check-runs`, CheckRuns).catch(unless(["forbidden"], []));
  const ofOtherApps = runs.filter((run) => !isActionsJob(run));
  const failed = latestOfEach(ofOtherApps, (run) => `${run.app?.slug} ${run.name}`).filter(isFailed);
  return [...failed.map(checkOfRun), ...(await failedStatuses(api, repo, commit))];
}

function latestOfEach<Run extends { id: number }>(runs: Run[], kindOf: (run: Run) => string): Run[] {
  return [...new Map(runs.toSorted((one, other) => one.id - other.id).map((run) => [kindOf(run), run])).values()];
}

function progressOf(run: z.infer<typeof Progress>): Pick<Check, "name" | "outcome" | "url"> {
  return { name: run.name || "A workflow", outcome: run.conclusion ?? run.status, url: run.html_url || undefined };
}

function isFailed(run: z.infer<typeof Progress>): boolean {
  return hasFailed(progressOf(run));
}
