import { sql } from "kysely";
import { post } from "../agent/mailbox.ts";
import { batchItem } from "../context/inline.ts";
import { type EventId, newId, ROUTER } from "../core/ids.ts";
import type { Event } from "../core/messages.ts";
import type { Tx } from "../store/store.ts";
import { parseCommand } from "./commands.ts";
import { obey, type Surroundings } from "./obey.ts";

export type Message = Pick<Event, "key" | "address" | "sender" | "audience" | "text" | "go">;

const REQUEST = { verdict: "request", reason: "addressed to Drover" } as const;
const COMMAND = { verdict: "command", reason: "a plain word that code acts on" } as const;

/** Stores a message from the owner or a member, and acts on it or gives it to the Router. A redelivery does nothing. */
export async function receive(tx: Tx, message: Message, surroundings: Surroundings): Promise<EventId> {
  const earlier = message.key !== null && (await findByKey(tx, message));
  if (earlier) return earlier;

  const event: Event = { ...message, id: newId("evt"), tainted: false, ...REQUEST };
  const command = parseCommand(event.text);
  const isObeyed = command !== undefined && (await obey(tx, event, command, surroundings)) === "obeyed";
  await tx.db
    .insertInto("events")
    .values(isObeyed ? { ...event, ...COMMAND } : event)
    .execute();
  if (!isObeyed) {
    const { id, audience, text } = event;
    await post(tx, { agent: ROUTER, audience, kind: "event", source: id, text: batchItem(id, text), urgency: "wake" });
  }
  tx.signal("messages");
  return event.id;
}

async function findByKey({ db }: Tx, { key, address }: Message): Promise<EventId | undefined> {
  const event = await db
    .selectFrom("events")
    .select("id")
    .where("key", "=", key)
    .where(sql`address ->> 'channel'`, "=", address.channel)
    .where(sql`coalesce(address ->> 'room', '')`, "=", address.room ?? "")
    .executeTakeFirst();
  return event?.id;
}
