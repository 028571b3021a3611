// How far a message's words can have got. Anybody can post and delete, so this is told from indexes alone.

import { type Expression, type SqlBool, sql } from "kysely";
import { DAY_MS } from "../core/durations.ts";
import type { WorkId } from "../core/ids.ts";
import { ROUTER } from "../core/ids.ts";
import type { Event } from "../core/messages.ts";
import { isAmong } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";

/** A row is dated by the start of its transaction, which may then have waited for its turn. */
export const CLOCK_SLACK_MS = 60_000;

export interface Spread {
  /** Nothing from before can hold them. */
  since: Date;
  /** If they cannot have left these work items. */
  work?: WorkId[];
}

/** Anywhere, since these were said. A platform's clock may be ahead of this one. */
export function everywhereAfter(said: { at: Date }[]): Spread {
  return { since: new Date(earliestOf(said) - DAY_MS) };
}

/** Nothing, if no agent has had these events or their files before it. */
export async function spreadOf({ db }: Tx, events: Event[], ids: string[]): Promise<Spread | undefined> {
  // The index of what entries show can be read in no other way.
  await sql`set local enable_bitmapscan = on`.execute(db);
  const threads = events.map(({ thread }) => thread);
  const shown = await db
    .selectFrom("entries")
    .innerJoin("agents", "agents.id", "entries.agent")
    .select(["work", "entries.at"])
    .where(showsAny(ids))
    .execute();
  const mailed = await db
    .selectFrom("mail")
    .innerJoin("agents", "agents.id", "mail.agent")
    .select(["work", "mail.at"])
    .where(isAmong("source", ids))
    .where("agent", "<>", ROUTER)
    .execute();
  const work = db.selectFrom("work").select(["id as work", "at"]);
  const caused = await work.where(isAmong("cause", ids)).execute();
  // These may have read the thread on its platform, where a message has no id of Drover's. That taints.
  const near = db
    .selectFrom("subscriptions")
    .select("work")
    .where(isAmong("thread", threads))
    .union(
      db
        .selectFrom("work")
        .select("id as work")
        .where("cause", "in", db.selectFrom("events").select("id").where(isAmong("thread", threads))),
    );
  const { since: said } = everywhereAfter(events);
  const beside = await work
    .where("id", "in", near)
    .where("tainted", "=", true)
    .where(({ or, eb }) => or([eb("endedAt", "is", null), eb("endedAt", ">=", said)]))
    .execute();

  const readers = [...shown, ...mailed, ...caused, ...beside];
  if (readers.length === 0) return undefined;
  const since = new Date(Math.max(earliestOf(readers) - CLOCK_SLACK_MS, +said));
  // An outsider's words taint the work that reads them, and tainted work passes them on to no other agent unasked.
  const isContained = events.every(({ tainted }) => tainted) || readers.length === beside.length;
  return isContained ? { since, work: [...new Set(readers.flatMap((reader) => reader.work ?? []))] } : { since };
}

/** Of entries. */
export function showsAny(ids: string[]): Expression<SqlBool> {
  return sql<SqlBool>`shows is not null and shows ?| array(select jsonb_array_elements_text(${ids}::text::jsonb))`;
}

/** Of rows with a column that names their agent or their work item. */
export function ofWork(work: WorkId[], by: "agent" | "work"): Expression<SqlBool> {
  const isTheirs = isAmong("work", work);
  return by === "work" ? isTheirs : sql<SqlBool>`agent in (select id from agents where ${isTheirs})`;
}

function earliestOf(rows: { at: Date }[]): number {
  return rows.reduce((earliest, { at }) => Math.min(earliest, +at), Date.now());
}
