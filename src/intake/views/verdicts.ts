// Every event with its verdict and reason, as people look them up.

import { type Expression, type SqlBool, sql } from "kysely";
import type { EventView } from "../../core/api/shapes.ts";
import { DROVER, type Reader } from "../../core/authority.ts";
import type { EventId } from "../../core/ids.ts";
import type { Verdict } from "../../core/messages.ts";
import { describePlace } from "../../core/messages.ts";
import { clip } from "../../core/text.ts";
import { isAmong, saidTo } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";

export interface VerdictFilter {
  limit: number;
  ids?: EventId[];
  verdict?: Verdict;
  /** An event's id, a message's link, a sender, a room, or words from its text. */
  about?: string;
}

/** The newest `limit` that the reader may see, oldest first. */
export async function listVerdicts(
  { db }: Tx,
  reader: Reader,
  { limit, ids, verdict, about }: VerdictFilter,
): Promise<EventView[]> {
  let query = db.selectFrom("events").selectAll().where(saidTo(reader)).where("partOf", "is", null);
  if (ids) query = query.where(isAmong("id", ids));
  if (verdict) query = query.where("verdict", "=", verdict);
  if (about) query = query.where(isAbout(about));
  const events = await query.orderBy("seq", "desc").limit(limit).execute();
  return events.reverse().map((event) => ({
    id: event.id,
    at: event.at.toISOString(),
    place: describePlace(event),
    sender: event.senderName,
    person: event.sender.trust === "owner" || event.sender.trust === "member" ? event.sender.id : undefined,
    trust: event.sender.trust,
    isDrovers: event.sender.id === DROVER.id || undefined,
    text: clip(event.text, 500),
    thread: event.thread,
    url: event.url ?? undefined,
    verdict: event.verdict,
    reason: event.reason,
    isShadow: event.isShadow,
  }));
}

/** A room may be named with its channel, as `place` gives it. */
function isAbout(typed: string): Expression<SqlBool> {
  const rooms = [sql`lower(address ->> 'room')`, sql`ltrim(lower(room_name), '#')`];
  const places = [sql`room_name`, sql`(address ->> 'room')`].map(
    (room) => sql`lower((address ->> 'channel') || ' ' || ${room})`,
  );
  return sql`(id = ${typed} or url = ${typed} or strpos(lower(text), lower(${typed})) > 0
    or ltrim(lower(${typed}), '#@') in (lower(sender_name), ${sql.join([...rooms, ...places])}))`;
}
