// Reverting a merged change. It is work like any other, but code makes its commit, and a Worker is woken only if that fails.

import { sql } from "kysely";
import { endJob, openJobs, startJob } from "../agent/jobs.ts";
import { passGates } from "../changes/gates.ts";
import { noteReverted } from "../changes/landing/routine-landings.ts";
import { objectionToMerge } from "../changes/mergers.ts";
import { takeSubmission } from "../changes/submitting.ts";
import { setLanding } from "../changes/writer.ts";
import { type Origin, OWNER } from "../core/authority.ts";
import { hasEnded } from "../core/changes.ts";
import { Refusal } from "../core/errors.ts";
import type { JobResult } from "../core/jobs.ts";
import { fenced, lines, paragraphs } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { isOpen, labelOf, mayControl, recipientOf, titleFrom } from "../core/work.ts";
import { findPerson } from "../notices/whereabouts.ts";
import type { Tx } from "../store/store.ts";
import { getWork, selectWork } from "../store/work.ts";
import { type JobOf, jobHandler } from "../work/job-handlers.ts";
import { TASK, type WorkKind } from "../work/kinds.ts";
import { steerWork } from "../work/steer.ts";
import { applyToWork } from "../work/writer.ts";
import { beginWork, createWork } from "./start.ts";

export const REVERT: WorkKind = {
  ...TASK,
  name: "revert",
  isBriefed: false,
  // With a result, its Worker is not woken.
  onBase: (tx, work) => applyToWork(tx, work, { type: "finished", result: work.brief }),

  async onPrepared(tx, work) {
    const isUndone = work.result === null || work.change.status.name !== "draft";
    if (isUndone || (await openJobs(tx, { work: work.id })).some(({ task }) => task.kind === "undo")) return;
    const reverted = await selectWork(tx)
      .where(sql<boolean>`work.id in (select work from changes where landed ->> 'revertedBy' = ${work.id})`)
      .executeTakeFirst();
    const { from, to } = reverted?.change.landed ?? {};
    if (from && to)
      await startJob(tx, work, null, {
        kind: "undo",
        from,
        to,
        message: paragraphs(work.title, `This reverts commit ${to}.`),
      });
    else
      await steerWork(tx, work, {
        text: "Code could not make the revert. Make it, and report `done`.",
        isInformation: true,
      });
  },
};

export const REVERTING_JOBS = [
  jobHandler("undo", { onResult: takeUndone }),
  jobHandler("blame", { onResult: takeBlame }),
];

/** Returns a line that says what was done. */
export async function revertOne(tx: Tx, work: Work, origin: Origin): Promise<string> {
  if (!mayControl(work, origin.person)) throw new Refusal("forbidden", "That work is someone else's.");
  const { landed, status } = work.change;
  if (status.name !== "merged")
    throw new Refusal("conflict", `${labelOf(work)} is not merged. Say "drop ${work.number}" if it never should be.`);
  if (!landed || landed.from === landed.to)
    throw new Refusal(
      "conflict",
      `Drover does not know which commits ${labelOf(work)} became. Ask for the revert in words.`,
    );
  const earlier = await standingRevertOf(tx, work);
  if (earlier) return `${labelOf(earlier)} does that already.`;
  return `${labelOf(await startRevert(tx, work, origin, `It undoes #${work.number}.`))} is being checked.`;
}

/** Its target has turned red. The offer goes to somebody who can merge it. */
export async function offerRevert(tx: Tx, work: Work, reason: string): Promise<void> {
  if (!work.change.landed || work.change.landed.revertedBy || work.kind === REVERT.name) return;
  const { origin } = work;
  const to = objectionToMerge(work, origin.person) ? await findPerson(tx, OWNER) : recipientOf(work);
  await startRevert(tx, work, { ...to, event: origin.event }, reason);
}

async function startRevert(tx: Tx, work: Work, origin: Origin, brief: string): Promise<Work> {
  const { repo, number, title, tainted, change } = work;
  const { target, landed } = change;
  const revert = await createWork(
    tx,
    { id: origin.event, origin, tainted: false },
    {
      title: titleFrom(tainted ? `Revert #${number}` : `Revert "${title}"`),
      brief,
      intent: "execute",
      repo,
      start:
        target?.branch && work.start.kind === "branch"
          ? { kind: "branch", name: target.branch, isTarget: true }
          : { kind: "default" },
      urgent: true,
      kind: REVERT,
    },
    { host: work.host },
  );
  if (landed) await setLanding(tx, work, { landed: { ...landed, revertedBy: revert.id } });
  await noteReverted(tx, work);
  await beginWork(
    tx,
    revert,
    "Code has begun the revert in your working tree. Undo what that change did, keep all that came after it, and report `done`.",
  );
  return revert;
}

async function standingRevertOf(tx: Tx, { change: { landed } }: Work): Promise<Work | undefined> {
  const revert = landed?.revertedBy && (await getWork(tx, landed.revertedBy));
  if (!revert) return undefined;
  const { change } = revert;
  return change.status.name === "merged" || (!hasEnded(change) && (isOpen(revert) || change.delivered))
    ? revert
    : undefined;
}

async function takeUndone(tx: Tx, work: Work, job: JobOf<"undo">, result: JobResult): Promise<void> {
  await endJob(tx, job, result);
  const { finding, text } = result;
  const passed = finding?.kind === "submitted" ? await passGates(tx, work, finding.ownFiles, true) : { refusal: text };
  if (finding?.kind === "submitted" && "gate" in passed) await takeSubmission(tx, work, finding, passed.gate, false);
  else if ("refusal" in passed) await steerWork(tx, work, { text: passed.refusal, isInformation: true });
}

async function takeBlame(tx: Tx, _: Work, job: JobOf<"blame">, result: JobResult): Promise<void> {
  await endJob(tx, job, result);
  tx.signal("landing");
  const found = result.finding?.kind === "blamed" ? result.finding : undefined;
  for (const { work: id } of job.task.landed) {
    const work = await getWork(tx, id);
    const { landed, fit } = work.change;
    // A search that has failed is not made again until the target moves.
    if (landed) await setLanding(tx, work, { landed: { ...landed, checkedTip: found?.tip ?? fit?.tip } });
    if (found?.culprit?.work !== id) continue;
    const lead = `The check fails on ${landed?.place}, and passes without #${work.number}. This undoes that change.`;
    await offerRevert(tx, work, lines(lead, !work.tainted && fenced(found.culprit.failure.slice(-400))));
  }
}
