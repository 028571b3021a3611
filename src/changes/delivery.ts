// What each effect of a change's transition does, and how a change follows its work.

import { openJobs, startJob } from "../agent/jobs.ts";
import type { Delivered, Revision } from "../core/changes.ts";
import { lines } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { withdrawAt } from "../decisions/decisions.ts";
import type { Tx } from "../store/store.ts";
import { currentRevision, getWork, selectWork } from "../store/work.ts";
import { endUntold, endWork } from "../work/ending.ts";
import { followAgain } from "../work/followers.ts";
import { kindOf } from "../work/kinds.ts";
import { supportOf } from "../work/stacks.ts";
import type { WorkNews } from "../work/transition.ts";
import { allUnread } from "../work/unread.ts";
import { applyToWork, setUntold } from "../work/writer.ts";
import { cancelForgeMerge } from "./auto-merge.ts";
import { describeDownloads } from "./downloads.ts";
import { describeCautions, describeResult } from "./facts.ts";
import { askAtGate } from "./gates.ts";
import { askForGoOnCommit, refreshGo } from "./go-decision.ts";
import { endMend, startMend, withdrawMerge } from "./mending.ts";
import { publish } from "./publishing.ts";
import { describeStack } from "./stacks.ts";
import type { ChangeEffect } from "./transition.ts";
import { applyToChange, setLanding, updateMerging } from "./writer.ts";

export async function carryOutForChange(tx: Tx, work: Work, effect: ChangeEffect): Promise<void> {
  switch (effect.type) {
    case "resume-work":
      return applyToWork(tx, work, { type: "cleared" });
    case "await-go":
      return applyToWork(tx, work, { type: "blocked", on: "go" });
    case "await-stack":
      // A go on a commit of its own is asked for again once it may go on.
      if (work.waitingOn === "go") await withdrawAt(tx, work.id, "outdated");
      // It was still at work when its person heard that it cannot go on, and only now can it be resumed.
      if (!work.waitingOn && work.standing === "requested" && (await supportOf(tx, work)) === "stranded")
        await setUntold(tx, work, true);
      return applyToWork(tx, work, { type: "blocked", on: "stack" });
    case "refresh-go":
      return refreshGo(tx, work);
    case "ask-go-on-commit":
      return askForGoOnCommit(tx, work, await requireRevision(tx, work), effect.reason);
    case "ask-at-gate":
      return askAtGate(tx, work, await requireRevision(tx, work));
    case "deliver":
      if (await cancelForgeMerge(tx, work)) return;
      if (!(await openJobs(tx, { work: work.id })).some(({ task }) => task.kind === "deliver"))
        await startJob(tx, work, null, {
          kind: "deliver",
          commit: effect.commit,
          under: await deliveredUnder(tx, work),
        });
      return;
    case "mend":
      return startMend(tx, work);
    case "merge-lost":
      await cancelForgeMerge(tx, work);
      return work.change.merging?.setback ? undefined : updateMerging(tx, work, { setback: { why: effect.why } });
    case "conclude":
      return conclude(tx, work);
  }
}

export async function followWork(tx: Tx, work: Work, news: WorkNews): Promise<void> {
  switch (news) {
    case "corrected": {
      // A merge that is under way in its clone stays there, and becomes part of the next revision.
      const { mend } = work.change;
      const parents = [...new Set([...work.change.parents, ...(mend?.onto ? mend.parents : [])])];
      if (mend) await setLanding(tx, work, { mend: null, parents });
      return applyToChange(tx, work, { type: "outdated" });
    }
    case "answered":
      return refreshGo(tx, work);
    case "resumed":
      // One that did not fit the changes under it gets another try.
      if (work.change.parents.length + work.change.libraries.length > 0 && work.change.mended?.gaveUpOn)
        await setLanding(tx, work, { mended: { ...work.change.mended, gaveUpOn: undefined } });
      await refreshGo(tx, work);
      return advanceChange(tx, work);
    case "ready":
      return advanceChange(tx, work);
    case "ended":
    case "stopped":
      if (work.state !== "done") await withdrawMerge(tx, work, { why: "ended" });
      if (work.change.mend) await endMend(tx, work, false);
      if (!work.base && work.change.parents.length > 0) await followAgain(tx, work);
      return applyToChange(tx, work, { type: "work-ended" });
  }
}

/** It lands where its parents do, and after them and its libraries. */
export async function stackOn(tx: Tx, work: Work, earlier: Work[]): Promise<void> {
  const parents = earlier.filter(({ repo }) => repo?.path === work.repo?.path);
  const target = work.change.target && parents[0] ? parents[0].change.target : work.change.target;
  const libraries = earlier.filter((each) => work.repo && each.change.target && !parents.includes(each));
  await setLanding(tx, work, {
    target,
    parents: parents.map(({ id }) => id),
    libraries: libraries.map(({ id }) => id),
  });
}

/** For repairs, where an event may have been missed. It is safe at any time. */
export function advanceChange(tx: Tx, work: Work): Promise<void> {
  return applyToChange(tx, work, { type: "work-changed" });
}

/** Ends each hold that has nothing left to wait for. */
export async function releaseDeliveries(tx: Tx): Promise<void> {
  const isHeld = tx.db.selectFrom("changes").select("work").where("holds", "is not", null);
  const held = await selectWork(tx).where("id", "in", isHeld).orderBy("seq").execute();
  const unread = held.length > 0 ? await allUnread(tx) : [];
  for (const work of held.filter(({ change }) => !change.holds?.some((id) => unread.includes(id))))
    await applyToChange(tx, work, { type: "released" });
}

async function deliveredUnder(tx: Tx, work: Work): Promise<Pick<Delivered, "commit" | "head">[] | undefined> {
  const under: Pick<Delivered, "commit" | "head">[] = [];
  for (const id of work.change.parents) {
    const { delivered } = (await getWork(tx, id)).change;
    if (delivered) under.push({ commit: delivered.commit, head: delivered.head });
  }
  return under.length > 0 ? under : undefined;
}

async function conclude(tx: Tx, work: Work): Promise<void> {
  const { result } = work;
  if ((await publish(tx, work)) || result === null) return;
  const revision = await requireRevision(tx, work);
  const { merging } = work.change;
  const isToldWithMerge = merging !== null && (merging.setback?.why ?? "resolved") === "resolved";
  if (isToldWithMerge || revision.resolution?.wasDone) return endUntold(tx, work);
  const reviews = await kindOf(tx, work).describeReviews?.(tx, work);
  // Reviewed work got its go before there was a diff.
  const cautions = reviews !== undefined && describeCautions(work.change, revision.diff);
  const facts =
    lines(
      await describeDownloads(tx, work),
      describeResult(work, revision),
      await describeStack(tx, work),
      reviews,
      cautions,
    ) || null;
  await endWork(tx, work, { kind: work.intent === "think" ? "answer" : "done", text: result, facts });
}

async function requireRevision(tx: Tx, work: Work): Promise<Revision> {
  const revision = await currentRevision(tx, work);
  if (!revision) throw new Error(`${work.id} has no revision`);
  return revision;
}
