// What an address gets next. Pure.
import type { Notice } from "../core/messages.ts";
import { clip, count, lines, oneLine } from "../core/text.ts";
import { pageOf, type RemoteText } from "./links.ts";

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

/** A line each. The whole of them is behind links, or else in a file. */
export function digestOf(notices: Notice[], publicUrl: string | undefined): RemoteText {
  const shown = notices.slice(-DIGEST_LINES);
  const text = lines(
    `${count(notices.length, "notice")} could not be sent in time${shown.length < notices.length ? ". The latest" : ""}:`,
    ...shown.map(
      (notice) => `- ${clip(oneLine(notice.text), 120)} (${publicUrl ? pageOf(notice, publicUrl) : notice.id})`,
    ),
  );
  if (publicUrl) return { text };
  const content = notices.map((notice) => notice.details ?? notice.text).join("\n\n---\n\n");
  return { text, file: { name: "notices.md", content } };
}
