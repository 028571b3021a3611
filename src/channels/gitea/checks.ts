import { matchesGlob } from "node:path/posix";
import { z } from "zod";
import type { FailedCheck } from "../../core/ci.ts";
import { Refusal } from "../../core/errors.ts";
import { repoPath } from "../forges/addresses.ts";
import { type Api, unless } from "../forges/api.ts";
import { type CiDialect, failedStatuses, logReader } from "../forges/checks.ts";

// A status of Gitea Actions links to its job's page, whose numbers are not the API's ids.
const JOB_PAGE = /\/actions\/runs\/\d+\/jobs\/\d+$/;

const Runs = z.object({ workflow_runs: z.object({ id: z.number() }).array() }).transform((page) => page.workflow_runs);
const Job = z.object({ id: z.number(), html_url: z.string() });
const Jobs = z.object({ jobs: Job.array() }).transform((page) => page.jobs);

const Branch = z.object({ enable_status_check: z.boolean(), status_check_contexts: z.string().array().nullish() });

async function failedChecks(api: Api, repo: string, commit: string, into?: string): Promise<FailedCheck[]> {
  const statuses = await failedStatuses(api, repo, commit);
  const hasJobs = statuses.some(({ url }) => JOB_PAGE.test(url ?? ""));
  // Older Giteas and Forgejo have no such API.
  const jobs = hasJobs ? await jobsOf(api, repo, commit).catch(unless(["not_found", "forbidden"], [])) : [];

  const required = into && statuses.length > 0 ? await requiredOn(api, repo, into).catch(() => []) : [];
  const logOf = logReader(api, repo);
  const failed: FailedCheck[] = [];
  for (const { name, url, summary } of statuses) {
    const page = JOB_PAGE.exec(url ?? "")?.[0];
    const job = page ? jobs.find(({ html_url }) => html_url.endsWith(page)) : undefined;
    const isOptional = required.length > 0 && !required.some((pattern) => matches(name, pattern));
    failed.push({ name, url: job?.html_url ?? url, log: (job && (await logOf(job.id))) || summary, isOptional });
  }
  return failed;
}

/** Patterns for the names of the required checks. */
async function requiredOn(api: Api, repo: string, branch: string): Promise<string[]> {
  const rule = await api.get(`${repoPath(repo)}/branches/${encodeURIComponent(branch)}`, Branch);
  return rule.enable_status_check ? (rule.status_check_contexts ?? []) : [];
}

/** To Gitea's patterns, slashes, dots and parentheses are characters like any other. */
function matches(name: string, pattern: string): boolean {
  const plain = (text: string): string => text.replace(/[/.()]/g, "_");
  return name === pattern || matchesGlob(plain(name), plain(pattern));
}

async function jobsOf(api: Api, repo: string, commit: string): Promise<z.infer<typeof Jobs>> {
  const path = `${repoPath(repo)}/actions/runs`;
  const jobs = [];
  for (const run of await api.all(path, Runs, { head_sha: commit })) {
    jobs.push(...(await api.all(`${path}/${run.id}/jobs`, Jobs)));
  }
  return jobs;
}

export function giteaCi(api: Api): CiDialect {
  return {
    ci: {
      failures: (repo, commit) => failedStatuses(api, repo, commit),
      failedChecks: (repo, commit, into) => failedChecks(api, repo, commit, into),
      slowdown: (repo) => api.slowdown(repoPath(repo)),
      async rerunFailed() {
        throw new Refusal("invalid", "Gitea's API cannot run a check again. Use its page, or push a new commit.");
      },
    },
  };
}
