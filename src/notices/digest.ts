// What an address gets next. Pure.
import type { Notice } from "../core/messages.ts";
import { clip, count, lines, oneLine } from "../core/text.ts";

const STALE_AFTER_MS = 30 * 60_000;
const DIGEST_LINES = 15;

export type Unsent = Notice & { at: Date; isDecisionOpen: boolean };

/** The notices that make up the next message: the one in doubt, or all that have gone stale, or the oldest. */
export function nextMessage(unsent: Unsent[], now: number): Unsent[] {
  const inDoubt = unsent.filter((notice) => notice.state !== "pending");
  if (inDoubt.length > 0) return inDoubt;
  // A question that still needs its answer is never out of date.
  const stale = unsent.filter((notice) => now - notice.at.getTime() > STALE_AFTER_MS && !notice.isDecisionOpen);
  return stale.length > 1 && stale[0] === unsent[0] ? stale : unsent.slice(0, 1);
}

export function digestOf(notices: Notice[]): string {
  const shown = notices.slice(-DIGEST_LINES);
  return lines(
    `${count(notices.length, "notice")} could not be sent in time${shown.length < notices.length ? ". The latest" : ""}:`,
    ...shown.map((notice) => `- ${clip(oneLine(notice.text), 120)} (${notice.id})`),
  );
}
