// The second stage of admission: a cheap model sorts a watched room's messages, a batch at a time. If it fails, they wait.

import { askForVerdict } from "../../agent/single-request.ts";
import { nap } from "../../core/durations.ts";
import type { Home } from "../../core/home.ts";
import { TRIAGE } from "../../core/ids.ts";
import type { People } from "../../core/team-config.ts";
import { countWaiting, type Lane, nextBatch, recordVerdicts } from "../../intake/triage-queue.ts";
import type { Models } from "../../model/models.ts";
import { OUTSIDERS } from "../../model/spending.ts";
import type { Priority, Store } from "../../store/store.ts";
import { Sweeper } from "../../store/sweeper.ts";
import { textInForce } from "../common/editable.ts";
import { GATHER, keepsGathering, pace } from "./pace.ts";
import { ADMIT, requestFor, verdictsIn } from "./request.ts";

const HELD_UP_MS = 30_000;
const RETRY_LOOK_MS = 2000;

export interface TriageParts {
  store: Store;
  models: Models;
  home: Home;
  people: People;
}

/** One runs for each lane. */
export class Triage {
  readonly #parts: TriageParts;
  readonly #lane: Lane;
  readonly #priority: Priority;
  readonly #sweeper: Sweeper;
  readonly #shutdown = new AbortController();
  #debtUntil = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(parts: TriageParts, lane: Lane) {
    this.#parts = parts;
    this.#lane = lane;
    // An asker may be waiting for an answer, and must not wait for the Workers' steps too.
    this.#priority = lane === "askers" ? "dispatch" : "work";
    this.#sweeper = new Sweeper("Triaging", parts.store, ["triage"], () => this.#sweep());
  }

  async stop(): Promise<void> {
    this.#shutdown.abort();
    await this.#sweeper.stop();
    clearTimeout(this.#timer);
  }

  async #sweep(): Promise<void> {
    const { store, models, home, people } = this.#parts;
    if (!(await this.#gather())) return;
    const { batch, request } = await store.transact(this.#priority, async (tx) => {
      const batch = await nextBatch(tx, this.#lane);
      return { batch, request: await requestFor(tx, await textInForce(tx, home, "admission"), people, batch) };
    });
    clearTimeout(this.#timer);
    if (batch.length === 0) {
      this.#timer = setTimeout(() => this.#sweeper.request(), RETRY_LOOK_MS);
      return;
    }

    const spender = {
      id: TRIAGE,
      role: "triage",
      work: null,
      person: this.#lane === "outsiders" ? OUTSIDERS : null,
    } as const;
    const outcome = await askForVerdict(
      (each) => models.ask(spender, each, this.#priority, this.#shutdown.signal),
      request,
      ADMIT.input,
    );
    if (outcome.kind === "aborted") return;
    if (outcome.kind === "unavailable") await this.#rest(Math.min(outcome.until - Date.now(), HELD_UP_MS));
    else if (outcome.kind === "cap" || outcome.kind === "no-model") await this.#rest(HELD_UP_MS);
    else {
      const verdicts = outcome.kind === "answer" ? verdictsIn(outcome.message) : new Map();
      const foundRequest = await store.transact(this.#priority, (tx) => recordVerdicts(tx, batch, verdicts));
      // Where people ask for things without sounding like it, their talk is no chatter.
      this.#debtUntil =
        foundRequest && this.#lane === "members" ? 0 : pace(this.#lane, this.#debtUntil, Date.now()).debtUntil;
    }
    this.#sweeper.request();
  }

  /** Returns whether anything waits. */
  async #gather(): Promise<boolean> {
    const count = (): Promise<number> =>
      this.#parts.store.transact(this.#priority, (tx) => countWaiting(tx, this.#lane));
    const started = Date.now();
    const heldMs = pace(this.#lane, this.#debtUntil, started).waitMs;
    let [before, waiting] = [0, await count()];
    while (
      keepsGathering(this.#lane, { waiting, before, gatheredMs: Date.now() - started, heldMs }) &&
      !this.#shutdown.signal.aborted
    ) {
      await this.#rest(GATHER.quietMs);
      [before, waiting] = [waiting, await count()];
    }
    return waiting > 0 && !this.#shutdown.signal.aborted;
  }

  #rest(ms: number): Promise<void> {
    return nap(Math.max(ms, 0), this.#shutdown.signal);
  }
}
