// Answers the wake-ups. A ring is dismissed only after its run, so if this node dies in between, another answers it.

import { setMaxListeners } from "node:events";
import type { Tx } from "../store/store.ts";
import { persist, Sweeper } from "../store/sweeper.ts";
import type { Ring } from "../store/wake-ups.ts";
import { nextEpochs } from "./agents.ts";
import { type LoopParts, runAgent } from "./loop.ts";

type Turn = Ring & { epoch: number };

export class Dispatcher {
  readonly #parts: LoopParts;
  readonly #node: string;
  readonly #sweeper: Sweeper;
  readonly #leaving = new AbortController();
  readonly #shutdown = new AbortController();
  readonly #runs = new Map<Ring, Promise<void>>();
  readonly #answered = new Set<Ring>();
  /** Rings may have been taken in this node's name that it knows nothing of: before a restart, or by a commit that seemed to fail. */
  #isInDoubt = true;

  constructor(parts: LoopParts, node: string) {
    this.#parts = parts;
    this.#node = node;
    setMaxListeners(0, this.#leaving.signal, this.#shutdown.signal);
    this.#sweeper = new Sweeper("Waking agents", parts.store, ["wake-ups"], () => this.#sweep());
  }

  /** Each agent is handed back to the other nodes as soon as its model has answered. */
  async drain(): Promise<void> {
    this.#leaving.abort();
    await Promise.all(this.#runs.values());
  }

  async stop(): Promise<void> {
    this.#shutdown.abort();
    await this.drain();
    await this.#sweeper.stop();
  }

  async #sweep(): Promise<void> {
    const { store } = this.#parts;
    const answered = [...this.#answered];
    const isLeaving = this.#leaving.signal.aborted;
    const mustLook = this.#isInDoubt || isLeaving;
    this.#isInDoubt = true;
    const turns = await store.transact("dispatch", async (tx) => {
      if (mustLook) await store.wakeUps.handBack(tx, this.#node, [...this.#runs.keys()]);
      await store.wakeUps.dismiss(tx.db, answered);
      return isLeaving ? [] : this.#take(tx);
    });
    this.#isInDoubt = false;
    for (const ring of answered) this.#answered.delete(ring);
    for (const turn of turns) this.#answer(turn);
  }

  async #take(tx: Tx): Promise<Turn[]> {
    const { rings, hasMore } = await this.#parts.store.wakeUps.take(tx.db, this.#node);
    if (hasMore) tx.signal("wake-ups");
    const epochs = await nextEpochs(
      tx,
      rings.map(({ agent }) => agent),
    );
    return rings.map((ring) => ({ ...ring, epoch: epochs.get(ring.agent) ?? 0 }));
  }

  #answer(turn: Turn): void {
    const ending = { leaving: this.#leaving.signal, shutdown: this.#shutdown.signal };
    const run = persist(`Running ${turn.agent}`, () => runAgent(turn, this.#parts, ending), ending.leaving).then(() => {
      this.#runs.delete(turn);
      this.#answered.add(turn);
      this.#sweeper.request();
    });
    this.#runs.set(turn, run);
  }
}
