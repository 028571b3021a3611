// The work of one message or one plan speaks with one voice.

import { isOpen, type Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { groupOf, isHostAway } from "./items.ts";
import { isLeftUnmended, Stacks } from "./stacks.ts";
import { setUntold } from "./writer.ts";

/** Returns whether its news is now left to the summary of its group. If not, the caller tells it. */
export async function leaveToSummary(tx: Tx, work: Work): Promise<boolean> {
  if (work.round || work.urgent || work.standing !== "requested") return false;
  const isDueForMore = !isOpen(work) && work.change.parents.length > 0 && (await isAnyMoving(tx, [work]));
  if (!work.plan && !work.untoldSince && !isDueForMore) {
    const others = (await groupOf(tx, work)).filter((other) => other !== work && !other.plan);
    if (others.length === 0) return false;
    if (!others.some(({ untoldSince }) => untoldSince) && !(await isAnyMoving(tx, others))) return false;
  }
  await setUntold(tx, work, true);
  return true;
}

/** Whether any of them will have news without anybody's help. */
export async function isAnyMoving(tx: Tx, items: Work[]): Promise<boolean> {
  if (items.some(({ state }) => state === "queued" || state === "running")) return true;
  const stacks = await Stacks.under(
    tx,
    items,
    items.flatMap(({ after }) => after),
  );
  const dueForCode = items.filter((work) => {
    const { waitingOn, state, change } = work;
    if (change.mend) return change.mend.by === "code";
    if (waitingOn === "work") return stacks.awaitedBy(work).length === 0;
    const isFinished = waitingOn === "go" || waitingOn === "stack" || state === "done";
    return isFinished && stacks.supportOf(work) === "changed" && !change.approvals.merge && !isLeftUnmended(work);
  });
  for (const host of new Set(dueForCode.map(({ host }) => host))) if (!(await isHostAway(tx, host))) return true;
  return false;
}

/** For something else than a go, or for a host, which may take as long. */
export function waitsForPerson({ waitingOn }: Work): boolean {
  return waitingOn !== null && !["go", "stack", "work", "tasks"].includes(waitingOn);
}
