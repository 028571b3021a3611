// A go can be taken back until its commit is on its way.

import { killJob, openJobs } from "../agent/jobs.ts";
import type { Person } from "../core/authority.ts";
import { hasGo } from "../core/changes.ts";
import { Refusal } from "../core/errors.ts";
import { lines } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { labelOf } from "../core/work.ts";
import { record } from "../store/audit.ts";
import { IS_UNMERGED } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";
import { earlierDeliveryOf } from "../work/ending.ts";
import { openErrands } from "../work/errands.ts";
import { gather } from "../work/hooks.ts";
import { MOST_MENDS_AHEAD } from "./ahead.ts";
import { advanceChange } from "./delivery.ts";
import { refreshGo } from "./go-decision.ts";
import { giveUpMend } from "./mending.ts";
import { applyToChange, dropApprovals, setLanding } from "./writer.ts";

export async function takeGoBack(tx: Tx, work: Work, by: Person): Promise<string> {
  const rules = await gather(tx, (hooks) => hooks.onHeld?.(tx, work));
  if (!hasGo(work.change) && !work.change.approvals.merge && rules.length === 0)
    throw new Refusal("conflict", `${labelOf(work)} has no go to take back.`);
  const deliveries = (await openJobs(tx, { work: work.id })).filter(({ task }) => task.kind === "deliver");
  if (deliveries.some(({ state }) => state === "running"))
    throw new Refusal(
      "conflict",
      `${labelOf(work)} is being delivered this moment, so it is too late for that commit.`,
    );
  for (const job of deliveries) await killJob(tx, job, "its go was taken back", "never");
  await takeMergeBack(tx, work);
  await dropApprovals(tx, work);
  await record(tx, "override", { person: by.id, work: work.id }, "Its go was taken back.");
  await refreshGo(tx, work);
  await advanceChange(tx, work);
  return lines(
    `Nothing more of ${labelOf(work)} is delivered or merged without a new word from you.`,
    earlierDeliveryOf(work),
  );
}

/** Whoever takes it back needs no notice of that. Returns false if it had no `merge`. */
export async function takeMergeBack(tx: Tx, work: Work): Promise<boolean> {
  if (!work.change.approvals.merge || work.change.status.name === "merged") return false;
  if (await isLanding(tx, work))
    throw new Refusal(
      "conflict",
      `${labelOf(work)} is being merged right now. Say "revert ${work.number}" once it is merged.`,
    );
  await applyToChange(tx, work, { type: "approval-lost", scope: "merge" });
  await setLanding(tx, work, { merging: null });
  // Or it would wake the Worker afterwards.
  if (work.change.mend?.by === "code") await giveUpMend(tx, work, "Its merge was taken back.");
  return true;
}

/** Of somebody who is no longer a member: nothing lands on their word, and no Worker is woken in their name. */
export async function leaveChangesOf(tx: Tx, person: string): Promise<void> {
  for (const work of await selectWork(tx).where(IS_UNMERGED).execute()) {
    if (work.change.merging?.to.person.id === person && !(await isLanding(tx, work))) await takeMergeBack(tx, work);
    if (work.origin.person.id !== person || work.change.approvals.merge) continue;
    if (work.change.mend?.by === "code") await giveUpMend(tx, work, "Its requester has left.");
    await setLanding(tx, work, { mended: { times: MOST_MENDS_AHEAD, lastAt: Date.now() } });
  }
}

/** Its target is being moved. */
export async function isLanding(tx: Tx, work: Work): Promise<boolean> {
  // One that was told to be waiting is only being asked about again, and its cancellation follows that.
  if (!work.change.merging?.isWaitTold && (await openErrands(tx, work, "merge")).length > 0) return true;
  return (await openJobs(tx, { host: work.host })).some(
    ({ task, state }) =>
      state === "running" && task.kind === "advance" && task.passed?.some((each) => each.work === work.id),
  );
}
