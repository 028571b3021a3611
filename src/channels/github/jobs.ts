// The jobs of a run of Actions. GitHub calls one that ran out of time `cancelled`, and only an annotation says why.
import { z } from "zod";
import { repoPath } from "../forges/addresses.ts";
import { type Api, unless } from "../forges/api.ts";
import { hasFailed } from "../forges/checks.ts";
import { Text, Time } from "../forges/shapes.ts";

// One failure in a matrix cancels all the rest, so only those that ran longest are asked about.
const MOST_SUSPECTS = 10;
const SHORTEST_TIMEOUT_MS = 60_000;
const TIMED_OUT = /exceeded the maximum execution time/i;

const Job = z.object({
  id: z.number(),
  name: Text,
  conclusion: Text,
  html_url: Text,
  check_run_url: Text,
  started_at: Time.nullish(),
  completed_at: Time.nullish(),
});
type Job = z.infer<typeof Job>;

const Jobs = z.object({ jobs: Job.array() }).transform((page) => page.jobs);
const Annotations = z.object({ message: Text }).array();

/** `timeout` is what GitHub says of one that ran out of time. */
export type FailedJob = Job & { timeout?: string };

export async function failedJobs(api: Api, repo: string, run: number): Promise<FailedJob[]> {
  const jobs = await api.all(`${repoPath(repo)}/actions/runs/${run}/jobs`, Jobs);
  const failed: FailedJob[] = jobs.filter(({ conclusion }) => hasFailed({ outcome: conclusion }));
  const suspects = jobs
    .filter((job) => job.conclusion === "cancelled" && durationOf(job) >= SHORTEST_TIMEOUT_MS)
    .toSorted((one, other) => durationOf(other) - durationOf(one));
  for (const job of suspects.slice(0, MOST_SUSPECTS)) {
    const path = `${repoPath(repo)}/check-runs/${Number(job.check_run_url.split("/").at(-1))}/annotations`;
    const annotations = await api.all(path, Annotations).catch(unless(["not_found", "forbidden"], []));
    const timeout = annotations.find(({ message }) => TIMED_OUT.test(message))?.message;
    if (timeout) failed.push({ ...job, timeout });
  }
  return failed;
}

/** What a run that is called `cancelled` has really come to. */
export async function outcomeOfCancelled(api: Api, repo: string, run: number): Promise<string> {
  const failed = await failedJobs(api, repo, run);
  if (failed.length === 0) return "cancelled";
  return failed.some(({ timeout }) => timeout) ? "timed_out" : "failure";
}

function durationOf({ started_at, completed_at }: Job): number {
  return started_at && completed_at ? completed_at.getTime() - started_at.getTime() : 0;
}
