// Everything that arrives is stored once, with its verdict, in the transaction that acts on it.

import { privateTo, relayOf } from "../core/authority.ts";
import { batchesByWeight } from "../core/batches.ts";
import type { Arrival } from "../core/channel.ts";
import type { EventId } from "../core/ids.ts";
import { newId } from "../core/ids.ts";
import type { Event } from "../core/messages.ts";
import { threadAt } from "../core/messages.ts";
import { nameOf } from "../core/team-config.ts";
import type { Tx } from "../store/store.ts";
import { admit } from "./admit.ts";
import { attach, warnOfUnseenImages } from "./attachments.ts";
import { obey } from "./commands/obey.ts";
import { parseCommand } from "./commands/parse.ts";
import { deleteEvent, findByKeys, insertEvents } from "./common/events.ts";
import { plainWords } from "./common/hooks.ts";
import type { Surroundings } from "./common/surroundings.ts";
import type { Intake, Landed } from "./intake.ts";
import { listIdentities } from "./people.ts";
import { countArrivals } from "./rate.ts";
import { RoomLog } from "./room-log.ts";
import { route } from "./routing.ts";
import { shape } from "./shape.ts";

/** What one transaction stores: fifty short messages, or fewer long ones. */
const CHARACTERS_AT_ONCE = 55_000;
const CHARACTERS_FOR_A_ROW = 1000;

export type Message = Pick<Event, "key" | "address" | "sender" | "text" | "go"> & {
  attachments?: string[];
  isRelayed?: boolean;
};

/** A plain command, such as "stop" or "status", is taken even while the disk is full. It may be the remedy. */
export function needsNoRoom(text: string): boolean {
  return parseCommand(text) !== undefined;
}

/** What a signed-in person says to Drover. Nothing is screened. */
export async function receiveMessage(tx: Tx, message: Message, surroundings: Surroundings): Promise<EventId> {
  const { attachments = [], isRelayed, ...fields } = message;
  const [earlier] = message.key === null ? [] : await findByKeys(tx, message.address, [message.key]);
  if (earlier) return earlier.id;
  // In the person's own conversation, a model's text could sway what the Router does with their messages.
  const audience = isRelayed ? relayOf(message.sender.id) : privateTo(message.sender);
  const event: Event = {
    ...fields,
    id: newId("evt"),
    kind: "message",
    partOf: null,
    subject: null,
    roomName: null,
    thread: threadAt({ ...message.address, thread: isRelayed ? audience : message.sender.id }),
    post: null,
    url: null,
    senderName: nameOf(surroundings.config.people, message.sender.id),
    audience,
    tainted: false,
    isShadow: false,
    ...(isRelayed && { isRelayed }),
    at: new Date(),
    verdict: "request",
    reason: "addressed to Drover",
  };
  await insertEvents(tx, [event]);
  await attach(tx, event.id, attachments, event.audience);
  if (attachments.length > 0) await warnOfUnseenImages(tx, event);
  const command = attachments.length === 0 && !isRelayed ? parseCommand(event.text, plainWords.in(tx)) : undefined;
  const isObeyed =
    command !== undefined &&
    (await obey(tx, event, command, { isAddressed: true, isReply: false, answers: [] }, surroundings));
  if (!isObeyed) await route(tx, event);
  return event.id;
}

/** Returns their ids, in order. A redelivery does nothing. History is stored and threaded, and wakes nothing. */
export async function receiveArrivals(
  tx: Tx,
  arrivals: Landed[],
  surroundings: Surroundings,
  isHistory = false,
): Promise<EventId[]> {
  const identities = await listIdentities(tx, surroundings.config.people);
  const ids = new Map<Arrival, EventId>();
  for (const inOneRoom of byRoom(arrivals)) {
    const log = await RoomLog.open(tx, inOneRoom as [Landed]);
    const rates = await countArrivals(tx, isHistory ? [] : inOneRoom.filter(({ key }) => !log.withKey(key)));
    for (const arrival of inOneRoom) {
      const earlier = log.withKey(arrival.key);
      // Reading a thread can run ahead of the platform's own delivery, and must not swallow that.
      const wasOnlyRead =
        earlier?.verdict === "history" && !isHistory && !arrival.watchedFor && arrival.address.channel !== "api";
      if (earlier && !wasOnlyRead) {
        ids.set(arrival, earlier.id);
        continue;
      }
      if (earlier) await deleteEvent(tx, earlier.id);
      const intake: Intake = { tx, log, arrival, identities, surroundings, rate: rates.get(arrival) ?? 1 };
      const event = await shape(intake, earlier?.id ?? newId("evt"));
      if (isHistory) log.add({ ...event, verdict: "history", reason: "it was read as history" });
      else await admit(intake, event);
      ids.set(arrival, event.id);
    }
    await log.flush();
  }
  return arrivals.flatMap((arrival) => ids.get(arrival) ?? []);
}

/** A portion for each transaction, so that a long import lets the conversation through. Each room keeps its order. */
export function portionsOf<Each extends Arrival>(arrivals: Each[]): Each[][] {
  const weigh = ({ text }: Each): number => CHARACTERS_FOR_A_ROW + text.length;
  return byRoom(arrivals).flatMap((inOneRoom) => [...batchesByWeight(inOneRoom, CHARACTERS_AT_ONCE, weigh)]);
}

function byRoom<Each extends Arrival>(arrivals: Each[]): Each[][] {
  return [...Map.groupBy(arrivals, ({ address }) => `${address.channel} ${address.room}`).values()];
}
