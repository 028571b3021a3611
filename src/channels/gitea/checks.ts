import { z } from "zod";
import type { FailedCheck } from "../../core/ci.ts";
import { Refusal } from "../../core/errors.ts";
import { repoPath } from "../forges/addresses.ts";
import { type Api, unless } from "../forges/api.ts";
import { type CiDialect, failedStatuses, jobLog } from "../forges/checks.ts";

// A status of Gitea Actions links to its job's page, whose numbers are not the API's ids.
const JOB_PAGE = /\/actions\/runs\/\d+\/jobs\/\d+$/;

const Runs = z.object({ workflow_runs: z.object({ id: z.number() }).array() }).transform((page) => page.workflow_runs);
const Job = z.object({ id: z.number(), html_url: z.string() });
const Jobs = z.object({ jobs: Job.array() }).transform((page) => page.jobs);

async function failedChecks(api: Api, repo: string, commit: string): Promise<FailedCheck[]> {
  const statuses = await failedStatuses(api, repo, commit);
  const hasJobs = statuses.some(({ url }) => JOB_PAGE.test(url ?? ""));
  // Older Giteas and Forgejo have no such API.
  const jobs = hasJobs ? await jobsOf(api, repo, commit).catch(unless(["not_found", "forbidden"], [])) : [];

  const failed: FailedCheck[] = [];
  for (const { name, url, summary } of statuses) {
    const page = JOB_PAGE.exec(url ?? "")?.[0];
    const job = page ? jobs.find(({ html_url }) => html_url.endsWith(page)) : undefined;
    failed.push({ name, url: job?.html_url ?? url, log: (job && (await jobLog(api, repo, job.id))) || summary });
  }
  return failed;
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
    failures: (repo, commit) => failedStatuses(api, repo, commit),
    ci: {
      failedChecks: (repo, commit) => failedChecks(api, repo, commit),
      async rerunFailed() {
        throw new Refusal("invalid", "Gitea's API cannot run a check again. Use its page, or push a new commit.");
      },
    },
  };
}
