// The second stage of admission: a cheap model sorts a watched room's messages, a batch at a time. If it fails, they wait.

import { askForVerdict } from "../../agent/single-request.ts";
import { nap } from "../../core/durations.ts";
import { Interruption } from "../../core/errors.ts";
import type { Home } from "../../core/home.ts";
import { TRIAGE } from "../../core/ids.ts";
import { log } from "../../core/log.ts";
import type { People } from "../../core/team-config.ts";
import { countWaiting, type Lane, nextBatch, recordVerdicts, type Waiting } from "../../intake/triage-queue.ts";
import type { Models } from "../../model/models.ts";
import type { ModelRequest } from "../../model/request.ts";
import { OUTSIDERS } from "../../model/spending.ts";
import type { Priority, Store } from "../../store/store.ts";
import { Sweeper } from "../../store/sweeper.ts";
import { textInForce } from "../common/editable.ts";
import { GATHER, keepsGathering, pace } from "./pace.ts";
import { ADMIT, requestFor, verdictsIn } from "./request.ts";

/** An asker must not wait for the verdicts on another thread's chatter. */
const CALLS_AT_ONCE: Record<Lane, number> = { askers: 4, members: 1, outsiders: 1 };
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
  /** The batches that the model is judging. */
  readonly #calls = new Map<Waiting[], Promise<void>>();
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
    await Promise.all(this.#calls.values());
    clearTimeout(this.#timer);
  }

  async #sweep(): Promise<void> {
    const { store, home, people } = this.#parts;
    if (this.#calls.size >= CALLS_AT_ONCE[this.#lane] || !(await this.#gather())) return;
    const busy = [...this.#calls.keys()].flat();
    const { batch, request } = await store.transact(this.#priority, async (tx) => {
      const batch = await nextBatch(tx, this.#lane, busy);
      return { batch, request: await requestFor(tx, await textInForce(tx, home, "admission"), people, batch) };
    });
    clearTimeout(this.#timer);
    if (batch.length === 0) {
      this.#timer = setTimeout(() => this.#sweeper.request(), RETRY_LOOK_MS);
      return;
    }
    this.#calls.set(batch, this.#seeThrough(batch, request));
    this.#sweeper.request();
  }

  /** After an error the batch still waits, and a later sweep reads it anew. */
  async #seeThrough(batch: Waiting[], request: ModelRequest): Promise<void> {
    try {
      await this.#judge(batch, request);
    } catch (error) {
      if (!(error instanceof Interruption)) log.error("Triaging", error);
      await this.#rest(error instanceof Interruption ? RETRY_LOOK_MS : HELD_UP_MS);
    }
    this.#calls.delete(batch);
    this.#sweeper.request();
  }

  async #judge(batch: Waiting[], request: ModelRequest): Promise<void> {
    const { store, models } = this.#parts;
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
