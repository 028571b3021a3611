// When triage is asked. Pure.
import type { Lane } from "../../intake/triage-queue.ts";

/** A batch goes once its room has been quiet for a moment, or it has been gathered for long enough. */
export const GATHER = { quietMs: 1000, enough: 40 };

/** Steady chatter is gathered for longer: `atOnce` calls, then one in each interval. Nobody waits on an outsider. */
const PACES: Record<Lane, { longestMs: number; atOnce: number; intervalMs: number }> = {
  askers: { longestMs: 0, atOnce: 20, intervalMs: 1000 },
  members: { longestMs: 4000, atOnce: 20, intervalMs: 30_000 },
  outsiders: { longestMs: 4000, atOnce: 12, intervalMs: 120_000 },
};

/** `before` is how many waited a quiet moment ago. A full batch goes at once, even if it is held. */
export function keepsGathering(
  lane: Lane,
  state: { waiting: number; before: number; gatheredMs: number; heldMs: number },
): boolean {
  const { waiting, before, gatheredMs, heldMs } = state;
  const isGrowing = waiting > before && gatheredMs < PACES[lane].longestMs;
  return waiting > 0 && waiting < GATHER.enough && (isGrowing || gatheredMs < heldMs);
}

/** `debtUntil` is when all earlier calls will have been paid off. Returns how long to wait, and the debt after this call. */
export function pace(lane: Lane, debtUntil: number, now: number): { waitMs: number; debtUntil: number } {
  const { atOnce, intervalMs } = PACES[lane];
  const from = Math.max(debtUntil, now);
  return { waitMs: Math.max(from - now - (atOnce - 1) * intervalMs, 0), debtUntil: from + intervalMs };
}
