// A `done` that has passed its check waits for its review. Then it goes back to its Worker, or on to the person.

import { endJob, findJob, killJob, openJobs, startJob } from "../../agent/jobs.ts";
import { acceptSubmission, refuseSubmission } from "../../changes/submitting.ts";
import { addFindings, applyToChange } from "../../changes/writer.ts";
import { digestOf } from "../../core/digest.ts";
import { type Finding, isConfirmed, isOn } from "../../core/evidence.ts";
import type { JobId, RevisionId } from "../../core/ids.ts";
import type { FindingOf, Job, JobResult } from "../../core/jobs.ts";
import { canDeliver, type Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { getRevision } from "../../store/work.ts";
import { type JobOf, jobHandler } from "../../work/job-handlers.ts";
import { repoOfWork } from "../../work/repos.ts";
import { beginReview, covers, endReading, endReview } from "./review.ts";
import { pipelineOf, updatePipeline } from "./state.ts";
import { NO_RUNS, objectionTo } from "./verdict.ts";

export const REVIEW_JOBS = [
  jobHandler("present", { onResult: takePresented }),
  jobHandler("confirm", { onResult: takeConfirmed }),
];

/** For a Worker that is about to say `done`. */
export async function askForReview(tx: Tx, work: Work): Promise<void> {
  for (const job of await openDones(tx, work)) await killJob(tx, job, "a later `done` has taken its place", "never");
  if (await isReviewed(tx, work)) await startJob(tx, work, null, { kind: "present" });
}

export async function weighDone(tx: Tx, work: Work, job: JobId, revision: RevisionId): Promise<void> {
  await updatePipeline(tx, work, { passed: { job, revision } });
  await weigh(tx, work);
}

/** Does nothing until both the check and the review have ended. */
export async function weigh(tx: Tx, work: Work): Promise<void> {
  const { passed, review, told = { rounds: 0, evidence: false } } = await pipelineOf(tx, work);
  const job = passed && ((await findJob(tx, passed.job)) as JobOf<"submit"> | undefined);
  if (!passed || !job || job.state === "ended") return;
  const revision = await getRevision(tx, passed.revision);
  const { commit } = revision;
  const hasReview = revision.files.length > 0 && (await isReviewed(tx, work));
  if (hasReview) {
    if (!covers(review, job.id, digestOf(revision))) {
      const isComing = (await openJobs(tx, { work: work.id })).some(({ task }) => task.kind === "present");
      if (!isComing) await startJob(tx, work, null, { kind: "present", commit });
      return;
    }
    if (!review.findings) return;
    await addFindings(tx, work, commit, review.findings);
    revision.findings.push(...review.findings);
    // A go on this commit was given before that was known.
    if (review.findings.some(isConfirmed))
      for (const scope of ["commit", "merge"] as const) await applyToChange(tx, work, { type: "approval-lost", scope });
  }
  const objection = objectionTo(revision.findings, told, review?.isHeard ?? false);
  await updatePipeline(tx, work, {
    passed: undefined,
    told: objection?.told ?? told,
    review: hasReview && review ? { ...review, isHeard: true } : undefined,
  });
  await (objection ? refuseSubmission(tx, work, job, objection.text) : acceptSubmission(tx, work, job, revision));
}

async function takePresented(
  tx: Tx,
  work: Work,
  job: JobOf<"present">,
  { ok, text, finding }: JobResult<FindingOf<"present">>,
): Promise<void> {
  await endJob(tx, job, { ok, text });
  const { review, passed } = await pipelineOf(tx, work);
  const [done] = await openDones(tx, work);
  if (!done) return;
  const checked = passed?.job === done.id ? await getRevision(tx, passed.revision) : undefined;
  if (checked && job.task.commit === checked.commit) {
    // This is the last try, whatever its host has answered.
    const subject = { job: done.id, commit: checked.commit, digest: digestOf(checked) };
    const begun = await beginReview(tx, work, subject, finding);
    if (!finding) await endReading(tx, work, begun, { lack: "its host could not show the change" });
  } else if (!job.task.commit && finding?.diff && !covers(review, done.id, finding.digest))
    await beginReview(tx, work, { job: done.id, commit: finding.commit, digest: finding.digest }, finding);
  await weigh(tx, work);
}

async function takeConfirmed(
  tx: Tx,
  work: Work,
  job: JobOf<"confirm">,
  { ok, text, finding }: JobResult<FindingOf<"confirm">>,
): Promise<void> {
  await endJob(tx, job, { ok, text });
  const { review } = await pipelineOf(tx, work);
  if (review?.confirming !== job.id) return;
  const lack = finding ? review.lack : "its Reviewer's commands could not be run";
  await endReview(tx, work, { ...review, lack }, finding ?? NO_RUNS);
  await weigh(tx, work);
}

/** For a draft, which nobody reviews. */
export async function knownFaults(tx: Tx, work: Work): Promise<Finding[]> {
  return (await pipelineOf(tx, work)).review?.findings?.filter(isConfirmed) ?? [];
}

async function openDones(tx: Tx, { worker }: Work): Promise<Job[]> {
  return (await openJobs(tx, { agent: worker })).filter(
    ({ task }) => task.kind === "submit" && task.result !== undefined,
  );
}

async function isReviewed(tx: Tx, work: Work): Promise<boolean> {
  return canDeliver(work) && isOn("review", (await repoOfWork(tx, work)) ?? {});
}
