import { openJobs, startJob } from "../agent/jobs.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";
import { markReclaimed } from "../work/writer.ts";

/** A few at a time, since each starts a sandbox to save its changes. */
const AT_ONCE = 4;

/** Has the workspaces of work that has rested since before `cutoff` reclaimed, on one host or on all. */
export async function reclaimRested(tx: Tx, cutoff: Date, host?: string): Promise<void> {
  const rested = await selectWork(tx)
    .where("restingSince", "<", cutoff)
    .where("host", "in", tx.db.selectFrom("hosts").select("name").where("state", "=", "present"))
    .$if(host !== undefined, (query) => query.where("host", "=", host ?? ""))
    .orderBy("restingSince")
    .execute();
  let started = 0;
  for (const work of rested) {
    if ((await openJobs(tx, { work: work.id })).length > 0) continue;
    await markReclaimed(tx, work);
    await startJob(tx, work, null, { kind: "reclaim" });
    if (++started === AT_ONCE) return;
  }
}
