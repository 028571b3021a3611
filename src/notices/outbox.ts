// Sends stored notices, in order per address. It is the only thing that retries a send.

import { Undeliverable } from "../core/channel.ts";
import { nap } from "../core/durations.ts";
import { messageOf, Refusal } from "../core/errors.ts";
import type { Notice } from "../core/messages.ts";
import type { Backoff } from "../core/retry.ts";
import { waitAfter } from "../core/retry.ts";
import type { Tx } from "../store/store.ts";
import { type Service, Sweeper } from "../store/sweeper.ts";
import { startAcknowledging } from "./acknowledgements.ts";
import { takeDetour } from "./detours.ts";
import type { Next, Unsent } from "./due.ts";
import { isHeld, isMoot, nextMessage, sortOutReceipts } from "./due.ts";
import { Editor } from "./editor.ts";
import { addNotes, keepLive } from "./live-posts.ts";
import { messageFor, type OutboxParts } from "./outgoing.ts";
import { loadUnsent, markNotices } from "./sending.ts";

const BACKOFF: Backoff = { firstMs: 250, longestMs: 5 * 60_000 };
/** Long enough for the notices of one turn to fall due together. */
const GATHER_MS = 400;
const QUIET_HOURS_LOOK_MS = 60_000;
const RECEIPTS_LOOK_MS = 1000;

/** An address that is being sent to, or is resting after a failure. It holds up no other. */
interface Lane {
  failures: number;
  activity?: Promise<void>;
}

export class Outbox {
  readonly #parts: OutboxParts;
  readonly #sweeper: Sweeper;
  readonly #helpers: Service[];
  readonly #lanes = new Map<string, Lane>();
  readonly #sending = new Map<Promise<void>, string>();
  readonly #shutdown = new AbortController();
  #lookTimer: NodeJS.Timeout | undefined;

  constructor(parts: OutboxParts) {
    this.#parts = parts;
    this.#sweeper = new Sweeper("Sending notices", parts.store, ["notices"], () => this.#sweep());
    const mayEdit = Object.values(parts.channels).some((channel) => channel?.edit);
    this.#helpers = [startAcknowledging(parts.store, parts.channels), ...(mayEdit ? [new Editor(parts)] : [])];
  }

