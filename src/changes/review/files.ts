// A whole file of a revision. Only its host has that, so a job fetches it while the person waits.

import { setTimeout as sleep } from "node:timers/promises";
import { deleteJob, findJob, startJob } from "../../agent/jobs.ts";
import { Refusal } from "../../core/errors.ts";
import { labelOf, type Work } from "../../core/work.ts";
import type { Store } from "../../store/store.ts";
import { isHostAway } from "../../work/items.ts";

const POLL_MS = 50;
const POLLS = 400;

export async function fetchFile(store: Store, work: Work, commit: string, path: string): Promise<Buffer> {
  const id = await store.transact("work", async (tx) => {
    if (await isHostAway(tx, work.host))
      throw new Refusal("conflict", `${labelOf(work)} is on ${work.host}, which is not connected.`);
    return startJob(tx, work, null, { kind: "file-at", commit, path });
  });
  try {
    for (let poll = 0; poll < POLLS; poll++) {
      await sleep(POLL_MS);
      const job = await store.transact("work", (tx) => findJob(tx, id));
      if (job?.state !== "ended") continue;
      if (!job.ok) throw new Refusal("conflict", job.output);
      return Buffer.from(job.output, "base64");
    }
    throw new Refusal("unavailable", `${work.host} has not sent the file. Try again.`);
  } finally {
    await store.transact("work", (tx) => deleteJob(tx, id));
  }
}
