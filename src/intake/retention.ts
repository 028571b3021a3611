// Keeps the disk from filling. What people said, and what was decided and delivered, is never touched.

import { sql } from "kysely";
import { dropOldPicture } from "../agent/pictures.ts";
import { dropCheckpoint, oldCheckpoints, trimEntries, trimJobs, trimMail } from "../agent/retention.ts";
import { dropSuperseded, isSuperseded } from "../changes/writer.ts";
import { dropOldSave } from "../cluster/saves.ts";
import { markChanged } from "../context/indexing.ts";
import { DAY_MS } from "../core/durations.ts";
import type { WorkId } from "../core/ids.ts";
import { inSlices } from "../store/slices.ts";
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
    await inSlices(store, "work", advance);
  }
  for (const { seq } of await store.transact("work", (tx) => oldCheckpoints(tx, now)))
    await store.transact("work", (tx) => dropCheckpoint(tx, seq));
  for (const drop of [dropOldPicture, dropOldSave]) await inSlices(store, "work", (tx) => drop(tx, cutoff));
  await store.transact("work", (tx) => dropOldRates(tx, now));
  for (const work of await store.transact("work", (tx) => revisedAndOver(tx, cutoff)))
    await store.transact("work", (tx) => dropSuperseded(tx, work));
}

function revisedAndOver({ db }: Tx, cutoff: Date): Promise<{ id: WorkId }[]> {
  return db
    .selectFrom("work")
    .innerJoin("changes", "changes.work", "work.id")
    .innerJoin("revisions", "revisions.work", "work.id")
    .select("work.id")
    .distinct()
    .where("work.endedAt", "<", cutoff)
    .where(isSuperseded)
    .execute();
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
    .limit(1)
    .execute();
  const copies = rows.filter(({ isCopy }) => isCopy).map(({ id }) => id);
  if (copies.length > 0) await tx.db.deleteFrom("attachments").where("id", "in", copies).execute();
  await markChanged(tx, copies);
  return rows.at(-1)?.seq;
}
