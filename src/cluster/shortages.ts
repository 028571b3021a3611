// What the server does when a host runs short of disk, memory or processes.

import { OWNER } from "../core/authority.ts";
import type { Resource } from "../core/hosts.ts";
import { isOpen } from "../core/work.ts";
import type { News } from "../hosts/host.ts";
import { postNotice, wasToldLately } from "../notices/notices.ts";
import { findPerson } from "../notices/whereabouts.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";
import { tellWorker } from "../work/telling.ts";
import { reclaimRested } from "./resting.ts";

const REPEAT_AFTER_MS = 3600_000;

const CAUSES: Record<Resource, string> = {
  disk: "was filling the disk. Make more room there if the work needs it",
  memory: "took more memory than sandboxes may have. On a node, `sandbox.memoryMegabytes` sets that",
  processes: "started too many processes. On a node, `sandbox.processes` sets the limit",
};

export async function takeOveruse(tx: Tx, host: string, news: News & { kind: "overuse" }): Promise<void> {
  const work = await selectWork(tx)
    .where("id", "=", news.work ?? "wrk_")
    .where("host", "=", host)
    .executeTakeFirst();
  if (work && isOpen(work) && news.untold) await tellWorker(tx, work, news.untold, "ride");
  if (news.resource === "disk") await reclaimRested(tx, new Date(), host);
  // The work may be private, so it goes by its number alone.
  const what = work ? `a command of work ${work.number}` : "a setup or a check";
  await tellOwner(tx, `On ${host}, Drover stopped ${what}, which ${CAUSES[news.resource]}.`);
}

export async function makeRoom(tx: Tx, host: string, isStuck: boolean): Promise<void> {
  await reclaimRested(tx, new Date(), host);
  if (isStuck)
    await tellOwner(
      tx,
      `Work is waiting for room on the disk of ${host}. It goes on by itself once you have made some.`,
    );
}

async function tellOwner(tx: Tx, lead: string): Promise<void> {
  if (await wasToldLately(tx, lead, REPEAT_AFTER_MS)) return;
  await postNotice(tx, { kind: "blocked", to: await findPerson(tx, OWNER), topic: lead, lead });
}
