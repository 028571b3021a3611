import { Interruption, messageOf } from "../core/errors.ts";
import { log } from "../core/log.ts";
import type { Backoff } from "../core/retry.ts";
import { retry } from "../core/retry.ts";
import type { Signal } from "./signals.ts";
import type { Store } from "./store.ts";

const BACKOFF: Backoff = { firstMs: 500, longestMs: 30_000 };
const LONGEST_ALARM_MS = 30_000;

export interface Service {
  stop(): Promise<void>;
}

/** Runs `sweep` at the start and after each signal, one at a time, until one has begun after the latest signal. */
export class Sweeper {
  readonly #name: string;
  readonly #sweep: () => Promise<void>;
  readonly #stopListening: () => void;
  readonly #stopping = new AbortController();
  #timer: NodeJS.Timeout | undefined;
  #alarm: NodeJS.Timeout | undefined;
  #wanted = false;
  #running: Promise<void> | undefined;

  constructor(name: string, store: Store, signals: Signal[], sweep: () => Promise<void>) {
    this.#name = name;
    this.#sweep = sweep;
    this.#stopListening = store.on(signals, () => this.request());
    this.request();
  }

  /** Also sweeps this often. */
  every(ms: number): this {
    this.#timer = setInterval(() => this.request(), ms);
    return this;
  }

  /** Also sweeps at this time. A timeout does not run while the machine sleeps, so a long one is taken in pieces. */
  at(time: Date | undefined): void {
    clearTimeout(this.#alarm);
    if (time && !this.#stopping.signal.aborted)
      this.#alarm = setTimeout(
        () => this.request(),
        Math.min(Math.max(time.getTime() - Date.now(), 1), LONGEST_ALARM_MS),
      );
  }

  request(): void {
    this.#wanted = true;
    this.#running ??= Promise.resolve().then(() => this.#drain());
  }

  /** For a sweep that has waited for its turn and has read nothing yet: it also answers the signals that came meanwhile. */
  catchUp(): void {
    this.#wanted = false;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    clearInterval(this.#timer);
    clearTimeout(this.#alarm);
    this.#stopListening();
    await this.#running;
  }

  async #drain(): Promise<void> {
    while (this.#wanted && !this.#stopping.signal.aborted) {
      this.#wanted = false;
      await persist(this.#name, this.#sweep, this.#stopping.signal);
    }
    this.#running = undefined;
  }
}

/** Tries until it succeeds, so that a database server's restart only delays things. */
export async function persist(doing: string, attempt: () => Promise<void>, giveUp: AbortSignal): Promise<void> {
  if (giveUp.aborted) return;
  let lastFault: string | undefined;
  const onFailure = (error: unknown): "reset" | undefined => {
    const isRepeat = messageOf(error) === lastFault;
    lastFault = messageOf(error);
    // The node's session has logged that the database is gone, and work should resume as soon as it is back.
    if (error instanceof Interruption) return "reset";
    log.error(doing, error, isRepeat);
    return undefined;
  };
  await retry(attempt, { backoff: BACKOFF, signal: giveUp, onFailure }).catch(() => {});
}

/** Tries again for as long as it is only interrupted. */
export function outlast<Result>(attempt: () => Promise<Result>, giveUp: AbortSignal): Promise<Result> {
  const onFailure = (error: unknown): "reset" => {
    if (!(error instanceof Interruption) || giveUp.aborted) throw error;
    return "reset";
  };
  return retry(attempt, { backoff: BACKOFF, onFailure });
}
