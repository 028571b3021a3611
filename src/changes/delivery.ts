// One yes per task: code delivers a commit once it has both a go and passed checks, in either order.

import { openJobs, startJob } from "../agent/jobs.ts";
import { isSpeculative } from "../core/guesses.ts";
import { isUnfinished } from "../core/pipelines.ts";
import { lines } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { isOpen } from "../core/work.ts";
import { askToRatify } from "../features/governance/ratification.ts";
import { takeUp } from "../features/guesses/marks.ts";
import { describeReviews } from "../features/pipelines/reviews.ts";
import type { Tx } from "../store/store.ts";
import { endWork } from "../work/ending.ts";
import { getWork, groupOf, moveTo, updateWork } from "../work/items.ts";
import type { Clearance } from "./clearance.ts";
import { clearance, isUndelivered } from "./clearance.ts";
import { listDownloads } from "./downloads.ts";
import { describeCautions, describeResult } from "./facts.ts";
import type { Checked } from "./go-decision.ts";
import { askForGoOnCommit, refreshGo } from "./go-decision.ts";
import { endHolds, holdBehind, isHeld } from "./holds.ts";
import { publish } from "./publishing.ts";

/** Without a commit, it is the go of the whole request. */
export async function giveGo(tx: Tx, work: Work, commit: string | undefined): Promise<void> {
  const covered = commit ? [work] : await groupOf(tx, work);
  for (const each of covered) {
    await takeUp(tx, each);
    await updateWork(tx, each, {
      go: true,
      approvedCommit: commit ?? each.approvedCommit,
      audience: audienceAfterGo(each),
    });
  }
  for (const each of covered) await advanceDelivery(tx, each);
}

export function audienceAfterGo({ audience }: Pick<Work, "audience">): Work["audience"] {
  return audience === "public" ? "public" : "team";
}

/** Takes the next step that the work's state allows. Safe to call at any time. */
export function advanceDelivery(tx: Tx, work: Work): Promise<void> {
  return takeNextStep(tx, work, "hold");
}

/** Work that was held goes on. Messages that have come since do not hold it again, or a busy person would get nothing. */
export async function releaseDeliveries(tx: Tx): Promise<void> {
  for (const { id } of await endHolds(tx)) await takeNextStep(tx, await getWork(tx, id), "overtake");
}

async function takeNextStep(tx: Tx, work: Work, onMessages: "hold" | "overtake"): Promise<void> {
  const { submission, result } = work;
  if (!submission || !isOpen(work) || work.waitingOn === "pause" || isSpeculative(work) || isUnfinished(work)) return;
  if (!isUndelivered(work, submission)) {
    if ((await publish(tx, work)) || result === null) return;
    // With a pipeline, the go came before the diff.
    const isUnseen = work.pipeline !== null;
    const downloads = (await listDownloads(tx, work.id)).map(({ path }) => path);
    const facts =
      lines(
        describeResult(work, submission, downloads),
        describeReviews(work),
        isUnseen && describeCautions(work, submission.diff),
      ) || null;
    return endWork(tx, work, { kind: work.intent === "think" ? "answer" : "done", text: result, facts });
  }
  const verdict = clearance(work, submission);
  if (verdict.verdict === "deliver" && work.waitingOn === "go") await moveTo(tx, work, "running");
  if (onMessages === "hold" && work.waitingOn !== "go") await holdBehind(tx, work, work.origin.person);
  if (isHeld(work)) return;
  if (verdict.verdict !== "deliver") return awaitGo(tx, { ...work, submission }, verdict);
  const isUnderWay = (await openJobs(tx, { work: work.id })).some((job) => job.task.kind === "deliver");
  if (!isUnderWay) await startJob(tx, work, null, { kind: "deliver", commit: submission.commit });
}

async function awaitGo(tx: Tx, work: Checked, verdict: Clearance): Promise<void> {
  const beginsToWait = work.result !== null && work.waitingOn !== "go";
  if (beginsToWait) await moveTo(tx, work, "waiting", "go");
  await refreshGo(tx, work);
  if (beginsToWait && verdict.verdict === "needs-go-on-commit") await askForGoOnCommit(tx, work, verdict.reason);
  if (beginsToWait && verdict.verdict === "needs-ratifying") await askToRatify(tx, work, verdict.guarded);
}
