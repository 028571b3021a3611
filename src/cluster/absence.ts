// Hosts come and go, and their work waits for them in between.

import { briefOncePinned } from "../changes/briefing.ts";
import { type HostRow, isConnected } from "../core/hosts.ts";
import type { Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";
import { applyToWork } from "../work/writer.ts";
import type { Bounds } from "./bounds.ts";
import { recoverJobs } from "./job-results.ts";
import { findHost, listHosts, updateHost } from "./roster.ts";

export type Arrival = Record<"name" | "node" | "link" | "life", string>;

export async function arrive(tx: Tx, { name, ...connection }: Arrival, { capacity }: Bounds): Promise<void> {
  const before = await findHost(tx, name);
  const isNewLife = before?.life !== connection.life;
  if (isNewLife) await cutOffDevices(tx, name);
  await updateHost(tx, name, {
    ...connection,
    state: before?.state === "draining" && !isNewLife ? "draining" : "present",
  });
  if (isNewLife) await recoverJobs(tx, name);
  const running = await tx.db.selectFrom("work").select("id").where("state", "=", "running").execute();
  let room = capacity.limitWith(running.length) - running.length;
  for (const work of await workOn(tx, name, ["waiting"])) {
    if (work.waitingOn !== "host") continue;
    await applyToWork(tx, work, { type: "host-returned", hasRoom: room > 0 });
    if (work.state === "running") room--;
  }
}

export async function leave(tx: Tx, host: HostRow): Promise<void> {
  if (!isConnected(host)) return;
  await updateHost(tx, host.name, { state: "away", node: null, link: null });
  if (host.kind === "node") await cutOffDevices(tx, host.name);
  for (const work of await workOn(tx, host.name, ["queued", "running"])) {
    await applyToWork(tx, work, { type: "host-left" });
    if (!work.base) await briefOncePinned(tx, work);
  }
}

async function cutOffDevices(tx: Tx, node: string): Promise<void> {
  for (const host of await listHosts(tx)) if (host.kind === "device" && host.node === node) await leave(tx, host);
}

export function workOn({ db }: Tx, host: string, states: readonly Work["state"][]): Promise<Work[]> {
  return selectWork({ db }).where("host", "=", host).where("state", "in", states).orderBy("seq").execute();
}
