// A thread, as a model reads it. An outsider's words are never inlined unasked: they stand there by id.
import { sql } from "kysely";
import type { Reader } from "../../core/authority.ts";
import { DROVER } from "../../core/authority.ts";
import type { ThreadId } from "../../core/ids.ts";
import type { Event } from "../../core/messages.ts";
import { clip } from "../../core/text.ts";
import { saidTo } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";

export const OUTSIDERS_TEXT = "an outsider's text: recall it only if you need it";

export type Said = Pick<Event, "id" | "sender" | "senderName" | "text" | "tainted" | "at">;

export function messagesIn({ db }: Tx, thread: ThreadId, reader: Reader) {
  return db
    .selectFrom("events")
    .select(["id", "sender", "senderName", "text", "tainted", "at", "audience", "address", "roomName"])
    .where("thread", "=", thread)
    .where("kind", "in", ["message", "review"])
    .where("text", "<>", "")
    .where(saidTo(reader));
}

/** The thread's first message and the latest of those that came before this one, oldest first. */
export async function readBefore(tx: Tx, { id, thread, audience }: Event, limit: number): Promise<Said[]> {
  const earlier = messagesIn(tx, thread, audience).where(
    sql<boolean>`(at, seq) < (select at, seq from events where id = ${id})`,
  );
  const latest = (await earlier.orderBy("at", "desc").orderBy("seq", "desc").limit(limit).execute()).reverse();
  if (latest.length < limit) return latest;
  return [await earlier.orderBy("at").orderBy("seq").limit(1).executeTakeFirstOrThrow(), ...latest.slice(1)];
}

/** With `isSourced`, it starts with its id and its day. */
export function lineOf({ id, sender, senderName, text, tainted, at }: Said, length: number, isSourced = false): string {
  if (sender.id === DROVER.id) return `> [${id}, Drover's own post, which may quote ${OUTSIDERS_TEXT}]`;
  if (tainted) return `> [${id}, ${OUTSIDERS_TEXT}]`;
  const source = isSourced ? `[${id}, ${at.toISOString().slice(0, 10)}] ` : "";
  const rest = isSourced && text.length > length ? " [recall it for the rest]" : "";
  return `> ${source}${senderName}: ${clip(text, length).replaceAll("\n", "\n> ")}${rest}`;
}
