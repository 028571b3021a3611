import { setTimeout as sleep } from "node:timers/promises";

export const HOUR_MS = 3600_000;
export const DAY_MS = 24 * HOUR_MS;

/** Ends early, without an error, when `signal` aborts. */
export async function nap(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => {});
}
