// The events table.

import { markChanged } from "../../context/indexing.ts";
import type { Address } from "../../core/authority.ts";
import { batchesOf } from "../../core/batches.ts";
import type { EventId } from "../../core/ids.ts";
import type { Event, Intent } from "../../core/messages.ts";
import { inRoom, isAmong } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";
import { soundsLikeAsking } from "./asking.ts";

/** PostgreSQL takes only so many parameters in one statement. */
const ROWS_AT_ONCE = 500;

export async function insertEvents(tx: Tx, events: Event[]): Promise<void> {
  for (const some of batchesOf(events, ROWS_AT_ONCE)) {
    await tx.db.insertInto("events").values(some).execute();
  }
  await markChanged(
    tx,
    events.map(({ id }) => id),
  );
  const pending = events.filter(({ verdict }) => verdict === "pending");
  const ofMembers = pending.filter(({ tainted }) => !tainted);
  if (ofMembers.some(({ text }) => soundsLikeAsking(text))) await press(tx, ofMembers);
  if (pending.length > 0) tx.signal("triage");
  if (events.length > 0) tx.signal("messages");
}

/** All that waits in their threads goes ahead with them, so that a thread keeps its order. */
async function press({ db }: Tx, events: Event[]): Promise<void> {
  const threads = events.map(({ thread }) => thread);
  await db
    .updateTable("events")
    .set({ isPressing: true })
    .where((eb) => eb.and({ verdict: "pending", tainted: false, isPressing: false }))
    .where(isAmong("thread", threads))
    .execute();
}

/** Changes both the row and `event`. */
export async function updateEvent(tx: Tx, event: Event, changes: Partial<Event>): Promise<void> {
  const all = changes.verdict ? { isTriaged: null, ...changes } : changes;
  await tx.db.updateTable("events").set(all).where("id", "=", event.id).execute();
  Object.assign(event, all);
  if (changes.text !== undefined || changes.verdict === "command") await markChanged(tx, [event.id]);
  tx.signal("messages");
}

export async function deleteEvent({ db }: Tx, id: EventId): Promise<void> {
  await db.deleteFrom("events").where("id", "=", id).execute();
}

export function findByKeys(
  { db }: Tx,
  address: Address,
  keys: string[],
): Promise<Pick<Event, "id" | "key" | "verdict">[]> {
  return db
    .selectFrom("events")
    .select(["id", "key", "verdict"])
    .where("key", "in", keys)
    .where(inRoom(address))
    .execute();
}

/** A message, and then its edits. */
export function findByPost({ db }: Tx, address: Address, post: string): Promise<Event[]> {
  return db
    .selectFrom("events")
    .selectAll()
    .where("post", "=", post)
    .where(inRoom(address))
    .where("kind", "<>", "press")
    .orderBy("seq")
    .execute();
}

/** A reply beside another act does not make the message a question. */
export async function recordIntent({ db }: Tx, id: EventId, intent: Intent): Promise<void> {
  const event = db.updateTable("events").set({ intent }).where("id", "=", id);
  await (intent === "C" ? event.where("intent", "is", null) : event).execute();
}
