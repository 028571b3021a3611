// Takes what is forgotten out of the record of what Drover has said. A platform keeps its own copy.

import { reindex } from "../context/indexing.ts";
import type { WorkId } from "../core/ids.ts";
import { FORGOTTEN } from "../core/messages.ts";
import { speaksFor } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";

/** Those that are not sent yet never are. */
export async function eraseNoticesOf(tx: Tx, work: WorkId): Promise<void> {
  const erased = tx.db.updateTable("notices").set({ text: FORGOTTEN, details: null, state: "sent" });
  const rows = await erased
    .where(({ or, eb }) => or([eb("work", "=", work), speaksFor(work)]))
    .returning("id")
    .execute();
  await reindex(
    tx,
    rows.map(({ id }) => id),
  );
}
