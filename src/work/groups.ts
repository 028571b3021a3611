// The work of one message or one plan speaks with one voice.

import type { Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { groupOf } from "./items.ts";
import { Stacks } from "./stacks.ts";
import { setUntold } from "./writer.ts";

/** Returns whether its news is now left to the summary of its group. If not, the caller tells it. */
export async function leaveToSummary(tx: Tx, work: Work): Promise<boolean> {
  if (work.round || work.urgent || work.standing !== "requested") return false;
  if (!work.plan && !work.untoldSince) {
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
  return items.some((work) => {
    const { waitingOn, state, change, after } = work;
    if (change.mend) return change.mend.by === "code";
    if (waitingOn === "work") return stacks.get(after).every((earlier) => stacks.isSettled(earlier));
    const isFinished = waitingOn === "go" || waitingOn === "stack" || state === "done";
    return isFinished && stacks.supportOf(work) === "changed" && !change.approvals.merge;
  });
}

/** For something else than a go, or for a host, which may take as long. */
export function waitsForPerson({ waitingOn }: Work): boolean {
  return waitingOn !== null && !["go", "stack", "work", "tasks"].includes(waitingOn);
}
