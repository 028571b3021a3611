// GitHub has three kinds of CI: its own Actions, other Apps' check runs, and commit statuses.

import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Check, FailedCheck } from "../../core/ci.ts";
import { HOUR_MS } from "../../core/durations.ts";
import { Refusal } from "../../core/errors.ts";
import { clip, lines, paragraphs } from "../../core/text.ts";
import { commitPath, repoPath } from "../forges/addresses.ts";
import { type Api, unless } from "../forges/api.ts";
import { CI_LAG_MS, type CiDialect, failedStatuses, hasFailed, logReader } from "../forges/checks.ts";
import { Text, Time } from "../forges/shapes.ts";
import { failedJobs, outcomeOfCancelled } from "./jobs.ts";
import { dequeuedPoller } from "./merge-queue.ts";
import { requiredChecks } from "./rules.ts";

const LONGEST_SUMMARY = 8000;
const REMEMBERED_RUNS = 5000;

/** That says nothing about the repository's other commits. */
const ifCommitIsGone = unless<Check[]>(["not_found"], []);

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
  const checks = new Checks(api);
  return {
    dequeued: dequeuedPoller(api),
    ci: {
      failures: (repo, commit) => checks.failures(repo, commit),
      failedChecks: (repo, commit, into) => checks.failedChecks(repo, commit, into),
      rerunFailed: (repo, commit) => checks.rerunFailed(repo, commit),
      slowdown: (repo) => api.slowdown(repoPath(repo)),
    },
  };
}

class Checks {
  private readonly api: Api;
  /** What cancelled runs have really come to, by attempt. */
  private readonly outcomes = new LRUCache<string, string>({ max: REMEMBERED_RUNS });
  /** The latest look at each commit on which workflows were still running. */
  private readonly running = new LRUCache<string, { at: number; failures: Check[] }>({ max: REMEMBERED_RUNS });
  /** Until when a kind of CI in a repository is not polled. */
  private readonly refusedUntil = new Map<string, number>();

  constructor(api: Api) {
    this.api = api;
  }

  async failures(repo: string, commit: string): Promise<Check[]> {
    const lately = this.running.get(`${repo} ${commit}`);
    if (lately && Date.now() < lately.at + CI_LAG_MS) return lately.failures;
    const at = Date.now();
    const runs = await this.unlessRefused(`${repo} runs`, () => this.workflowRuns(repo, commit));
    const failures = [
      ...runs.filter(isFailed).map(checkOfWorkflow),
      ...(await this.unlessRefused(`${repo} checks`, () => this.failedCheckRuns(repo, commit).catch(ifCommitIsGone))),
      ...(await this.unlessRefused(`${repo} statuses`, () =>
        failedStatuses(this.api, repo, commit).catch(ifCommitIsGone),
      )),
    ];
    if (runs.some(({ conclusion }) => !conclusion)) this.running.set(`${repo} ${commit}`, { at, failures });
    return failures;
  }

  async failedChecks(repo: string, commit: string, into?: string): Promise<FailedCheck[]> {
    const { api } = this;
    // If the rules cannot be read, nothing is taken for optional.
    const required = into ? await requiredChecks(api, repo, into).catch((): string[] => []) : [];
    const isOptional = (name: string): boolean => required.length > 0 && !required.includes(name);
    const logOf = logReader(api, repo);
    const failed: FailedCheck[] = [];
    // Enterprise Server may have Actions turned off.
    for (const run of await this.workflowRuns(repo, commit).catch(unless(["not_found"], []))) {
      // A run that is still going may have a job that has failed already.
      if (run.conclusion && !isFailed(run)) continue;
      const jobs = await failedJobs(api, repo, run.id);
      for (const { id, name, html_url: url, timeout } of jobs) {
        const log = lines((await logOf(id)) || "Its log was not read.", timeout);
        failed.push({ name: `${run.name} / ${name}`, url, log, isOptional: isOptional(name) });
      }
      if (jobs.length === 0 && isFailed(run)) {
        failed.push({ name: run.name, url: run.html_url, log: "No job has failed. The workflow file may be invalid." });
      }
    }
    const others = [
      // A fine-grained token cannot be given the permission for check runs.
      ...(await this.failedCheckRuns(repo, commit).catch(unless(["forbidden"], []))),
      ...(await failedStatuses(api, repo, commit)),
    ];
    return [
      ...failed,
      ...others.map(({ name, url, summary }) => ({ name, url, log: summary, isOptional: isOptional(name) })),
    ];
  }

  /** A commit status cannot be run again, and a check run only by the App that made it. */
  async rerunFailed(repo: string, commit: string): Promise<string[]> {
    const runs = (await this.workflowRuns(repo, commit).catch(unless(["not_found"], []))).filter(isFailed);
    for (const { id } of runs) {
      await this.api.write("POST", `${repoPath(repo)}/actions/runs/${id}/rerun-failed-jobs`, z.unknown());
    }
    return runs.map(({ name }) => name);
  }

  private async workflowRuns(repo: string, commit: string): Promise<WorkflowRun[]> {
    const all = await this.api.all(`${repoPath(repo)}/actions/runs`, WorkflowRuns, { head_sha: commit });
    const runs = latestOfEach(all, (run) => `${run.workflow_id} ${run.event}`);
    for (const run of runs.filter(({ conclusion }) => conclusion === "cancelled")) {
      const { id } = checkOfWorkflow(run);
      run.conclusion = this.outcomes.get(id) ?? (await outcomeOfCancelled(this.api, repo, run.id));
      this.outcomes.set(id, run.conclusion);
    }
    return runs;
  }

  private async failedCheckRuns(repo: string, commit: string): Promise<Check[]> {
    const runs = await this.api.all(`${commitPath(repo, commit)}/check-runs`, CheckRuns);
    const ofOtherApps = runs.filter((run) => !isActionsJob(run));
    return latestOfEach(ofOtherApps, (run) => `${run.app?.slug} ${run.name}`)
      .filter(isFailed)
      .map(checkOfRun);
  }

  /** A refusal has no ETag, so each one costs a request. What the login may not see is asked for once an hour. */
  private async unlessRefused<Item>(kind: string, read: () => Promise<Item[]>): Promise<Item[]> {
    if (Date.now() < (this.refusedUntil.get(kind) ?? 0)) return [];
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof Refusal && ["forbidden", "not_found"].includes(error.code))) throw error;
      this.refusedUntil.set(kind, Date.now() + HOUR_MS);
      return [];
    }
  }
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
