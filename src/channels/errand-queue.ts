// The jobs that need a platform, and so run here, with the credentials that Workers never hold.

import { claimJobs, findJob, openJobs } from "../agent/jobs.ts";
import { finishJob } from "../cluster/job-results.ts";
import { OUTSIDE } from "../core/errands.ts";
import type { JobKind } from "../core/job-kinds.ts";
import { kindNamed } from "../core/job-kinds.ts";
import type { Errand, Job, JobResult } from "../core/jobs.ts";
import type { EffectQueue, OutsideEffect } from "../jobs/effect-runner.ts";
import type { ErrandContext, ErrandParts } from "./errand.ts";
import * as declared from "./errands.ts";

declare module "../core/jobs.ts" {
  interface DeclaredJobs {
    errand: (typeof declared)[keyof typeof declared];
  }
}

export const ERRANDS: JobKind<{ kind: string }, unknown, ErrandContext>[] = Object.values(declared);

/** For one pull request. A cancellation must not overtake the merge that it is for. */
const IN_ORDER = ["retarget", "merge", "cancel-merge"];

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
    lane: laneOf(job, errand.kind),
    channel: "on" in errand ? errand.on.channel : "",
    perform: async () => (await kindNamed(ERRANDS, errand.kind).perform(errand, { ...parts, job })) as JobResult,
    // A Worker is told of an outage at once, and can do something else.
    isPatient: !job.agent,
    isCancelled: async (tx) => (await findJob(tx, job.id))?.state === "ended",
    finish: (tx, result) => finishJob(tx, job.id, result),
  };
}

function laneOf({ id, work }: Job, kind: Errand["kind"]): string {
  if (kind === "failures") return `failures ${work}`;
  return IN_ORDER.includes(kind) ? `merge ${work}` : id;
}