  /** Resolves once the ids of all that is on its way to this channel are stored. Its echo may come before they do. */
  async settled(channel: string): Promise<void> {
    await Promise.allSettled([...this.#sending].flatMap(([sending, to]) => (to === channel ? [sending] : [])));
  }

  async stop(): Promise<void> {
    this.#shutdown.abort();
    await Promise.all([this.#sweeper, ...this.#helpers].map((service) => service.stop()));
    clearTimeout(this.#lookTimer);
    await Promise.all([...this.#lanes.values()].map((lane) => lane.activity));
  }

  async #sweep(): Promise<void> {
    // A lane that finishes while the notices are being read would otherwise be given one that it has just sent.
    const busy = new Set([...this.#lanes].filter(([, lane]) => lane.activity).map(([address]) => address));
    const due = byAddress(await this.#due());
    for (const address of this.#lanes.keys()) if (!busy.has(address) && !due.has(address)) this.#lanes.delete(address);
    for (const [address, notices] of due) {
      if (busy.has(address)) continue;
      const known = this.#lanes.get(address);
      const lane = known ?? { failures: 0 };
      this.#lanes.set(address, lane);
      const channel = this.#parts.channels[notices[0]?.address.channel ?? ""];
      const gatherMs = !known && (channel?.gatherMs ?? (channel?.listen && GATHER_MS));
      lane.activity = (gatherMs ? this.#rest(gatherMs) : this.#serve(lane, nextMessage(notices, Date.now()))).then(
        () => {
          lane.activity = undefined;
          this.#sweeper.request();
        },
      );
    }
  }

  async #due(): Promise<Unsent[]> {
    const { store, config } = this.#parts;
    const unsent = await store.transact("work", (tx) => this.#loadUnsent(tx));
    const ready = unsent.filter((notice) => !isMoot(notice) && !isHeld(notice, config, new Date()));
    const receipts = [...byAddress(ready).values()].map((notices) => sortOutReceipts(notices, Date.now()));
    const dropped = new Set([...unsent.filter(isMoot), ...receipts.flatMap(({ needless }) => needless)]);
    const waiting = new Set(receipts.flatMap((each) => each.waiting));
    if (dropped.size > 0) await store.transact("work", (tx) => markNotices(tx, [...dropped], "sent"));
    const due = ready.filter((notice) => !dropped.has(notice) && !waiting.has(notice));
    clearTimeout(this.#lookTimer);
    if (due.length + dropped.size < unsent.length) {
      const lookInMs = waiting.size > 0 ? RECEIPTS_LOOK_MS : QUIET_HOURS_LOOK_MS;
      this.#lookTimer = setTimeout(() => this.#sweeper.request(), lookInMs);
    }
    return due;
  }

  /** But for the notes that a live post takes. */
  async #loadUnsent(tx: Tx): Promise<Unsent[]> {
    const unsent = await loadUnsent(tx);
    const mayBeAdded = ({ noteOn, state, address }: Unsent): boolean =>
      noteOn !== null && state === "pending" && this.#parts.channels[address.channel]?.edit !== undefined;
    const added = await addNotes(tx, unsent.filter(mayBeAdded));
    if (added.length > 0) await markNotices(tx, added, "sent");
    return unsent.filter((notice) => !added.includes(notice));
  }

  async #serve(lane: Lane, next: Next): Promise<void> {
    const [
      {
        address: { channel },
      },
    ] = next.notices as [Unsent];
    const sending = this.#send(next).catch((error: unknown) => {
      if (!(error instanceof Undeliverable)) throw error;
      const { store, config } = this.#parts;
      return store.transact("work", (tx) => takeDetour(tx, next.notices, error.message, config.people));
    });
    this.#sending.set(sending, channel);
    try {
      await sending.finally(() => this.#sending.delete(sending));
      lane.failures = 0;
      this.#parts.onTrouble(channel);
    } catch (error) {
      this.#parts.onTrouble(channel, `A notice could not be sent, and is tried again: ${messageOf(error)}`);
      await this.#rest(waitAfter(++lane.failures, BACKOFF));
    }
  }

  async #send(next: Next): Promise<void> {
    const { store, channels } = this.#parts;
    const { notices } = next;
    const message = await messageFor(next, this.#parts);
    const [{ state }] = notices as [Unsent];
    const channel = channels[message.address.channel];
    const mark = (as: Notice["state"], posts: string[] = []): Promise<void> =>
      store.transact("work", async (tx) => {
        await markNotices(tx, notices, as, posts);
        if (channel?.edit && !next.isDigest) await keepLive(tx, notices, posts);
      });
    if (!channel)
      throw new Refusal("unavailable", "The channel is not connected. Set its variables, and start Drover again.");
    const isInDoubt = state !== "pending" && !channel.isIdempotent;
    const isRepeat = isInDoubt && !channel.findSent;
    const found = (isInDoubt && (await channel.findSent?.(message))) || [];
    if (found.length > 0 || (isRepeat && state === "resending")) return mark("sent", found);

    await mark(isRepeat ? "resending" : "sending");
    const posts = await channel
      .send(isRepeat ? { ...message, text: `(This may be a repeat.) ${message.text}` } : message)
      .catch(async (error: unknown) => {
        if (error instanceof Refusal) await mark(state);
        throw error;
      });
    await mark("sent", posts);
  }

  #rest(ms: number): Promise<void> {
    return nap(ms, this.#shutdown.signal);
  }
}

function byAddress(notices: Unsent[]): Map<string, Unsent[]> {
  return Map.groupBy(notices, ({ address }) => JSON.stringify(address));
}
