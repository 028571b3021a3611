import { sql } from "kysely";
import { post } from "../agent/mailbox.ts";
import { batchItem, inlineAttachment } from "../context/inline.ts";
import { type EventId, newId, ROUTER } from "../core/ids.ts";
import type { Event } from "../core/messages.ts";
import { lines } from "../core/text.ts";
import type { Tx } from "../store/store.ts";
import { attach } from "./attachments.ts";
import { parseCommand } from "./commands.ts";
import { obey, type Surroundings } from "./obey.ts";

export type Message = Pick<Event, "key" | "address" | "sender" | "audience" | "text" | "go"> & {
  attachments?: string[];
};

const REQUEST = { verdict: "request", reason: "addressed to Drover" } as const;
const COMMAND = { verdict: "command", reason: "a plain word that code acts on" } as const;

/** Stores a message from the owner or a member, and acts on it or gives it to the Router. A redelivery does nothing. */
export async function receive(tx: Tx, message: Message, surroundings: Surroundings): Promise<EventId> {
  const earlier = message.key !== null && (await findByKey(tx, message));
  if (earlier) return earlier;

  const { attachments = [], ...fields } = message;
  const event: Event = { ...fields, id: newId("evt"), tainted: false, ...REQUEST };
  // Taken first, so that the message stands before any answer that code gives it.
  const { position } = await tx.db
    .selectNoFrom(sql<number>`nextval('positions')::int`.as("position"))
    .executeTakeFirstOrThrow();
  const attached = await attach(tx, event.id, attachments, event.audience);
  const command = attached.length === 0 ? parseCommand(event.text) : undefined;
  const isObeyed = command !== undefined && (await obey(tx, event, command, surroundings)) === "obeyed";
  await tx.db
    .insertInto("events")
    .values({ ...event, ...(isObeyed && COMMAND), position })
    .execute();
  if (!isObeyed) {
    const { id, audience } = event;
    const text = lines(event.text, ...attached.map(inlineAttachment));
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
