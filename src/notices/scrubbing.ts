// Takes what is forgotten out of the record of what Drover has said. A platform keeps its own copy.

import { sql } from "kysely";
import { markChanged, reindex } from "../context/indexing.ts";
import type { Forgotten } from "../context/scrubbing.ts";
import { within } from "../context/spread.ts";
import type { NoticeId, WorkId } from "../core/ids.ts";
import { FORGOTTEN } from "../core/messages.ts";
import { inPages } from "../store/pages.ts";
import type { Tx } from "../store/store.ts";

/** Whoever is asked for a go must see exactly what would leave. */
const ASKS_FOR_GO = sql<boolean>`exists (select from decisions where decisions.id = notices.decision
  and decisions.state = 'open' and not decisions.is_question)`;

/** Returns those that it changed. */
export async function scrubNotices(tx: Tx, { phrases, spread }: Forgotten): Promise<NoticeId[]> {
  const changed: NoticeId[] = [];
  const notices = tx.db
    .selectFrom("notices")
    .select(["seq", "id", "kind", "text", "details"])
    .where(({ or, and, eb }) =>
      or([within(spread, "work"), and([eb("tainted", "=", true), eb("at", ">=", spread.since)])]),
    )
    .where(({ not }) => not(ASKS_FOR_GO));
  for await (const { id, kind, text, details } of inPages(notices)) {
    const clean = phrases.strikeWithin({ text, details });
    if (!clean) continue;
    await tx.db.updateTable("notices").set(clean).where("id", "=", id).execute();
    if (kind !== "acceptance" && kind !== "decision") await markChanged(tx, [id]);
    changed.push(id);
  }
  return changed;
}

/** Those that are not sent yet never are. */
export async function eraseNoticesOf(tx: Tx, work: WorkId): Promise<void> {
  const erased = tx.db.updateTable("notices").set({ text: FORGOTTEN, details: null, state: "sent" });
  const rows = await erased.where("work", "=", work).returning("id").execute();
  await reindex(
    tx,
    rows.map(({ id }) => id),
  );
}
