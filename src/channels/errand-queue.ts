// The jobs that need a platform, and so run here, with the credentials that Workers never hold.

import { claimJobs, findJob, openJobs } from "../agent/jobs.ts";
import { finishJob } from "../cluster/job-results.ts";
import { OUTSIDE } from "../core/errands.ts";
import type { Job } from "../core/jobs.ts";
import type { EffectQueue, OutsideEffect } from "../jobs/effect-runner.ts";
import { type ErrandParts, performErrand } from "./errands.ts";

export function errandQueue(parts: ErrandParts): EffectQueue {
  return {
    signal: "errands",
    async pending(tx) {
      await claimJobs(tx, OUTSIDE);
      return (await openJobs(tx, { host: OUTSIDE })).map((job) => effectOf(job, parts));
    },
  };
}

function effectOf(job: Job, parts: ErrandParts): OutsideEffect {
  if (job.task.kind !== "errand") throw new Error(`${job.id} is no errand`);
  const { errand } = job.task;
  return {
    id: job.id,
    lane: job.id,
    channel: "on" in errand ? errand.on.channel : "",
    perform: () => performErrand(errand, job, parts),
    // A Worker is told of an outage at once, and can do something else.
    isPatient: !job.agent,
    isCancelled: async (tx) => (await findJob(tx, job.id))?.state === "ended",
    finish: (tx, result) => finishJob(tx, job.id, result),
  };
}
