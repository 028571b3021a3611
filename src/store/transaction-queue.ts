// Which transaction of this node's runs next, and what else may happen before it.

import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import PQueue from "p-queue";

/** A person waits on `conversation`; hundreds of Workers must not hold it up. */
const PRIORITIES = { conversation: 2, dispatch: 1, work: 0, upkeep: -1 };
export type Priority = keyof typeof PRIORITIES;

/** Enough for the Router's request to leave. */
const LOOPS_AFTER_CONVERSATION = 6;
/** In a row: after the message, and after the wake-up. */
const MOST_PAUSES_SKIPPED = 2;

export class TransactionQueue {
  readonly #queue = new PQueue({ concurrency: 1 });
  #isHurried = false;
  #pausesSkipped = 0;

  run<Result>(priority: Priority, transaction: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const runAndPause = async (): Promise<void> => {
        this.#isHurried = false;
        await transaction().then(resolve, reject);
        await this.#pause(priority);
      };
      void this.#queue.add(runAndPause, { priority: PRIORITIES[priority] });
    });
  }

  /** For the transaction that is running, when it has woken the Router. */
  hurry(): void {
    this.#isHurried = true;
  }

  /** Lets those that are waiting run, and no later one. */
  async close(): Promise<void> {
    await this.#queue.onIdle();
    this.#queue.pause();
  }

  /**
   * Lets whatever follows from a transaction happen before the next is chosen, and keeps the embedded database, which
   * computes on this thread, from starving sockets and timers. Between a message and the Router's step those must wait,
   * or the answers of hundreds of Workers would be read first.
   */
  async #pause(after: Priority): Promise<void> {
    await new Promise((resolve) => process.nextTick(resolve));
    const leadsToRouter =
      (after === "conversation" && this.#isHurried) ||
      (after === "dispatch" && this.#queue.sizeBy({ priority: PRIORITIES.conversation }) > 0);
    if (leadsToRouter && this.#pausesSkipped++ < MOST_PAUSES_SKIPPED) return;
    this.#pausesSkipped = 0;
    for (let loops = after === "conversation" ? LOOPS_AFTER_CONVERSATION : 1; loops > 0; loops--)
      await yieldToEventLoop();
  }
}
