// Answers the wake-ups. One is dismissed only after its run, so if this node dies in between, another answers it.

import { setMaxListeners } from "node:events";
import type { Agent } from "../core/agents.ts";
import type { Tx } from "../store/store.ts";
import { persist, Sweeper } from "../store/sweeper.ts";
import type { WakeUp } from "../store/wake-ups.ts";
import { nextEpochs } from "./agents.ts";
import { type LoopParts, runAgent } from "./loop.ts";

type Turn = WakeUp & { woken: Agent | undefined };

export class Dispatcher {
  readonly #parts: LoopParts;
  readonly #node: string;
  readonly #sweeper: Sweeper;
  readonly #leaving = new AbortController();
  readonly #shutdown = new AbortController();
  readonly #runs = new Map<WakeUp, Promise<void>>();
  readonly #answered = new Set<WakeUp>();
  /** Wake-ups may have been taken in this node's name that it knows nothing of: before a restart, or by a commit that seemed to fail. */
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
    for (const wakeUp of answered) this.#answered.delete(wakeUp);
    for (const turn of turns) this.#answer(turn);
  }

  async #take(tx: Tx): Promise<Turn[]> {
    const { wakeUps, hasMore } = await this.#parts.store.wakeUps.take(tx.db, this.#node);
    if (hasMore) tx.signal("wake-ups");
    const agents = await nextEpochs(
      tx,
      wakeUps.map(({ agent }) => agent),
    );
    return wakeUps.map((wakeUp) => ({ ...wakeUp, woken: agents.find(({ id }) => id === wakeUp.agent) }));
  }

  #answer(turn: Turn): void {
    const ending = { leaving: this.#leaving.signal, shutdown: this.#shutdown.signal };
    const attempt = async (): Promise<void> => turn.woken && runAgent(turn.woken, this.#parts, ending);
    const run = persist(`Running ${turn.agent}`, attempt, ending.leaving).then(() => {
      this.#runs.delete(turn);
      this.#answered.add(turn);
      this.#sweeper.request();
    });
    this.#runs.set(turn, run);
  }
}
