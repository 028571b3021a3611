// Trying again, with waits that grow. Everything that backs off does it through here.

import { nap } from "./durations.ts";

export interface Backoff {
  firstMs: number;
  longestMs: number;
  /** Each wait is this many times the one before. The default is 2. */
  factor?: number;
}

export interface RetryOptions {
  backoff: Backoff;
  /** Once it aborts, the latest failure is thrown. An attempt that is under way is not cut short. */
  signal?: AbortSignal;
  /** Called before each wait. It throws to give up, and returns "reset" to make the wait the shortest again. */
  onFailure(error: unknown): "reset" | undefined;
}

/** How long to wait after this many failures in a row. */
export function waitAfter(failures: number, { firstMs, longestMs, factor = 2 }: Backoff): number {
  return Math.min(firstMs * factor ** (failures - 1), longestMs);
}

export async function retry<Result>(
  attempt: () => Promise<Result>,
  { backoff, signal = new AbortController().signal, onFailure }: RetryOptions,
): Promise<Result> {
  for (let failures = 1; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (signal.aborted) throw error;
      if (onFailure(error) === "reset") failures = 1;
      await nap(waitAfter(failures, backoff), signal);
      if (signal.aborted) throw error;
    }
  }
}
