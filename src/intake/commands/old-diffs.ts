// An answer is about the commit that its person was shown. Once another has replaced that, a go would approve what
// nobody has seen.

import { CLOCK_GRAIN_MS, isSameOffer } from "../../changes/offers.ts";
import { OWNER } from "../../core/authority.ts";
import type { Decision, Event, Notice } from "../../core/messages.ts";
import { puts } from "../../notices/notices.ts";
import { inConversation, isAmong, WAS_SHOWN } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";
import type { Manner } from "./manner.ts";

type Shown = Pick<Notice, "commit"> & { at: Date };

type Place = Pick<Manner, "answers" | "isToOnePost">;

export async function isUnderOldDiff(tx: Tx, decision: Decision, event: Event, place: Place): Promise<boolean> {
  if (decision.state !== "open") return false;
  const shown = await lastShown(tx, decision, event, place);
  // Before any diff, a go is one in advance.
  if (!shown?.commit || (await isSameOffer(tx, decision, shown.commit))) return false;
  return event.kind === "press" || decision.askedAt !== null || !(await hasCorrected(tx, decision, event, shown.at));
}

/** Whether its sender has been shown the commit that is on offer now. */
export async function hasSeenOffer(tx: Tx, decision: Decision, event: Event): Promise<boolean> {
  if (!decision.commit || !decision.askedAt) return false;
  const shown = await lastShown(tx, decision, event, { answers: [] });
  return isSameOffer(tx, decision, shown?.commit ?? "");
}

/** The notice that it stands under, or the latest in its thread, or else anywhere, of those that were there when it was written. */
async function lastShown(
  { db }: Tx,
  decision: Decision,
  event: Event,
  { answers, isToOnePost }: Place,
): Promise<Shown | undefined> {
  const { work, commit } = decision;
  // A go that was withdrawn and asked for again has the same number.
  const earlier = db
    .selectFrom("decisions")
    .select("id")
    .where("work", "=", work)
    .where("state", "!=", "open")
    .where("commit", "is not", null);
  const notices = db
    .selectFrom("notices")
    .select(["commit", "at"])
    .where(({ or, eb }) => or([puts(decision), ...(commit ? [eb("decision", "in", earlier)] : [])]))
    .orderBy("seq", "desc");
  const above = isAmong(
    "id",
    answers.map((notice) => notice.id),
  );
  const inThread = event.address.thread !== undefined && !isToOnePost ? [inConversation(event.address)] : [];
  const writtenBy = new Date(event.at.getTime() + CLOCK_GRAIN_MS);
  const sent = notices.where(({ or, and, eb }) => or([above, and([WAS_SHOWN, eb("at", "<=", writtenBy)])]));
  const here = await sent.where(({ or }) => or([above, ...inThread])).executeTakeFirst();
  return here ?? sent.executeTakeFirst();
}

/** Whoever corrects work and then says go knows that its diff is still to come. */
async function hasCorrected({ db }: Tx, { work, person }: Decision, { sender }: Event, since: Date): Promise<boolean> {
  const corrections = await db
    .selectFrom("mail")
    .innerJoin("work", "work.worker", "mail.agent")
    .leftJoin("events", "events.id", "mail.source")
    .select(["events.sender", "mail.isTyped"])
    .where("work.id", "=", work)
    .where("mail.kind", "=", "correction")
    .where("mail.at", ">", since)
    .execute();
  // What is typed at the work itself is no event. Only on the owner's work can it be nobody else's.
  const typist = person === OWNER.id ? person : undefined;
  return corrections.some((each) => (each.sender?.id ?? (each.isTyped && typist)) === sender.id);
}
