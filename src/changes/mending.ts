// A change that no longer fits its target is merged with it: by code if that is enough, and else by its Worker.
// Its revision stands meanwhile, and stays if the mend comes to nothing.

import { posix } from "node:path";
import { sql } from "kysely";
import { killJob, openJobs, startJob } from "../agent/jobs.ts";
import { post } from "../agent/mailbox.ts";
import { revisionOf } from "../core/changes.ts";
import type { Finding } from "../core/jobs.ts";
import type { Mend, Setback } from "../core/landing.ts";
import { clip, clipMiddle, fenced, lines, paragraphs } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { isOpen, mayHearOf } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { getWork, selectWork } from "../store/work.ts";
import { endUntold, failWork } from "../work/ending.ts";
import { kindOf } from "../work/kinds.ts";
import { Stacks, stackingOn } from "../work/stacks.ts";
import { applyToWork, taint } from "../work/writer.ts";
import { cancelForgeMerge } from "./auto-merge.ts";
import { describeLibraryMend } from "./libraries.ts";
import { applyToChange, setLanding, updateMerging } from "./writer.ts";

const BRIEFS_SHOWN = 3;
const LATEST_SEARCHED = 50;

const HOW_TO_MEND =
  "Make both sides work, keep the other side's tests as they are, and report `done`, which concludes the merge. Do not abort it or rebase. " +
  "If the two cannot both be had, report `failed` and say why.";
const HOW_TO_CONTAIN =
  "Where it is right to, keep whole every line that either side added and add none: the person is then not asked again.";
const HOW_TO_FOLLOW =
  "Its names and interfaces now hold, whatever your brief says of them. Add no alias for the old ones.";

/** Without any of these, it goes on top of its parents as they are now, or of its target once they are merged. */
interface Rearrangement {
  alsoOn?: Work[];
  without?: Work[];
  withTip?: boolean;
  isRestack?: boolean;
}

export async function startMend(tx: Tx, work: Work, rearrangement: Rearrangement = {}): Promise<void> {
  const { alsoOn = [], without = [], withTip = false, isRestack = false } = rearrangement;
  const { mended, merging, approvals } = work.change;
  if (work.result === null) throw new Error(`${work.id} has no result to mend`);
  const kept = work.change.parents.filter((id) => !without.some((each) => each.id === id));
  const stacking = await stackingOn(tx, [...kept, ...alsoOn.map(({ id }) => id)]);
  const parents = stacking.parts.map((part) => part.work);
  for (const id of parents) if ((await getWork(tx, id)).tainted) await taint(tx, work);
  const isUnlinked = approvals.merge !== undefined && merging?.failsUnlinked;
  const mend: Mend = {
    isUnlinked,
    by: "code",
    onto: null,
    parents,
    isRestack,
    result: work.result,
    wasDone: !isOpen(work),
  };
  await setLanding(tx, work, { mend });
  await cancelForgeMerge(tx, work);
  if (approvals.merge) await updateMerging(tx, work, { needsMend: false, mends: (merging?.mends ?? 0) + 1 });
  else if (!isRestack) await setLanding(tx, work, { mended: { times: (mended?.times ?? 0) + 1, lastAt: Date.now() } });
  await startJob(tx, work, null, { kind: "update", stacking: { ...stacking, withTip: withTip || stacking.withTip } });
}

export async function handToWorker(
  tx: Tx,
  work: Work,
  { onto, files, failure }: Finding & { kind: "needs-worker" },
): Promise<void> {
  const { mend, target } = work.change;
  if (!mend) return;
  await setLanding(tx, work, { mend: { ...mend, by: "worker", onto } });
  const other =
    mend.parents.length > 0
      ? `the work that it builds on, which ${mend.isRestack ? "has changed" : "is merged before it"}`
      : `${target?.branch ?? "its target"}, which has moved on`;
  const text = paragraphs(
    (await describeLibraryMend(tx, work, failure !== undefined)) ??
      (failure
        ? `Your change is in conflict with ${other}: git merges the two, but together they fail the check.`
        : `Your change has a conflict with ${other}.`),
    `Code has started the merge in your working tree. ${HOW_TO_MEND} ${mend.isRestack ? HOW_TO_FOLLOW : HOW_TO_CONTAIN}`,
    failure && fenced(clipMiddle(failure, 8000)),
    ...(await describeOtherSide(tx, work, files, failure)),
  );
  await post(tx, { agent: work.worker, audience: work.origin.audience, kind: "trouble", text, urgency: "wake" });
  await applyToWork(tx, work, { type: "corrected", keepsRevision: true });
  await kindOf(tx, work).onMend?.(tx, work);
}

