// Feishu sends an event again only a few times, the last after hours, so Drover reads what it has missed.
import { z } from "zod";
import type { RoomAddress } from "../../core/authority.ts";
import { type Arrival, type Inbox, Undeliverable } from "../../core/channel.ts";
import { Refusal } from "../../core/errors.ts";
import type { Api } from "./api.ts";
import { addressOf, deletionArrival, editArrival, messageArrival } from "./arrivals.ts";
import type { Feishu } from "./directory.ts";
import { messagesIn, PAGE } from "./messages.ts";
import { Id, type Message, parseJson } from "./shapes.ts";

const RECEIVED = "received";
const TOPICS = "topics";
// Events may come out of order, so the cursor stays this far behind.
const OVERLAP_MS = 30_000;
const TOPICS_REMEMBERED = 100;

const Topics = z.array(z.object({ room: Id, thread: Id })).catch([]);

/** Says that everything up to this time has been received. */
export async function advanceCursor(inbox: Inbox, at: Date): Promise<void> {
  const next = at.getTime() - OVERLAP_MS;
  const saved = Number((await inbox.cursor(RECEIVED)) ?? 0);
  if (next > saved + OVERLAP_MS) await inbox.saveCursor(RECEIVED, String(next));
}

/** Nothing in a room's list shows that an old topic has new replies. */
export async function rememberTopic(inbox: Inbox, { room, thread }: RoomAddress): Promise<void> {
  if (!thread) return;
  const topics = await rememberedTopics(inbox);
  if (topics[0]?.thread === thread) return;
  const latest = [{ room, thread }, ...topics.filter((topic) => topic.thread !== thread)];
  await inbox.saveCursor(TOPICS, JSON.stringify(latest.slice(0, TOPICS_REMEMBERED)));
}

/** A missing scope is thrown last, so that it holds up none of the chats that can be read. */
export async function catchUp(feishu: Feishu, inbox: Inbox, signal: AbortSignal): Promise<void> {
  const cursor = await inbox.cursor(RECEIVED);
  // The very first connection has missed nothing, but goes through the motions to find what the app may not do.
  const since = Number(cursor ?? Date.now());
  if (!cursor) await inbox.saveCursor(RECEIVED, String(since));
  let missingScope: Refusal | undefined;

  async function ifAllowed<Item>(reading: Promise<Item[]>, room?: string): Promise<Item[]> {
    try {
      return await reading;
    } catch (error) {
      if (!(error instanceof Refusal) || error.code === "unavailable" || error.code === "unauthorized") throw error;
      if (error instanceof Undeliverable) return [];
      // An external group may refuse in the same words, whatever the app's scopes.
      const isExternal = room && (await feishu.directory.reach(room)) === "public";
      if (error.code === "forbidden" && !isExternal) missingScope ??= error;
      return [];
    }
  }

  const topics = await rememberedTopics(inbox);
  for (const room of new Set([...(await inbox.rooms()), ...(await ifAllowed(groupsOf(feishu.api)))])) {
    signal.throwIfAborted();
    const messages = await ifAllowed(recentMessages(feishu.api, addressOf(room), since), room);
    const threads = new Set([
      ...topics.filter((topic) => topic.room === room).map(({ thread }) => thread),
      ...messages.flatMap(({ thread_id }) => thread_id ?? []),
    ]);
    for (const thread of threads) {
      signal.throwIfAborted();
      messages.push(...(await ifAllowed(recentMessages(feishu.api, addressOf(room, thread), since), room)));
    }
    const arrivals = await newsAmong(feishu, messages, since);
    if (arrivals.length > 0) await inbox.receive(arrivals);
    for (const { address } of arrivals) await rememberTopic(inbox, address);
  }
  if (missingScope) throw missingScope;
}

function groupsOf(api: Api): Promise<string[]> {
  const groups = api.list("/im/v1/chats", { page_size: "100" }, z.object({ chat_id: Id }));
  return Array.fromAsync(groups, ({ chat_id }) => chat_id);
}

/** All since that time, and at least a page, in which older messages may have been edited or have topics. */
async function recentMessages(api: Api, address: RoomAddress, since: number): Promise<Message[]> {
  const messages: Message[] = [];
  for await (const message of messagesIn(api, address)) {
    if (messages.push(message) >= PAGE && message.create_time < since) break;
  }
  return messages;
}

async function newsAmong(feishu: Feishu, messages: Message[], since: number): Promise<Arrival[]> {
  const distinct = new Map(messages.toReversed().map((message) => [message.message_id, message]));
  const arrivals: Arrival[] = [];
  for (const message of [...distinct.values()].sort((a, b) => a.create_time - b.create_time)) {
    const { create_time, update_time = create_time, deleted, updated } = message;
    if (Math.max(create_time, update_time) < since) continue;
    if (deleted) {
      arrivals.push(await deletionArrival(feishu, message));
      continue;
    }
    if (create_time >= since) arrivals.push(await messageArrival(feishu, message));
    if (updated) arrivals.push(await editArrival(feishu, message));
  }
  return arrivals;
}

async function rememberedTopics(inbox: Inbox): Promise<z.infer<typeof Topics>> {
  return Topics.parse(parseJson((await inbox.cursor(TOPICS)) ?? "[]"));
}
