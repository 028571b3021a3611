// Sends stored notices, in order per address. It is the only thing that retries a send.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, Refusal } from "../core/errors.ts";
import { log } from "../core/log.ts";
import type { Notice } from "../core/messages.ts";
import type { Store } from "../store/store.ts";
import { Sweeper } from "../store/sweeper.ts";
import type { Channel } from "./channel.ts";
import { digestOf, nextMessage, type Unsent } from "./digest.ts";
import { forRemoteReader } from "./links.ts";

const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 5 * 60_000;

/** An address that is being sent to, or is resting after a failure. It holds up no other. */
interface Lane {
  failures: number;
  activity?: Promise<void>;
}

export class Outbox {
  readonly #store: Store;
  readonly #channels: Record<string, Channel>;
  readonly #publicUrl: string | undefined;
  readonly #sweeper: Sweeper;
  readonly #lanes = new Map<string, Lane>();
  readonly #shutdown = new AbortController();

  constructor(store: Store, channels: Record<string, Channel>, publicUrl?: string) {
    this.#publicUrl = publicUrl;
    this.#store = store;
    this.#channels = channels;
    this.#sweeper = new Sweeper("Sending notices", store, ["notices"], () => this.#sweep());
  }

  async stop(): Promise<void> {
    this.#shutdown.abort();
    await this.#sweeper.stop();
    await Promise.all([...this.#lanes.values()].map((lane) => lane.activity));
  }

  async #sweep(): Promise<void> {
    // A lane that finishes while the notices are being read would otherwise be given one that it has just sent.
    const busy = new Set([...this.#lanes].filter(([, lane]) => lane.activity).map(([address]) => address));
    for (const [address, notices] of Map.groupBy(await this.#unsent(), (notice) => JSON.stringify(notice.address))) {
      if (busy.has(address)) continue;
      const lane = this.#lanes.get(address) ?? { failures: 0 };
      this.#lanes.set(address, lane);
      lane.activity = this.#serve(lane, nextMessage(notices, Date.now())).then(() => {
        lane.activity = undefined;
        if (lane.failures === 0) this.#lanes.delete(address);
        this.#sweeper.request();
      });
    }
  }

  async #serve(lane: Lane, notices: Unsent[]): Promise<void> {
    try {
      await this.#send(notices);
      lane.failures = 0;
    } catch (error) {
      if (lane.failures === 0) log.warn(`Could not send a notice (${messageOf(error)}); it will be tried again.`);
      const wait = Math.min(FIRST_WAIT_MS * 2 ** lane.failures++, LONGEST_WAIT_MS);
      await sleep(wait, undefined, { signal: this.#shutdown.signal }).catch(() => {});
    }
  }

  async #send(notices: Unsent[]): Promise<void> {
    const [first] = notices as [Unsent];
    const { id: key, address, state } = first;
    const channel = this.#channels[address.channel];
    if (!channel) throw new Refusal("unavailable", `the channel ${address.channel} is not connected`);
    const message = {
      key,
      address,
      ...(notices.length > 1 ? digestOf(notices, this.#publicUrl) : forRemoteReader(first, this.#publicUrl)),
    };

    const isInDoubt = state !== "pending" && !channel.isIdempotent;
    const isRepeat = isInDoubt && !channel.wasSent;
    const isOver = isRepeat ? state === "resending" : isInDoubt && (await channel.wasSent?.(message));
    if (!isOver) {
      await this.#mark(notices, isRepeat ? "resending" : "sending");
      try {
        await channel.send(isRepeat ? { ...message, text: `(This may be a repeat.) ${message.text}` } : message);
      } catch (error) {
        if (error instanceof Refusal) await this.#mark(notices, state);
        throw error;
      }
    }
    await this.#mark(notices, "sent");
  }

  async #mark(notices: Notice[], state: Notice["state"]): Promise<void> {
    const ids = notices.map(({ id }) => id);
    await this.#store.transact("work", ({ db }) =>
      db.updateTable("notices").set({ state }).where("id", "in", ids).execute(),
    );
  }

  async #unsent(): Promise<Unsent[]> {
    const rows = await this.#store.transact("work", ({ db }) =>
      db
        .selectFrom("notices")
        .leftJoin("decisions", "decisions.id", "notices.decision")
        .selectAll("notices")
        .select("decisions.state as decisionState")
        .where("notices.state", "<>", "sent")
        .orderBy("notices.seq")
        .execute(),
    );
    return rows.map((row) => ({ ...row, isDecisionOpen: row.decisionState === "open" }));
  }
}
