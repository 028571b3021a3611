// A job's end, by its result or by its host's restart.

import { posix } from "node:path";
import { endJob, findJob, openJobs, requeueJob } from "../agent/jobs.ts";
import { finishSubmit } from "../changes/submitting.ts";
import type { Errand } from "../core/errands.ts";
import type { Reproduction } from "../core/guesses.ts";
import type { JobId } from "../core/ids.ts";
import { isRepeatable, type Job, type JobResult } from "../core/jobs.ts";
import { lines } from "../core/text.ts";
import { isOpen, type Work } from "../core/work.ts";
import { updateGuess } from "../features/guesses/marks.ts";
import { takeRecheck } from "../features/guesses/upkeep.ts";
import { takeCourse } from "../features/lessons/writing.ts";
import type { Tx } from "../store/store.ts";
import { getWork } from "../work/items.ts";
import { noteChanged } from "../work/neighbours.ts";
import { rouse } from "../work/queue.ts";
import { type Bounds, NO_BOUNDS } from "./bounds.ts";
import { failAndBrief, takeFinding } from "./findings.ts";

const UNKNOWN_OUTCOME =
  "[Its host restarted while this ran, so its outcome is unknown: it may have done nothing, part or all. " +
  "Its processes are gone. Check before you run it again.]";

/** The other jobs that code starts can fail without the work failing. */
const FAILURES: Partial<Record<Job["task"]["kind"] | Errand["kind"], string>> = {
  pin: "It could not start",
  prepare: "It could not start",
  "look-up": "It could not start",
  deliver: "The branch could not be delivered",
  publish: "Its branch is pushed, but its pull request could not be written",
};

/** After a restart. A job that never started simply starts. */
export async function recoverJobs(tx: Tx, host: string): Promise<void> {
  for (const job of await openJobs(tx, { host })) if (job.state !== "queued") await recoverJob(tx, job);
}

/** Nothing with an effect is run again blindly. */
async function recoverJob(tx: Tx, job: Job): Promise<void> {
  if (isRepeatable(job.task)) await requeueJob(tx, job.id);
  else await finishJob(tx, job.id, { ok: false, text: lines(job.output, UNKNOWN_OUTCOME) });
  tx.signal("jobs");
}

/** Does nothing if the job has ended already, as a killed one has. */
export async function finishJob(tx: Tx, id: JobId, result: JobResult, bounds: Bounds = NO_BOUNDS): Promise<void> {
  const job = await findJob(tx, id);
  if (!job || job.state === "ended") return;
  const work = await getWork(tx, job.work);
  if (job.agent) await rouse(tx, work);
  const { finding } = result;
  if (finding?.kind === "reproduced") return finishReproducing(tx, work, job, finding.reproduction);
  if (finding?.kind === "rechecked") return endJob(tx, job, result).then(() => takeRecheck(tx, work, finding));
  if (finding?.kind === "cited" && job.task.kind === "cite")
    return takeCourse(tx, work, job, job.task.course, finding.blobs);
  if (result.ok && (job.task.kind === "write" || job.task.kind === "edit"))
    await noteChanged(tx, work, [posix.normalize(job.task.path)]);
  if (job.task.kind === "submit") return finishSubmit(tx, work, job, job.task.result, result, bounds);
  await endJob(tx, job, result);
  if (job.agent) return;
  if (finding) return takeFinding(tx, work, finding, bounds);
  const task = job.task.kind === "errand" ? job.task.errand : job.task;
  const failure = FAILURES[task.kind];
  if (failure && isOpen(work)) await failAndBrief(tx, work, `${failure}. ${result.text}`);
}

async function finishReproducing(tx: Tx, work: Work, job: Job, reproduction: Reproduction): Promise<void> {
  const { output, files } = reproduction;
  await updateGuess(tx, work, { reproduction });
  const frozen = files.length > 0 && `These must now stay as they are: ${files.join(", ")}.`;
  await endJob(tx, job, { ok: true, text: lines("It fails, as a reproduction must:", output, frozen) }, "wake");
}
