// How and where a command was said, which decides what a bare word is about.

import { sql } from "kysely";
import type { WorkId } from "../../core/ids.ts";
import type { Event, Notice } from "../../core/messages.ts";
import { inRoom } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";
import { isHome, subscribersOf } from "../../work/subscriptions.ts";
import type { Situation } from "./binding.ts";

export interface Manner extends Pick<Situation, "isAddressed" | "isReply"> {
  /** The notices that it replies to. */
  answers: Notice[];
  /** It replies to that very post, and not to the thread which the post began. */
  isToOnePost?: boolean;
  /** Given where a yes counts only with its decision's code. */
  codes?: string[];
}

/** With no outcome, the word turns out to be conversation. */
export type Outcome = { reply?: string; receiptFor?: WorkId[]; isPlain?: boolean } | undefined;

/** The work that the notice it replies to, or else its thread, is about. */
export async function workHere(tx: Tx, event: Event, { answers }: Manner): Promise<WorkId[]> {
  const notices = answers.length > 0 ? answers : await noticesOfThread(tx, event);
  const subscribed = (await subscribersOf(tx, event.thread)).filter((work) => isHome(work, event.thread));
  const named = notices.flatMap(({ work, works }) => work ?? works ?? []);
  return [...new Set([...named, ...subscribed.map(({ id }) => id)])];
}

export async function noticesOfThread(
  { db }: Tx,
  { address }: Event,
): Promise<Pick<Notice, "work" | "works" | "decision">[]> {
  if (address.thread === undefined) return [];
  return db
    .selectFrom("notices")
    .select(["work", "works", "decision"])
    .where(sql`address ->> 'thread'`, "=", address.thread)
    .where(inRoom(address))
    .execute();
}
