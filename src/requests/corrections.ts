// A person's change of plan, from whichever channel. One that goes against the requester is the requester's to settle.

import { sql } from "kysely";
import { readdress } from "../agent/mailbox.ts";
import { delivery } from "../changes/go.ts";
import { isCoveredByGoRule } from "../changes/go-rules.ts";
import { applyToChange } from "../changes/writer.ts";
import type { Origin } from "../core/authority.ts";
import { mayRead } from "../core/authority.ts";
import { hasGo } from "../core/changes.ts";
import { lines, paragraphs } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { isOpen, labelOf, mayControl, recipientOf, titleFrom } from "../core/work.ts";
import { about, askPerson, GO_OR_NO, withdrawKind, workOfDecision } from "../decisions/decisions.ts";
import { decisionKind, plainReceipt, type Receipt } from "../decisions/kinds.ts";
import { allRules } from "../decisions/standing-rules.ts";
import { postNotice } from "../notices/notices.ts";
import { findPerson } from "../notices/whereabouts.ts";
import type { Tx } from "../store/store.ts";
import { notify } from "../work/hooks.ts";
import { CORRECTION, steerWork } from "../work/steer.ts";
import { hearAt, moveOrigin, rewordWork, shareWith } from "../work/writer.ts";

/** Somebody else's correction, as the Worker will hear it. */
export const othersCorrection = decisionKind<{ text: string }>({
  name: "correction",
  mayAnswer: "person-or-owner",
  withdrawnWhen: ["stopped", "change-ended"],
  holds: "members-words",
  async onAnswer(tx, decision, choice) {
    const work = await workOfDecision(tx, decision);
    if (choice !== "go") return plainReceipt(`${labelOf(work)} keeps its course.`);
    await steerWork(tx, work, { text: decision.subject.text });
    return plainReceipt(`Passed on to ${labelOf(work)}.`);
  },
});

export interface Correction {
  from: Origin;
  name: string;
  text: string;
  title?: string;
  /** The Router has seen that it goes against what the requester wants. */
  conflicts: boolean;
}

/** Its reply is the start of a line that says what was done. */
export async function correct(tx: Tx, work: Work, correction: Correction): Promise<Receipt> {
  const { from, name, text, title, conflicts } = correction;
  const isRequester = from.person.id === work.origin.person.id;
  const said = lines(
    CORRECTION,
    text,
    `(From ${name}, ${isRequester ? "who ordered this work" : "a member who did not order this work"}.)`,
  );
  await keepOutOfPublic(tx, work, from);
  if (!isRequester || from.isRelayed) await shareWith(tx, work, from);
  if (!mayControl(work, from.person) && (conflicts || (await isFollowingRequester(tx, work)))) {
    await notify(tx, (hooks) => hooks.onSteeredBy?.(tx, work, from.person));
    const question = `${name} wants ${labelOf(work)} to change course, which may go against what you asked. Pass it on?`;
    await askPerson(tx, recipientOf(work), {
      ...about(work),
      subject: othersCorrection.subject({ text: said }),
      text: paragraphs(question, text),
      options: GO_OR_NO,
    });
    return { reply: `That may go against what was asked, so whoever asked for ${labelOf(work)} decides on it` };
  }
  // Its branch is named after its title.
  if (title && !(await hasBegunDelivery(tx, work))) await rewordWork(tx, work, { title: titleFrom(title) });
  // The go was for what the person asked. A rule would cover the model's request as new work too.
  const losesGo = from.isRelayed && hasGo(work.change) && !isCoveredByGoRule(work, await allRules(tx));
  if (losesGo) await applyToChange(tx, work, { type: "approval-lost", scope: "task" });
  if (mayRead(from.audience, work.origin.audience) && mayRead(work.origin.audience, from.audience))
    await notify(tx, (hooks) => hooks.onSteeredBy?.(tx, work, from.person, text));
  await steerWork(tx, work, { text: said, source: from.event });
  await hearAt(tx, work, from);
  return { reply: `Passed on to ${labelOf(work)}${losesGo ? ", which now needs a new go" : ""}`, isPlain: !losesGo };
}

/** Once public work has heard what the team said, its answers are the team's. */
export async function keepOutOfPublic(tx: Tx, work: Work, from: Origin): Promise<void> {
  if (work.origin.audience !== "public" || from.audience === "public") return;
  const { person } = work.origin;
  const isRequesterThere = from.audience === "team" || from.person.id === person.id;
  const { address } = isRequesterThere ? from : await findPerson(tx, person);
  const origin: Origin = { event: from.event, address, person, audience: "team" };
  await postNotice(tx, {
    kind: "answer",
    to: work.origin,
    lead: `${labelOf(work)} goes on in the team's own chat.`,
    tainted: work.tainted,
  });
  await moveOrigin(tx, work, origin);
  await readdress(tx, work.id, "team");
  await withdrawKind(tx, delivery, work.id);
}

/** The requester has corrected it, and has seen no result since. */
async function isFollowingRequester({ db }: Tx, work: Work): Promise<boolean> {
  if (!isOpen(work) || work.result !== null) return false;
  const lastEnding = db
    .selectFrom("reports")
    .select(sql<Date>`coalesce(max(at), 'epoch')`.as("at"))
    .where("work", "=", work.id)
    .where("kind", "=", "done");
  const correction = await db
    .selectFrom("mail")
    .innerJoin("events", "events.id", "mail.source")
    .select("mail.seq")
    .where("mail.agent", "=", work.worker)
    .where("mail.at", ">", lastEnding)
    .where(sql`events.sender ->> 'id'`, "=", work.origin.person.id)
    .executeTakeFirst();
  return correction !== undefined;
}

async function hasBegunDelivery({ db }: Tx, { id, change: { delivered } }: Work): Promise<boolean> {
  const deliveries = db
    .selectFrom("jobs")
    .select("id")
    .where("work", "=", id)
    .where(sql`task ->> 'kind'`, "=", "deliver");
  return delivered !== null || (await deliveries.executeTakeFirst()) !== undefined;
}
