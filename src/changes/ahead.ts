// Whether a change is mended before anybody asks.

import { fitOf } from "../core/changes.ts";
import type { Config } from "../core/config-file.ts";
import { HOUR_MS } from "../core/durations.ts";
import { slot } from "../core/slots.ts";
import type { Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { type Judged, needsOwnGo } from "./clearance.ts";

/** Later ones wait an hour, then two, then four, so that a busy target costs little. */
const MENDS_AT_ONCE = 2;
export const MOST_MENDS_AHEAD = 8;

export const landingSettings = slot<Pick<Config, "landing" | "repos">>();

export function worksAhead(tx: Tx): boolean {
  return landingSettings.in(tx).some(({ landing }) => landing.ahead);
}

/** Pure. */
export function isDueForMend(work: Work, now: number): boolean {
  const fit = fitOf(work.change);
  return fit ? fit.verdict !== "clean" && mayMendNow(work, fit.commit, now) : false;
}

/** The bound on mends that nobody has asked for, whoever has noticed that `commit` no longer fits. Pure. */
export function mayMendNow({ change, result, standing }: Work, commit: string, now: number): boolean {
  const { approvals, mend, mended } = change;
  if (mend || approvals.merge || result === null || standing !== "requested") return false;
  if (!mended) return true;
  const waitMs = mended.times < MENDS_AT_ONCE ? 0 : HOUR_MS * 2 ** (mended.times - MENDS_AT_ONCE);
  return mended.gaveUpOn !== commit && mended.times < MOST_MENDS_AHEAD && now >= mended.lastAt + waitMs;
}

/** A commit that needs a go of its own would need another after each mend, so it waits for its `merge`. Pure. */
export function mayMendUnasked(work: Work, revision: Judged): boolean {
  return !needsOwnGo(revision, work.tainted);
}
