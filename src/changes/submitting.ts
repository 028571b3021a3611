// What a checked commit means for its work.

import { getAgent } from "../agent/agents.ts";
import { dismissBelow, endJob, openJobs, takeFromHost } from "../agent/jobs.ts";
import { describeChecks, describeFindings } from "../core/change-wording.ts";
import type { Revision, Submission } from "../core/changes.ts";
import { isOfReview } from "../core/evidence.ts";
import type { Finding, JobResult } from "../core/jobs.ts";
import type { Mend } from "../core/landing.ts";
import { shortCommit } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { openOfKind, unask, withdrawAt } from "../decisions/decisions.ts";
import type { Tx } from "../store/store.ts";
import { currentRevision } from "../store/work.ts";
import { failWork } from "../work/ending.ts";
import type { JobOf } from "../work/job-handlers.ts";
import { kindOf } from "../work/kinds.ts";
import { applyToWork, setUntold } from "../work/writer.ts";
import { hasDoubt, needsOwnGo } from "./clearance.ts";
import { replaceDownloads } from "./downloads.ts";
import { passGates } from "./gates.ts";
import { delivery } from "./go.ts";
import { endMend, giveUpMend, handToWorker } from "./mending.ts";
import { tellOfMissingPrograms } from "./repo-faults.ts";
import { settleClash } from "./restacking.ts";
import { noteChanged } from "./touched.ts";
import { addRevision, applyToChange, setFooting, setLanding } from "./writer.ts";

const UNREVIEWED_MEND = {
  kind: "unreviewed",
  text: "It has had no review since it was adapted to its target.",
} as const;

type Submitted = Finding & { kind: "submitted" };

export async function finishSubmit(
  tx: Tx,
  work: Work,
  job: JobOf<"submit">,
  { text, finding }: JobResult,
): Promise<void> {
  if (finding?.kind === "repository-gone") {
    await endJob(tx, job, { ok: false, text: finding.reason }, "never");
    return failWork(tx, work, `It could not be delivered, since its repository cannot be read. ${finding.reason}`);
  }
  if (finding?.kind !== "submitted") return refuseSubmission(tx, work, job, text);
  const isDone = (await resultOf(tx, work, job)) !== undefined;
  const passed = await passGates(tx, work, finding.ownFiles, isDone);
  if ("refusal" in passed) return refuseSubmission(tx, work, job, passed.refusal);
  if (work.change.mend) {
    await answer(tx, job, { ok: true, text: describeSubmission(finding.submission, isDone) });
    return isDone ? takeMended(tx, work, finding, passed.gate) : undefined;
  }
  const revision = await storeSubmission(tx, work, finding, passed.gate);
  const { weighDone } = kindOf(tx, work);
  if (!isDone || !weighDone) return acceptSubmission(tx, work, job, revision);
  await takeFromHost(tx, job);
  await weighDone(tx, work, job.id, revision.id);
}

export async function acceptSubmission(tx: Tx, work: Work, job: JobOf<"submit">, revision: Revision): Promise<void> {
  const result = await resultOf(tx, work, job);
  const [isFinal, { id, commit }] = [result !== undefined, revision];
  await answer(tx, job, { ok: true, text: describeSubmission(revision, isFinal) });
  await applyToChange(tx, work, { type: "checked", revision: { id, commit }, isFinal });
  if (result === undefined) return;
  await applyToWork(tx, work, { type: "reported", isChecked: true });
  const { onDone } = kindOf(tx, work);
  await (onDone ? onDone(tx, work, result) : applyToWork(tx, work, { type: "finished", result }));
}

export async function refuseSubmission(tx: Tx, work: Work, job: JobOf<"submit">, reason: string): Promise<void> {
  if (!work.change.mend) await applyToChange(tx, work, { type: "outdated" });
  const refusal =
    job.task.result === undefined ? "Nothing will be delivered yet." : "`done` is refused, and the work goes on.";
  await answer(tx, job, { ok: false, text: `${refusal} ${reason}` });
}

/** A `done` that other mail overtook was said without that news, so the Worker must say it again. */
async function resultOf(tx: Tx, { worker }: Work, { id, task }: JobOf<"submit">): Promise<string | undefined> {
  return task.result !== undefined && (await getAgent(tx, worker)).awaiting === id ? task.result : undefined;
}

async function answer(tx: Tx, job: JobOf<"submit">, result: JobResult): Promise<void> {
  // A later check will tell the Worker all that this one could.
  const latest = (await openJobs(tx, { work: job.work })).findLast(({ task }) => task.kind === "submit");
  await endJob(tx, job, result, latest?.id === job.id ? "wake" : "never");
  await dismissBelow(tx, job, "the check has ended");
}

