// Intake writes events. The folders below it read them too.

import type { EventId } from "../core/ids.ts";
import type { Event } from "../core/messages.ts";
import type { Tx } from "./store.ts";

export function getEvent({ db }: Tx, id: EventId): Promise<Event> {
  return db.selectFrom("events").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
}

/** For an id that may have been forgotten since. */
export function findEvent({ db }: Tx, id: EventId): Promise<Event | undefined> {
  return db.selectFrom("events").selectAll().where("id", "=", id).executeTakeFirst();
}
