// A go under a diff means that diff. Once another has replaced it, the go would approve what nobody has seen.

import type { Decision, Event, Notice } from "../../core/messages.ts";
import { inConversation, isAmong } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";

/** `under` are the notices of the post that it replies to, or whose button it is. */
export async function isUnderOldDiff(tx: Tx, decision: Decision, event: Event, under: Notice[]): Promise<boolean> {
  if (decision.state !== "open" || decision.outdatedUpTo === 0) return false;
  const isPress = event.kind === "press";
  const posted = under.filter((notice) => notice.decision === decision.id).map(({ id }) => id);
  // A button stands under one post. Words stand under all of their thread.
  const readsOn = isPress ? posted.length === 0 : event.address.thread !== undefined;
  const shown = await tx.db
    .selectFrom("notices")
    .select(["seq", "kind", "at"])
    .where("decision", "=", decision.id)
    .where(({ or }) => or([isAmong("id", posted), ...(readsOn ? [inConversation(event.address)] : [])]))
    .orderBy("seq", "desc")
    .executeTakeFirst();
  // Under a briefing, a go is one in advance.
  if (shown?.kind !== "decision" || shown.seq > decision.outdatedUpTo) return false;
  return isPress || decision.askedAt !== null || !(await wasCorrectedHere(tx, decision, event, shown.at));
}

/** Whoever corrects work and then says go in the same place knows that its diff is still to come. */
async function wasCorrectedHere({ db }: Tx, { work }: Decision, { thread }: Event, since: Date): Promise<boolean> {
  const corrections = db
    .selectFrom("mail")
    .innerJoin("work", "work.worker", "mail.agent")
    .innerJoin("events", "events.id", "mail.source")
    .select("mail.seq")
    .where("work.group", "=", work)
    .where("events.thread", "=", thread)
    .where("mail.at", ">", since);
  return (await corrections.executeTakeFirst()) !== undefined;
}
