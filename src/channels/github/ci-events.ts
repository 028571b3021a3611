// The webhooks that tell of CI.
import { z } from "zod";
import type { Api } from "../forges/api.ts";
import { briefly } from "../forges/briefly.ts";
import { checkArrival, checkOfStatus, isDefaultHead } from "../forges/checks.ts";
import type { EventReader } from "../forges/dialect.ts";
import { Status, Text } from "../forges/shapes.ts";
import { CheckRun, checkOfRun, checkOfWorkflow, isActionsJob, WorkflowRun } from "./checks.ts";
import { outcomeOfCancelled } from "./jobs.ts";
import { dequeuedArrivals } from "./merge-queue.ts";

const JOB_IS_NO_NEWS = "a job's result comes with its workflow run";

const CheckRunEvent = z.object({
  check_run: CheckRun.extend({ check_suite: z.object({ head_branch: Text }).nullish() }),
});
const RunEvent = z.object({ workflow_run: WorkflowRun, repository: z.object({ full_name: z.string() }) });
const StatusEvent = z.object({ sha: z.string(), branches: z.object({ name: z.string() }).array() });

export function ciEvents(api: Api): Record<string, EventReader> {
  return {
    check_suite: () => "a check suite only sums up its check runs, which come separately",
    workflow_job: () => JOB_IS_NO_NEWS,

    async check_run({ scene, action, payload }) {
      const run = CheckRunEvent.parse(payload).check_run;
      if (action !== "completed") return "the check run has not finished";
      if (isActionsJob(run)) return JOB_IS_NO_NEWS;
      const branch = run.check_suite?.head_branch;
      // A fork's branch can have the default branch's name, and the payload does not say whose it is.
      const isOnDefaultBranch = branch === scene.defaultBranch && (await isDefaultHead(api, scene, run.head_sha));
      return [checkArrival(scene, checkOfRun(run), { commit: run.head_sha, isFork: !branch, isOnDefaultBranch })];
    },

    async workflow_run({ scene, action, payload }) {
      const { workflow_run: run, repository } = RunEvent.parse(payload);
      if (action !== "completed") return "the workflow run has not finished";
      // If the answer is late, polling tells of a timeout.
      if (run.conclusion === "cancelled")
        run.conclusion = (await briefly(outcomeOfCancelled(api, scene.room, run.id))) ?? run.conclusion;
      const isFork = run.head_repository?.full_name !== repository.full_name;
      const isOnDefaultBranch = !isFork && run.head_branch === scene.defaultBranch;
      return [checkArrival(scene, checkOfWorkflow(run), { commit: run.head_sha, isFork, isOnDefaultBranch })];
    },

    async "pull_request.dequeued"({ scene, payload }) {
      const { number } = z.object({ number: z.int() }).parse(payload);
      const arrivals = await briefly(dequeuedArrivals(api, scene, number));
      if (!arrivals) return "the webhook lacks the merge queue's commit, which polling fetches";
      return arrivals.length > 0 ? arrivals : "it was merged, has changed or is back in the merge queue";
    },

    status({ scene, payload }) {
      // These are the repository's own branches that hold the commit.
      const { sha: commit, branches } = StatusEvent.parse(payload);
      const isOnDefaultBranch = branches.some(({ name }) => name === scene.defaultBranch);
      const check = checkOfStatus(Status.parse(payload));
      return [checkArrival(scene, check, { commit, isFork: branches.length === 0, isOnDefaultBranch })];
    },
  };
}
