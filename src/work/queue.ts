// Only so many work items run at once. The rest wait their turn: urgent work first, then the oldest.

import type { Work } from "../core/work.ts";
import { REQUESTED } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { getWork, selectWork } from "../store/work.ts";
import { type Capacity, STEP } from "./capacity.ts";
import { applyToWork } from "./writer.ts";

/**
 * Work that nobody has asked for gets the places that are left, up to `spareShare` of the usual ones, and gives them back.
 * Returns when to try again, if work still waits and the limit may rise.
 */
export async function admitQueued(tx: Tx, capacity: Capacity, spareShare: number): Promise<Date | undefined> {
  const isSpare = ({ standing }: Pick<Work, "standing">): boolean => standing !== "requested";
  const running = await tx.db
    .selectFrom("work")
    .select(["id", "standing"])
    .where("state", "=", "running")
    .orderBy("seq")
    .execute();
  const spare = running.filter(isSpare);
  const atOnce = capacity.limitWith(running.length);
  const forRequests = Math.max(atOnce - running.length + spare.length, 0);
  const queued = await selectWork(tx)
    .where("state", "=", "queued")
    .where((eb) => eb.or([eb("repo", "is", null), eb("base", "is not", null)]))
    .orderBy(REQUESTED, "desc")
    .orderBy("urgent", "desc")
    .orderBy("seq")
    .limit(forRequests + 1)
    .execute();
  const next = queued.slice(0, forRequests);
  const requested = next.filter((work) => !isSpare(work));
  const forSpare = Math.min(Math.ceil(capacity.usual * spareShare), forRequests - requested.length);
  for (const { id } of spare.slice(forSpare))
    await applyToWork(tx, await getWork(tx, id), { type: "set-back", why: "requested work needed its place" });
  const admitted = [...requested, ...next.filter(isSpare).slice(0, Math.max(forSpare - spare.length, 0))];
  for (const work of admitted) await applyToWork(tx, work, { type: "admitted" });
  const isHeldByLimit = queued.length > admitted.length && requested.length + forSpare >= forRequests;
  return isHeldByLimit && capacity.mayRise ? new Date(Date.now() + STEP.ms) : undefined;
}

/** Lets work that has ended or is waiting run again, when there is room. */
export function requeue(tx: Tx, work: Work): Promise<void> {
  return applyToWork(tx, work, { type: "requeued" });
}

/** A Worker that sleeps until a person answers still hears other news, such as a job's result. */
export async function rouse(tx: Tx, work: Work): Promise<void> {
  if (work.waitingOn === "question") await requeue(tx, work);
}
