// Only so many work items run at once. The rest wait their turn: urgent work first, then the oldest.

import type { Work } from "../core/work.ts";
import { REQUESTED } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { getWork, selectWork } from "../store/work.ts";
import { applyToWork } from "./writer.ts";

/** Work that nobody has asked for gets the places that are left, up to `spareShare` of all, and gives them back. */
export async function admitQueued(tx: Tx, atOnce: number, spareShare: number): Promise<void> {
  const isSpare = ({ standing }: Pick<Work, "standing">): boolean => standing !== "requested";
  const running = await tx.db
    .selectFrom("work")
    .select(["id", "standing"])
    .where("state", "=", "running")
    .orderBy("seq")
    .execute();
  const spare = running.filter(isSpare);
  const forRequests = atOnce - running.length + spare.length;
  const next = await selectWork(tx)
    .where("state", "=", "queued")
    .where((eb) => eb.or([eb("repo", "is", null), eb("base", "is not", null)]))
    .orderBy(REQUESTED, "desc")
    .orderBy("urgent", "desc")
    .orderBy("seq")
    .limit(Math.max(forRequests, 0))
    .execute();
  const requested = next.filter((work) => !isSpare(work));
  const forSpare = Math.max(Math.min(Math.ceil(atOnce * spareShare), forRequests - requested.length), 0);
  for (const { id } of spare.slice(forSpare))
    await applyToWork(tx, await getWork(tx, id), { type: "set-back", why: "requested work needed its place" });
  for (const work of [...requested, ...next.filter(isSpare).slice(0, Math.max(forSpare - spare.length, 0))])
    await applyToWork(tx, work, { type: "admitted" });
}

/** Lets work that has ended or is waiting run again, when there is room. */
export function requeue(tx: Tx, work: Work): Promise<void> {
  return applyToWork(tx, work, { type: "requeued" });
}

/** A Worker that sleeps until a person answers still hears other news, such as a job's result. */
export async function rouse(tx: Tx, work: Work): Promise<void> {
  if (work.waitingOn === "question") await requeue(tx, work);
}
