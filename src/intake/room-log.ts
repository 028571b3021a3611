// One room during one transaction. It reads what the rules need once and stores quiet events together, so a batch costs a few queries.

import { sql } from "kysely";
import { DROVER } from "../core/authority.ts";
import type { Arrival } from "../core/channel.ts";
import type { EventId, ThreadId } from "../core/ids.ts";
import type { Event, Notice } from "../core/messages.ts";
import { inRoom } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { findByKeys, insertEvents } from "./common/events.ts";
import type { Remark } from "./threads/flat-threads.ts";
import { REMARKS_CONSIDERED, threadContinuedBy } from "./threads/flat-threads.ts";

const REPEAT_WITHIN_MS = 10 * 60_000;
/** After this, a message under Drover's is no longer taken for an answer to it. */
const REPLY_WITHIN_MS = 3600_000;

type Recent = Remark & Pick<Event, "id" | "thread" | "audience"> & { person: string };

export class RoomLog {
  readonly #tx: Tx;
  readonly #known: Map<string | null, Pick<Event, "id" | "verdict">>;
  readonly #recent: Recent[];
  /** Drover's latest notice in each of the platform's threads that this batch has messages in. */
  readonly #spoken: Map<string | undefined, Pick<Notice, "person"> & { at: Date }>;
  readonly #subscribed: Set<ThreadId>;
  #unstored: Event[] = [];

  static async open(tx: Tx, arrivals: [Arrival, ...Arrival[]]): Promise<RoomLog> {
    const [{ address }] = arrivals;
    const threads = [...new Set(arrivals.flatMap((arrival) => arrival.address.thread ?? []))];
    const known = await findByKeys(
      tx,
      address,
      arrivals.map(({ key }) => key),
    );
    const recent = await tx.db
      .selectFrom("events")
      .select([
        "id",
        "thread",
        "audience",
        "at",
        "senderName as sender",
        sql<string>`sender ->> 'id'`.as("person"),
        sql<string>`left(text, 2000)`.as("text"),
      ])
      .where(inRoom(address))
      .where("kind", "=", "message")
      .orderBy("seq", "desc")
      .limit(REMARKS_CONSIDERED)
      .execute();
    const spoken =
      threads.length === 0
        ? []
        : await tx.db
            .selectFrom("notices")
            .select(["address", "person", "at"])
            .where(sql`address ->> 'thread'`, "in", threads)
            .where(inRoom(address))
            .orderBy("seq")
            .execute();
    const subscribed = await tx.db.selectFrom("subscriptions").select("thread").execute();
    return new RoomLog(
      tx,
      known,
      recent.reverse(),
      spoken,
      subscribed.map(({ thread }) => thread),
    );
  }

  private constructor(
    tx: Tx,
    known: Pick<Event, "id" | "key" | "verdict">[],
    recent: Recent[],
    spoken: (Pick<Notice, "address" | "person"> & { at: Date })[],
    subscribed: ThreadId[],
  ) {
    this.#tx = tx;
    this.#known = new Map(known.map((event) => [event.key, event]));
    this.#recent = recent;
    this.#spoken = new Map(spoken.map((notice) => [notice.address.thread, notice]));
    this.#subscribed = new Set(subscribed);
  }

  withKey(key: string): Pick<Event, "id" | "verdict"> | undefined {
    return this.#known.get(key);
  }

  /** Of a message in a flat room that replies to nothing. */
  threadContinuedBy({ senderName, text, at, audience }: Omit<Event, "thread">): ThreadId | undefined {
    return threadContinuedBy(
      { sender: senderName, text, at },
      this.#recent.filter((each) => each.audience === audience),
    );
  }

  isSubscribed(thread: ThreadId): boolean {
    return this.#subscribed.has(thread);
  }

  hasSpokenIn({ address }: Event): boolean {
    return address.thread !== undefined && this.#spoken.has(address.thread);
  }

  /** Drover has just written to this sender here, nobody else has since, and they name nobody else. */
  followsNotice({ address, sender, thread, text, at }: Event): boolean {
    const notice = address.thread === undefined ? undefined : this.#spoken.get(address.thread);
    if (notice?.person !== sender.id || at.getTime() - notice.at.getTime() > REPLY_WITHIN_MS || /(^|\s)@\w/.test(text))
      return false;
    return !this.#recent.some(
      (each) => each.thread === thread && each.person !== sender.id && each.person !== DROVER.id && each.at > notice.at,
    );
  }

  /** The sender's latest messages that say just this, in a row and lately. */
  repeatsOf({ sender, text, at, address, thread }: Event): EventId[] {
    const theirs = this.#recent.filter(
      (each) => each.person === sender.id && (address.thread === undefined || each.thread === thread),
    );
    const differs = theirs.findLastIndex(
      (each) => each.text !== text || at.getTime() - each.at.getTime() > REPEAT_WITHIN_MS,
    );
    return theirs.slice(differs + 1).map(({ id }) => id);
  }

  /** It is stored by the next `flush`. */
  add(event: Event): void {
    const { id, key, kind, thread, audience, at, senderName, sender, text } = event;
    this.#unstored.push(event);
    this.#known.set(key, event);
    if (kind !== "message") return;
    this.#recent.push({ id, thread, audience, at, sender: senderName, person: sender.id, text });
    if (this.#recent.length > REMARKS_CONSIDERED) this.#recent.shift();
  }

  /** For an event that is about to be acted on. */
  async store(event: Event): Promise<void> {
    this.add(event);
    await this.flush();
  }

  async flush(): Promise<void> {
    await insertEvents(this.#tx, this.#unstored.splice(0));
  }
}
