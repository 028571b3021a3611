// What a look at a target, and a trial of its ready changes, mean for each change.

import { deleteJob, endJob } from "../../agent/jobs.ts";
import { fitOf, hasEnded, revisionOf } from "../../core/changes.ts";
import type { WorkId } from "../../core/ids.ts";
import type { JobResult } from "../../core/jobs.ts";
import type { Together } from "../../core/landing.ts";
import type { Work } from "../../core/work.ts";
import type { Member } from "../../hosts/landing/members.ts";
import { record } from "../../store/audit.ts";
import type { Tx } from "../../store/store.ts";
import { currentRevision, getWork } from "../../store/work.ts";
import { type JobOf, jobHandler } from "../../work/job-handlers.ts";
import { takeDropped, takeMerged } from "../ending.ts";
import { refreshGo } from "../go-decision.ts";
import { parentsToLand } from "../stacks.ts";
import { isLanding } from "../taking-back.ts";
import { setLanding } from "../writer.ts";
import { takeSearch } from "./routine-landings.ts";

export const WATCHING_JOBS = [
  jobHandler("look", { onResult: takeLook }),
  jobHandler("try-together", { onResult: takeTrial }),
];

async function takeLook(tx: Tx, _: Work, { id, task }: JobOf<"look">, { finding }: JobResult): Promise<void> {
  await deleteJob(tx, id);
  tx.signal("landing");
  if (finding?.kind !== "looked") return;
  const { branch, place, tip } = finding;
  await takeSearch(tx, task, finding);
  for (const { work: id, is, files } of finding.changes) {
    const work = await unchanged(tx, task.members, id);
    const commit = work && revisionOf(work.change)?.commit;
    if (!work || !commit) continue;
    const { target, pull, merging } = work.change;
    if (target?.branch === null) await setLanding(tx, work, { target: { branch } });
    if (is === "merged" && (await onlySeemsMerged(tx, work))) continue;
    // A pull request says itself what has become of it, and the queue knows better how it has landed its own.
    if (is === "merged" && pull?.state !== "open" && !(await isLanding(tx, work))) {
      await record(tx, "effect", { work: id }, `Commit ${commit} was found on ${place}.`);
      await takeMerged(tx, work, place);
    } else if (is === "gone") await takeDropped(tx, work, "deleted with its branch");
    else if (is !== "merged" || pull) {
      const before = fitOf(work.change);
      // Only a check can show that it no longer fails.
      const verdict = is === "conflicts" ? is : before?.verdict === "fails" ? "fails" : "clean";
      await setLanding(tx, work, {
        fit: { commit, tip, verdict, files: merging?.needsMend && files.length === 0 ? (before?.files ?? []) : files },
      });
      if (verdict !== (before?.verdict ?? "clean")) await refreshGo(tx, work);
    }
  }
  for (const id of task.landed ?? []) {
    const work = await getWork(tx, id);
    const { fit } = work.change;
    if (fit && fit.tip !== tip) await setLanding(tx, work, { fit: { ...fit, tip } });
  }
}

/** It adds nothing to its target, but only because it has changed nothing yet, or undoes what a parent is still to add. */
async function onlySeemsMerged(tx: Tx, work: Work): Promise<boolean> {
  if ((await parentsToLand(tx, work)).length > 0) return true;
  return !work.change.delivered && (await currentRevision(tx, work))?.files.length === 0;
}

async function takeTrial(tx: Tx, _: Work, job: JobOf<"try-together">, result: JobResult): Promise<void> {
  await endJob(tx, job, result);
  tx.signal("landing");
  const { finding } = result;
  if (finding?.kind !== "tried-together") return;
  const note = async (id: WorkId, fared: Omit<Together, "trial">, failsAlone = false): Promise<void> => {
    const work = await unchanged(tx, job.task.members, id);
    const fit = work && fitOf(work.change);
    if (!work || fit?.tip !== finding.tip || fit.verdict === "conflicts") return;
    const together = { ...fared, trial: job.task.trial ?? "" };
    await setLanding(tx, work, { fit: { ...fit, verdict: failsAlone ? "fails" : "clean", together } });
    if (failsAlone !== (fit.verdict === "fails")) await refreshGo(tx, work);
  };
  for (const id of finding.passed) await note(id, { verdict: "passes", rivals: [] });
  for (const { work, why, rivals, failsAlone } of finding.left)
    if (why === "conflicts" || why === "fails") await note(work, { verdict: why, rivals }, failsAlone);
}

/** The work, if it was among the job's members and still has that commit. */
async function unchanged(tx: Tx, members: Member[], id: WorkId): Promise<Work | undefined> {
  const member = members.find(({ work }) => work === id);
  const work = member && (await getWork(tx, id));
  return work && !hasEnded(work.change) && revisionOf(work.change)?.commit === member.commit ? work : undefined;
}
