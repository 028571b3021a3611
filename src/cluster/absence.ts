// Hosts come and go, and their work waits for them in between.

import { openJobs } from "../agent/jobs.ts";
import { briefOncePinned } from "../changes/briefing.ts";
import { advanceDelivery } from "../changes/delivery.ts";
import { type HostRow, isConnected } from "../core/hosts.ts";
import type { Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { getWork, moveTo } from "../work/items.ts";
import { requeue, wakeAgents } from "../work/queue.ts";
import type { Bounds } from "./bounds.ts";
import { recoverJobs } from "./job-results.ts";
import { findHost, listHosts, updateHost } from "./roster.ts";

export type Arrival = Record<"name" | "node" | "link" | "life", string>;

export async function arrive(tx: Tx, { name, ...connection }: Arrival, { atOnce }: Bounds): Promise<void> {
  const before = await findHost(tx, name);
  const isNewLife = before?.life !== connection.life;
  if (isNewLife) await cutOffDevices(tx, name);
  await updateHost(tx, name, {
    ...connection,
    state: before?.state === "draining" && !isNewLife ? "draining" : "present",
  });
  if (isNewLife) await recoverJobs(tx, name);
  const running = await tx.db.selectFrom("work").select("id").where("state", "=", "running").execute();
  let room = atOnce - running.length;
  for (const work of await workOn(tx, name, ["waiting"])) {
    if (work.waitingOn !== "host") continue;
    // Its commands may still be running, so where there is room it goes on from just where it stood.
    await (work.prepared && room-- > 0 ? carryOn(tx, work) : takeUpAgain(tx, work));
  }
}

export async function leave(tx: Tx, host: HostRow): Promise<void> {
  if (!isConnected(host)) return;
  await updateHost(tx, host.name, { state: "away", node: null, link: null });
  if (host.kind === "node") await cutOffDevices(tx, host.name);
  for (const work of await workOn(tx, host.name, ["queued", "running"])) {
    await moveTo(tx, work, work.state);
    if (!work.base) await briefOncePinned(tx, await getWork(tx, work.group));
  }
}

export async function takeUpAgain(tx: Tx, work: Work): Promise<void> {
  await requeue(tx, work);
  if (work.result !== null && (await openJobs(tx, { work: work.id })).length === 0) await advanceDelivery(tx, work);
}

async function carryOn(tx: Tx, work: Work): Promise<void> {
  await moveTo(tx, work, "running");
  await wakeAgents(tx, work);
}

async function cutOffDevices(tx: Tx, node: string): Promise<void> {
  for (const host of await listHosts(tx)) if (host.kind === "device" && host.node === node) await leave(tx, host);
}

export function workOn({ db }: Tx, host: string, states: readonly Work["state"][]): Promise<Work[]> {
  return db
    .selectFrom("work")
    .selectAll()
    .where("host", "=", host)
    .where("state", "in", states)
    .orderBy("seq")
    .execute();
}
