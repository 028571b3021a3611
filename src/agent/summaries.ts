// A summary covers some entries and the summary before it. The entries stay stored, and it links to them.

import { sql } from "kysely";
import { markChanged } from "../context/indexing.ts";
import type { Entry, Summary } from "../core/agents.ts";
import type { SummaryId } from "../core/ids.ts";
import { newId } from "../core/ids.ts";
import { isForgetting } from "../store/forgettings.ts";
import type { Tx } from "../store/store.ts";
import type { Transcript } from "./agents.ts";
import { getAgent, isPerAudience } from "./agents.ts";

function within(agent: Transcript) {
  return sql<boolean>`agent = ${agent.id} and (${sql.lit(!isPerAudience(agent))} or audience = ${agent.audience})`;
}

/** Those that the window has not taken in yet, oldest first. */
export function openSummaries({ db }: Tx, agent: Transcript): Promise<Summary[]> {
  return db
    .selectFrom("summaries")
    .selectAll()
    .where(within(agent))
    .where("isOpen", "=", true)
    .orderBy("seq")
    .execute();
}

export async function closeSummaries({ db }: Tx, agent: Transcript): Promise<void> {
  await db.updateTable("summaries").set({ isOpen: false }).where(within(agent)).where("isOpen", "=", true).execute();
}

export async function askForSummary(tx: Tx, agent: Transcript, entries: Entry[]): Promise<SummaryId> {
  const covered = new Set(
    (await openSummaries(tx, agent)).flatMap(({ covers, text, isWanted }) => (isWanted || text ? covers : [])),
  );
  const covers = entries.map(({ id }) => id).filter((id) => !covered.has(id));
  const last = await tx.db
    .selectFrom("summaries")
    .select("id")
    .where(within(agent))
    .orderBy("seq", "desc")
    .limit(1)
    .executeTakeFirst();
  if (last && covers.length === 0) return last.id;
  const id = newId("sum");
  const fields = { agent: agent.id, audience: agent.audience, covers, previous: last?.id ?? null };
  await tx.db
    .insertInto("summaries")
    .values({ id, ...fields, text: null, isWanted: true, isOpen: true })
    .execute();
  tx.signal("summaries");
  return id;
}

export async function wantedSummaries(tx: Tx): Promise<Summary[]> {
  if (await isForgetting(tx, "at all")) return [];
  return tx.db.selectFrom("summaries").selectAll().where("isWanted", "=", true).orderBy("seq").execute();
}

/** The latest summary that was written before it, and its own entries. */
export async function materialOf(
  tx: Tx,
  { agent, audience, covers }: Summary,
): Promise<{ earlier: string | null; entries: Entry[] }> {
  const { db } = tx;
  const written = db
    .selectFrom("summaries")
    .select("text")
    .where(within({ ...(await getAgent(tx, agent)), audience }))
    .where("text", "is not", null);
  const rows = await db.selectFrom("entries").select(["id", "body"]).where("id", "in", covers).orderBy("seq").execute();
  return {
    earlier: (await written.orderBy("seq", "desc").limit(1).executeTakeFirst())?.text ?? null,
    entries: rows.flatMap(({ id, body }) => (body.kind === "checkpoint" ? [] : { id, ...body })),
  };
}

/** With no text, it has failed. One that is no longer wanted may hold what has been forgotten since. */
export async function finishSummary(tx: Tx, { id }: Summary, text: string | null): Promise<void> {
  await tx.db
    .updateTable("summaries")
    .set({ text, isWanted: false })
    .where("id", "=", id)
    .where("isWanted", "=", true)
    .execute();
  if (text) await markChanged(tx, [id]);
}

/** Each builds on the last, so all go from `since` on. */
export async function eraseSummaries({ db }: Tx, agent: Transcript, since: Date): Promise<SummaryId[]> {
  const erased = db.updateTable("summaries").set({ text: null, isWanted: false }).where(within(agent));
  const rows = await erased
    .where(({ or, eb }) => or([eb("at", ">=", since), eb("isWanted", "=", true)]))
    .returning("id")
    .execute();
  return rows.map(({ id }) => id);
}
