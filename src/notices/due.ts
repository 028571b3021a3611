// What an address gets next, and when. Pure.

import type { Config } from "../core/config-file.ts";
import { isForge } from "../core/forge.ts";
import type { Decision, Event, Notice } from "../core/messages.ts";
import { isQuiet } from "../core/quiet-hours.ts";
import { entryOf } from "../core/team-config.ts";

const STALE_AFTER_MS = 30 * 60_000;
const MERGED_AT_MOST = 8;
/** Time for a push, a pull request and a turn of the Router, and not for a person to doubt that they were heard. */
const RECEIPT_WAITS_MS = 12_000;
/** Somebody who has just written is awake, whatever their quiet hours say. */
const AWAKE_FOR_MS = 10 * 60_000;

export type Unsent = Notice & {
  at: Date;
  /** Its decision, while that is open. */
  asks: Pick<Decision, "id" | "number" | "code" | "options" | "isQuestion"> | undefined;
  /** Of the open offers that it shows, if it speaks for several work items. */
  codes?: string[] | null;
  /** The person who must decide, where others read along. */
  callsFor: string | null;
  isUrgent: boolean;
  /** The message that it answers. */
  answers: Pick<Event, "post" | "subject" | "kind" | "at"> | undefined;
};

export interface Next {
  notices: Unsent[];
  isDigest: boolean;
}

/** The notices that make up the next message: those in doubt, or all that have gone stale, or all that are due. */
export function nextMessage(unsent: Unsent[], now: number): Next {
  // A question that still needs its answer is never out of date.
  const isStale = (notice: Unsent): boolean => now - notice.at.getTime() > STALE_AFTER_MS && !notice.asks;
  const inDoubt = unsent.filter((notice) => notice.state !== "pending");
  if (inDoubt.length > 0) return { notices: inDoubt, isDigest: inDoubt.length > 1 && inDoubt.every(isStale) };
  const stale = unsent.filter(isStale);
  if (stale.length > 1) return { notices: stale, isDigest: true };
  const end = unsent.findIndex((notice, index) => index === MERGED_AT_MOST || !mayJoin(unsent.slice(0, index), notice));
  return { notices: end === -1 ? unsent : unsent.slice(0, end), isDigest: false };
}

/** A message mentions one person, and on a forge it stands in the thread of the one comment that it answers. */
function mayJoin(earlier: Unsent[], { address, callsFor, answers, resolves }: Unsent): boolean {
  return earlier.every(
    (other) =>
      (!callsFor || !other.callsFor || callsFor === other.callsFor || address.channel === "email") &&
      (!isForge(address.channel) || (other.answers?.post === answers?.post && other.resolves === resolves)),
  );
}

export function isHeld(notice: Unsent, { people, timezone }: Pick<Config, "people" | "timezone">, now: Date): boolean {
  const { person, isUrgent, answers, state } = notice;
  const [, entry] = (person && entryOf(people, person)) || [];
  if (!entry?.quiet || isUrgent || state !== "pending") return false;
  const isAwake =
    answers !== undefined && answers.kind !== "recurring-timer" && now.getTime() - answers.at.getTime() < AWAKE_FOR_MS;
  return !isAwake && isQuiet(entry.quiet, now, entry.timezone ?? timezone);
}

/** It was answered elsewhere before it could be asked here. */
export function isMoot({ kind, decision, asks, state }: Unsent): boolean {
  return kind === "decision" && decision !== null && !asks && state === "pending";
}

/**
 * Of what is due at one address. A receipt is needless once its results are there. Until then it waits a moment, unless
 * something else is to be sent anyway. On `api` nothing is sent, so nothing is saved by waiting.
 */
export function sortOutReceipts(due: Unsent[], now: number): { needless: Unsent[]; waiting: Unsent[] } {
  const receipts = due.filter(
    ({ receiptFor, state, address }) => receiptFor && state === "pending" && address.channel !== "api",
  );
  const needless = receipts.filter((receipt) => {
    const later = due.slice(due.indexOf(receipt) + 1);
    return receipt.receiptFor?.every((id) => later.some(({ work, works }) => work === id || works?.includes(id)));
  });
  const mayWait = due.every((notice) => receipts.includes(notice) && now - notice.at.getTime() < RECEIPT_WAITS_MS);
  return { needless, waiting: mayWait ? receipts : [] };
}