export async function finishUpdate(tx: Tx, work: Work, job: JobOf<"update">, result: JobResult): Promise<void> {
  await endJob(tx, job, result);
  const { finding } = result;
  if (!work.change.mend) return;
  if (finding?.kind === "needs-worker") return handToWorker(tx, work, finding);
  if (finding?.kind === "clash") {
    const problem = await settleClash(tx, job.task.stacking, finding);
    return problem ? giveUpMend(tx, work, problem) : endMend(tx, work, false);
  }
  if (finding?.kind !== "submitted") return giveUpMend(tx, work, result.text);
  const passed = await passGates(tx, work, finding.ownFiles, true);
  if ("refusal" in passed) return giveUpMend(tx, work, passed.refusal);
  // Only the target's own lines are new, so what was found before still holds. Pictures are taken again.
  const findings = (await currentRevision(tx, work))?.findings.filter(({ kind }) => kind !== "seen") ?? [];
  await takeMended(tx, work, { ...finding, submission: { ...finding.submission, findings } }, passed.gate);
}

async function takeMended(tx: Tx, work: Work, finding: Submitted, gate: Revision["gate"]): Promise<void> {
  const { resolution: step, submission, base, fit } = finding;
  const [{ mend }, before] = [work.change, await currentRevision(tx, work)];
  if (!mend || !step || step.from !== before?.commit)
    return giveUpMend(tx, work, "Its host did not say what the merge has changed.");
  if (base) await setFooting(tx, work, base);
  await noteChanged(tx, work, submission.files);
  const resolution = { steps: [...(before.resolution?.steps ?? []), step], wasDone: mend.wasDone };
  // Nobody reviews a mend, so the review stands only for one that is contained. Its objections stand anyway.
  const review = before.findings
    .filter(isOfReview)
    .map((each) => (each.kind === "reviewed" && !step.isContained ? UNREVIEWED_MEND : each));
  const findings = [...submission.findings.filter((each) => !isOfReview(each)), ...review];
  const revision = await addRevision(tx, work, { ...submission, findings }, { gate, resolution });
  const isSame = revision.commit === before.commit && (hasDoubt(before) || !hasDoubt(revision));
  const isContained = isSame || (step.isContained && !needsOwnGo(revision, work.tainted));
  await setLanding(tx, work, { fit: fit ?? null, links: finding.links ?? [] });
  // It passes with what is released of them, so a follow-up needs no link either.
  if (mend.isUnlinked) await setLanding(tx, work, { libraries: [] });
  const { id, commit } = revision;
  await applyToChange(tx, work, {
    type: "checked",
    revision: { id, commit },
    isFinal: true,
    mended: isContained ? "contained" : "beyond",
  });
  if (!isContained && !work.change.merging) await offerAfresh(tx, work, revision, mend);
  await endMend(tx, work, true);
}

/** What its person has seen of it no longer holds. */
async function offerAfresh(tx: Tx, work: Work, revision: Revision, { isRestack }: Mend): Promise<void> {
  if (needsOwnGo(revision, work.tainted)) {
    await withdrawAt(tx, work.id, "outdated");
    await applyToWork(tx, work, { type: "cleared" });
  }
  // Nothing else would tell of it, even if it is alone in its group.
  if (isRestack && work.change.delivered) await setUntold(tx, work, work.standing === "requested");
  else if (isRestack) for (const offer of await openOfKind(tx, delivery, work.id)) await unask(tx, offer);
}

export async function takeSubmission(
  tx: Tx,
  work: Work,
  finding: Submitted,
  gate: Revision["gate"],
  isFinal: boolean,
): Promise<void> {
  const { id, commit } = await storeSubmission(tx, work, finding, gate);
  await applyToChange(tx, work, { type: "checked", revision: { id, commit }, isFinal });
}

/** The revision is not its change's yet. */
async function storeSubmission(tx: Tx, work: Work, finding: Submitted, gate: Revision["gate"]): Promise<Revision> {
  const { submission } = finding;
  if (finding.base) await setFooting(tx, work, finding.base);
  await tellOfMissingPrograms(tx, work, submission.checks);
  await replaceDownloads(tx, work.id, finding.downloads);
  await noteChanged(tx, work, submission.files);
  await setLanding(tx, work, { fit: finding.fit ?? null, links: finding.links ?? [], mended: null });
  return addRevision(tx, work, submission, { gate, resolution: null });
}

function describeSubmission({ commit, checks, findings }: Submission, isDone: boolean): string {
  const checked = [
    commit && `Commit ${shortCommit(commit)} is ready.`,
    describeChecks(checks),
    describeFindings(findings.filter((each) => !isOfReview(each))),
  ]
    .filter(Boolean)
    .join(" ");
  return isDone ? `Accepted. ${checked}` : `${checked} Report \`done\` when nothing is left to do.`;
}
