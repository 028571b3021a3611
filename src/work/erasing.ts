// Takes what is forgotten out of reports.

import { reindex } from "../context/indexing.ts";
import type { WorkId } from "../core/ids.ts";
import { FORGOTTEN } from "../core/messages.ts";
import type { Tx } from "../store/store.ts";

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
