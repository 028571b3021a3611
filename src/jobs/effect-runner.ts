// The one runner for effects outside Drover. An effect is stored before it runs, outlasts an outage, and is recorded once.

import { messageOf, Refusal } from "../core/errors.ts";
import type { JobResult } from "../core/jobs.ts";
import { type Backoff, retry } from "../core/retry.ts";
import type { Signal } from "../store/signals.ts";
import type { Store, Tx } from "../store/store.ts";
import { persist, Sweeper } from "../store/sweeper.ts";

const BACKOFF: Backoff = { firstMs: 1000, longestMs: 60_000 };

export interface OutsideEffect {
  id: string;
  /** The effects of one lane run one at a time, in order. No lane holds up another. */
  lane: string;
  /** The channel that is shown as failing while this is being tried again. */
  channel: string;
  /** One attempt. */
  perform(): Promise<JobResult>;
  /** Whether a failure that may pass is tried again. If not, it is the result. */
  isPatient: boolean;
  /** Asked before each further attempt. */
  isCancelled?(tx: Tx): Promise<boolean>;
  /** Stores the result, so that the effect is no longer pending. */
  finish(tx: Tx, result: JobResult): Promise<void>;
}

/** A table of effects. */
export interface EffectQueue {
  signal: Signal;
  /** All that have no result yet, oldest first, including those that are under way. */
  pending(tx: Tx): Promise<OutsideEffect[]>;
}

export interface EffectRunnerParts {
  store: Store;
  queues: EffectQueue[];
  /** Called with no problem once the trouble is over. */
  onTrouble(channel: string, problem?: string): void;
}

export class EffectRunner {
  readonly #parts: EffectRunnerParts;
  readonly #sweeper: Sweeper;
  readonly #busyLanes = new Map<string, Promise<void>>();
  readonly #shutdown = new AbortController();

  constructor(parts: EffectRunnerParts) {
    const signals = parts.queues.map(({ signal }) => signal);
    this.#parts = parts;
    this.#sweeper = new Sweeper("Running errands and actions", parts.store, signals, () => this.#sweep());
  }

  /** An attempt that is under way is waited for and recorded. The next leader takes up the rest. */
  async stop(): Promise<void> {
    this.#shutdown.abort();
    await this.#sweeper.stop();
    await Promise.all(this.#busyLanes.values());
  }

  async #sweep(): Promise<void> {
    const { store, queues } = this.#parts;
    // A lane that finishes while the queues are being read would otherwise be given the effect that it has just done.
    const busy = new Set(this.#busyLanes.keys());
    const pending = await store.transact("work", async (tx) => {
      const effects: OutsideEffect[] = [];
      for (const queue of queues) effects.push(...(await queue.pending(tx)));
      return effects;
    });
    for (const [lane, [first]] of Map.groupBy(pending, (effect) => effect.lane)) {
      if (!first || busy.has(lane) || this.#shutdown.signal.aborted) continue;
      const run = this.#run(first).then(() => {
        this.#busyLanes.delete(lane);
        this.#sweeper.request();
      });
      this.#busyLanes.set(lane, run);
    }
  }

  async #run(effect: OutsideEffect): Promise<void> {
    const result = await this.#resultOf(effect);
    if (!result) return;
    const finish = (): Promise<void> => this.#parts.store.transact("work", (tx) => effect.finish(tx, result));
    // The first try is made even during a shutdown, so that the next leader does not repeat the effect.
    await finish().catch(() => persist(`Finishing ${effect.id}`, finish, this.#shutdown.signal));
  }

  /** Undefined if the effect is cancelled, or the runner stops, before there is one. */
  async #resultOf(effect: OutsideEffect): Promise<JobResult | undefined> {
    const { store, onTrouble } = this.#parts;
    let isInTrouble = false;
    const attempt = async (): Promise<JobResult | undefined> => {
      if (isInTrouble && effect.isCancelled && (await store.transact("work", effect.isCancelled))) return undefined;
      return effect.perform().catch((error: unknown) => {
        if (effect.isPatient && mayPass(error)) throw error;
        return { ok: false, text: messageOf(error) };
      });
    };
    const onFailure = (error: unknown): undefined => {
      isInTrouble = true;
      onTrouble(effect.channel, messageOf(error));
    };
    try {
      const result = await retry(attempt, { backoff: BACKOFF, signal: this.#shutdown.signal, onFailure });
      if (isInTrouble) onTrouble(effect.channel);
      return result;
    } catch {
      return undefined;
    }
  }
}

/** An outage ends, and a revoked token gets replaced. Any other refusal is final. */
function mayPass(error: unknown): boolean {
  return !(error instanceof Refusal) || error.code === "unavailable" || error.code === "unauthorized";
}
