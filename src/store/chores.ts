import { slot } from "../core/slots.ts";
import { isForgetting } from "./forgettings.ts";
import type { Signal } from "./signals.ts";
import type { Store, Tx } from "./store.ts";
import { Sweeper } from "./sweeper.ts";

/** A shared transaction takes no further chore after this long, since everything else waits for it. */
const SHARE_FOR_MS = 10;

/** What the leading node does in one transaction at its start, after each of its signals, and at intervals. */
export interface Chore {
  name: string;
  signals?: Signal[];
  everyMs?: number;
  /** A person waits for it, so it goes ahead of Workers. */
  isUrgent?: boolean;
  /** May return when it is next due. If another chore of its transaction fails, it is rolled back and run again. */
  run(tx: Tx): Promise<Date | undefined> | Promise<void>;
}

export const chores = slot<Chore>();

export function startChores(store: Store, all: Chore[]): Sweeper[] {
  const shared = new SharedTransactions(store);
  return all.map(({ name, signals = [], everyMs, isUrgent, run }) => {
    let hasFailed = false;
    const step: Step = (tx) => {
      sweeper.catchUp();
      return run(tx);
    };
    const alone = (): Promise<DueAt> =>
      store.transact(isUrgent ? "conversation" : "work", async (tx) => ((await mustRest(tx)) ? undefined : step(tx)));
    const sweeper: Sweeper = new Sweeper(name, store, [...signals, "forgetting"], async () => {
      // One that keeps failing must not keep undoing the others.
      const running = isUrgent || hasFailed ? alone() : shared.run(step).catch(alone);
      hasFailed = true;
      const dueAt = await running;
      hasFailed = false;
      sweeper.at(dueAt instanceof Date ? dueAt : undefined);
    });
    return everyMs ? sweeper.every(everyMs) : sweeper;
  });
}

/** A chore may copy words from one table to another. */
function mustRest(tx: Tx): Promise<boolean> {
  return isForgetting(tx, "early");
}

type Step = Chore["run"];
type DueAt = Awaited<ReturnType<Step>>;
type Waiting = { step: Step } & PromiseWithResolvers<DueAt>;

/** One signal wakes many chores, and most find nothing to do. A transaction for each would cost more than their queries. */
class SharedTransactions {
  readonly #store: Store;
  readonly #waiting: Waiting[] = [];
  #isRunning = false;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Rejects if any step of its transaction fails. */
  run(step: Step): Promise<DueAt> {
    const waiting = { step, ...Promise.withResolvers<DueAt>() };
    this.#waiting.push(waiting);
    if (!this.#isRunning) void this.#drain();
    return waiting.promise;
  }

  async #drain(): Promise<void> {
    this.#isRunning = true;
    while (this.#waiting.length > 0) {
      const done: DueAt[] = [];
      try {
        await this.#store.transact("work", (tx) => this.#runSome(tx, done));
        for (const dueAt of done) this.#waiting.shift()?.resolve(dueAt);
      } catch (error) {
        for (const { reject } of this.#waiting.splice(0)) reject(error);
      }
    }
    this.#isRunning = false;
  }

  async #runSome(tx: Tx, done: DueAt[]): Promise<void> {
    const [isResting, endsAt] = [await mustRest(tx), performance.now() + SHARE_FOR_MS];
    for (const { step } of this.#waiting) {
      done.push(isResting ? undefined : await step(tx));
      if (performance.now() > endsAt) return;
    }
  }
}
