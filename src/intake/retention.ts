// Keeps the disk from filling. What people said, and what was decided and delivered, is never touched.

import { sql } from "kysely";
import { dropPictures } from "../agent/pictures.ts";
import { dropOldCheckpoints, trimEntries, trimJobs, trimMail } from "../agent/retention.ts";
import { dropSuperseded } from "../changes/writer.ts";
import { dropOldSaves } from "../cluster/saves.ts";
import { markChanged } from "../context/indexing.ts";
import { DAY_MS } from "../core/durations.ts";
import type { Store, Tx } from "../store/store.ts";
import { readCursor, saveCursor } from "./common/cursors.ts";
import { dropOldRates } from "./rate.ts";

const STEPS = { jobs: trimJobs, entries: trimEntries, mail: trimMail, files: dropCopiesOfEmail };

/** A little at a time, each step going on from where it last was. */
export async function applyRetention(store: Store, days: number, now: Date): Promise<void> {
  const cutoff = new Date(now.getTime() - days * DAY_MS);
  for (const [name, step] of Object.entries(STEPS)) {
    const advance = async (tx: Tx): Promise<boolean> => {
      const reached = await step(tx, Number((await readCursor(tx, "retention", name)) ?? 0), cutoff);
      if (reached) await saveCursor(tx, "retention", name, String(reached));
      return reached !== undefined;
    };
    while (await store.transact("work", advance));
  }
  await store.transact("work", async (tx) => {
    await dropOldCheckpoints(tx, now);
    await dropPictures(tx, { before: cutoff });
    await dropOldRates(tx, now);
    await dropOldSaves(tx, cutoff);
    await dropSuperseded(tx, { endedBefore: cutoff });
  });
}

/** The files of a watched inbox, which that inbox still has. */
async function dropCopiesOfEmail(tx: Tx, after: number, cutoff: Date): Promise<number | undefined> {
  const rows = await tx.db
    .selectFrom("attachments")
    .leftJoin("events", "events.id", "attachments.event")
    .select([
      "attachments.seq",
      "attachments.id",
      sql<boolean>`address ->> 'channel' = 'inbox' and address ->> 'room' <> 'files'`.as("isCopy"),
    ])
    .where("attachments.seq", ">", after)
    .where("attachments.at", "<", cutoff)
    .orderBy("attachments.seq")
    .limit(100)
    .execute();
  const copies = rows.filter(({ isCopy }) => isCopy).map(({ id }) => id);
  if (copies.length > 0) await tx.db.deleteFrom("attachments").where("id", "in", copies).execute();
  await markChanged(tx, copies);
  return rows.at(-1)?.seq;
}
