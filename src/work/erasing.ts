// Takes what is forgotten out of reports.

import { markChanged, reindex } from "../context/indexing.ts";
import type { Forgotten } from "../context/scrubbing.ts";
import { within } from "../context/spread.ts";
import type { WorkId } from "../core/ids.ts";
import { FORGOTTEN } from "../core/messages.ts";
import { inPages } from "../store/pages.ts";
import type { Tx } from "../store/store.ts";

export async function scrubReports(tx: Tx, { phrases, spread }: Forgotten): Promise<void> {
  const { db } = tx;
  const reports = db.selectFrom("reports").select(["seq", "id", "text", "options"]).where(within(spread, "work"));
  for await (const { id, text, options } of inPages(reports)) {
    const clean = phrases.strikeWithin({ text, options });
    if (!clean) continue;
    await db.updateTable("reports").set(clean).where("id", "=", id).execute();
    await markChanged(tx, [id]);
  }
}

export async function eraseReports(tx: Tx, work: WorkId): Promise<void> {
  const blank = tx.db
    .updateTable("reports")
    .set({ text: FORGOTTEN, facts: null, options: [] })
    .where("work", "=", work);
  await reindex(
    tx,
    (await blank.returning("id").execute()).map(({ id }) => id),
  );
}