/** The work goes back to where it stood before the mend. `isMended` says that it has a new revision to deliver. */
export async function endMend(tx: Tx, work: Work, isMended: boolean): Promise<void> {
  const { mend } = work.change;
  if (!mend) return;
  await setLanding(tx, work, { mend: null });
  await kindOf(tx, work).afterMend?.(tx, work);
  if (mend.by === "code") {
    await killUpdates(tx, work, "its mend has ended");
    if (isMended && !isOpen(work)) return applyToWork(tx, work, { type: "resumed" });
    return applyToChange(tx, work, { type: "work-changed" });
  }
  const revision = revisionOf(work.change);
  await applyToWork(tx, work, { type: "reported", isChecked: true });
  if (!isMended && mend.wasDone && isOpen(work)) await endUntold(tx, work);
  await applyToWork(tx, work, { type: isOpen(work) ? "finished" : "reworded", result: mend.result });
  if (!isMended && revision) await startJob(tx, work, null, { kind: "reset", commit: revision.commit });
}

export async function killUpdates(tx: Tx, work: Work, why: string): Promise<void> {
  for (const job of await openJobs(tx, { work: work.id })) if (job.task.kind === "update") await killJob(tx, job, why);
}

/** Only somebody who is waiting for it to land hears why, unless it is no good without the mend. */
export async function giveUpMend(tx: Tx, work: Work, reason: string): Promise<void> {
  const { mend } = work.change;
  if (!mend) return;
  if (mend.isRestack && !isOpen(work)) await applyToWork(tx, work, { type: "resumed" });
  await failWork(tx, work, reason);
}

/** Work that is being mended does not end with a failure: it goes back to where it stood. Returns whether it does. */
export async function takeFailedMend(tx: Tx, work: Work, reason: string): Promise<boolean> {
  const { mend, mended } = work.change;
  const commit = revisionOf(work.change)?.commit;
  if (!mend || !commit) return false;
  await setLanding(tx, work, { mended: { times: 0, lastAt: Date.now(), ...mended, gaveUpOn: commit } });
  await withdrawMerge(tx, work, { why: "unmended", text: clip(reason, 1000) });
  if (mend.isRestack) await setLanding(tx, work, { fit: { commit, tip: commit, verdict: "fails", files: [] } });
  else await endMend(tx, work, false);
  return !mend.isRestack;
}

export async function withdrawMerge(tx: Tx, work: Work, setback: Setback): Promise<void> {
  if (!work.change.approvals.merge) return;
  await updateMerging(tx, work, { setback });
  await applyToChange(tx, work, { type: "approval-lost", scope: "merge" });
}

/** The tasks behind what it collides with, as far as its Worker may read them. With no `files`, the likeliest ones. */
async function describeOtherSide(tx: Tx, work: Work, files: string[], failure = ""): Promise<string[]> {
  const parents = work.change.mend?.parents ?? [];
  const stacks = await Stacks.under(tx, [], parents);
  const below = [...parents, ...stacks.below(stacks.get(parents)).map(({ id }) => id)];
  const mergedSince = sql<boolean>`work.id in (select work from changes where (landed ->> 'at')::bigint
    > (select extract(epoch from at) * 1000 from work where id = ${work.id}))`;
  const others = await selectWork(tx)
    .where(({ or, eb }) => or([mergedSince, ...below.map((id) => eb("id", "=", id))]))
    .where(sql`repo ->> 'path'`, "=", work.repo?.path)
    .orderBy("seq", "desc")
    .limit(LATEST_SEARCHED)
    .execute();
  const isNamed = ({ change }: Work): boolean => change.touched.some((file) => failure.includes(posix.basename(file)));
  const landedAt = ({ change }: Work): number => change.landed?.at ?? Infinity;
  const colliding = others
    .filter(({ change }) => files.length === 0 || change.touched.some((file) => files.includes(file)))
    .filter((other) => mayHearOf(work, other))
    .toSorted((a, b) => Number(isNamed(b)) - Number(isNamed(a)) || landedAt(b) - landedAt(a))
    .slice(0, files.length > 0 ? undefined : BRIEFS_SHOWN);
  return colliding.map(({ id, number, title, brief }, index) =>
    index < BRIEFS_SHOWN
      ? lines(`On the other side is #${number}, ${title}. Its brief, for your information:`, fenced(clip(brief, 3000)))
      : `So is #${number}, ${title}. To read its brief, recall ${id}.`,
  );
}
