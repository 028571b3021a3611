// Only so many work items run at once. The rest wait their turn, oldest first.
import { startJob } from "../agent/jobs.ts";
import type { Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { moveTo } from "./items.ts";

export async function admitQueued(tx: Tx, atOnce: number): Promise<void> {
  const { running } = await tx.db
    .selectFrom("work")
    .select(({ fn }) => fn.countAll().as("running"))
    .where("state", "=", "running")
    .executeTakeFirstOrThrow();
  const next = await tx.db
    .selectFrom("work")
    .selectAll()
    .where("state", "=", "queued")
    .where((eb) => eb.or([eb("repo", "is", null), eb("base", "is not", null)]))
    .orderBy("seq")
    .limit(Math.max(atOnce - Number(running), 0))
    .execute();
  for (const work of next) {
    await moveTo(tx, work, "running");
    if (work.prepared) await wakeAgents(tx, work);
    else await startJob(tx, work, null, { kind: "prepare" });
  }
}

/** Lets work that has ended or is waiting run again, when there is room. */
export async function requeue(tx: Tx, work: Work): Promise<void> {
  await moveTo(tx, work, "queued");
  if (work.repo && !work.base) await startJob(tx, work, null, { kind: "pin" });
}

/** A Worker that sleeps until a person answers still hears other news, such as a job's result. */
export async function rouse(tx: Tx, work: Work): Promise<void> {
  if (work.waitingOn === "question") await requeue(tx, work);
}

async function wakeAgents(tx: Tx, work: Pick<Work, "id">): Promise<void> {
  const agents = await tx.db.selectFrom("agents").select("id").where("work", "=", work.id).execute();
  for (const { id } of agents) tx.wake(id);
}
