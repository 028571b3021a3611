/** Runs a task once for all who ask for it at the same time, and aborts it when the last of them has given up. */
export class SharedTasks<Result> {
  readonly #running = new Map<string, { result: Promise<Result>; abort: AbortController; waiters: number }>();

  async join(key: string, signal: AbortSignal, start: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    signal.throwIfAborted();
    const abort = new AbortController();
    const task = this.#running.get(key) ?? { result: start(abort.signal), abort, waiters: 0 };
    this.#running.set(key, task);
    task.waiters++;
    const givenUp = Promise.withResolvers<never>();
    const giveUp = (): void => givenUp.reject(signal.reason);
    signal.addEventListener("abort", giveUp);
    try {
      return await Promise.race([task.result, givenUp.promise]);
    } finally {
      signal.removeEventListener("abort", giveUp);
      if (--task.waiters === 0) {
        this.#running.delete(key);
        task.abort.abort();
      }
    }
  }
}
