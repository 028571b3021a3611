// A job's end, by its result or by its host's restart.

import { endJob, findJob, openJobs, requeueJob } from "../agent/jobs.ts";
import { failAndBrief } from "../changes/briefing.ts";
import type { JobId } from "../core/ids.ts";
import type { Job, JobResult } from "../core/jobs.ts";
import { lines } from "../core/text.ts";
import { isOpen } from "../core/work.ts";
import { canFind, isRepeatable } from "../jobs/kinds.ts";
import type { Tx } from "../store/store.ts";
import { getWork } from "../store/work.ts";
import type { JobName, JobOf } from "../work/job-handlers.ts";
import { jobHandlers } from "../work/job-handlers.ts";
import { rouse } from "../work/queue.ts";

const UNKNOWN_OUTCOME =
  "[Its host restarted while this ran, so its outcome is unknown: it may have done nothing, part or all. " +
  "Its processes are gone. Check before you run it again.]";

/** After a restart. A job that never started simply starts. */
export async function recoverJobs(tx: Tx, host: string): Promise<void> {
  for (const job of await openJobs(tx, { host })) if (job.state !== "queued") await recoverJob(tx, job);
}

/** Nothing with an effect is run again blindly. */
async function recoverJob(tx: Tx, job: Job): Promise<void> {
  if (isRepeatable(tx, job.task)) await requeueJob(tx, job.id);
  else await finishJob(tx, job.id, { ok: false, text: lines(job.output, UNKNOWN_OUTCOME) });
  tx.signal("jobs");
}

/** Does nothing if the job has ended already, as a killed one has. */
export async function finishJob(tx: Tx, id: JobId, given: JobResult, ownPorts: number[] = []): Promise<void> {
  const job = await findJob(tx, id);
  if (!job || job.state === "ended") return;
  // A device may say anything.
  const isSound = !given.finding || canFind(tx, job.task, given.finding);
  const result = isSound ? given : { ok: false, text: "Its host answered with the result of another kind of job." };
  const work = await getWork(tx, job.work);
  if (job.agent) await rouse(tx, work);
  const name = job.task.kind === "errand" ? job.task.errand.kind : job.task.kind;
  const handler = jobHandlers.in(tx).findLast((each) => each.job === name && (each.when?.(result) ?? true));
  if (handler?.onResult) return handler.onResult(tx, work, job as JobOf<JobName>, result);
  await endJob(tx, job, result);
  if (result.finding) await handler?.onFinding?.[result.finding.kind]?.(tx, work, result.finding, ownPorts);
  else if (handler?.failure && isOpen(work)) await failAndBrief(tx, work, `${handler.failure}. ${result.text}`);
}
