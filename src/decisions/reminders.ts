// A decision goes to its person, with one reminder, and then to the owner. It never expires.

import { mayRead, OWNER } from "../core/authority.ts";
import type { Decision } from "../core/messages.ts";
import type { People } from "../core/team-config.ts";
import { nameOf } from "../core/team-config.ts";
import { lines, listed } from "../core/text.ts";
import { recipientOf } from "../core/work.ts";
import { postNotice, puts, type Recipient, type Wording } from "../notices/notices.ts";
import { findPerson } from "../notices/whereabouts.ts";
import type { Tx } from "../store/store.ts";
import { getWork } from "../store/work.ts";
import { headlineOf, howToAnswer, markChased, mayAnswer, openDecisions } from "./decisions.ts";

export async function chaseDecisions(tx: Tx, people: People, afterMs: number, now: number): Promise<void> {
  const due = new Map<string, Decision[]>();
  for (const decision of await openDecisions(tx)) {
    const { askedAt, chased, person } = decision;
    const isOver = chased >= (person === OWNER.id ? 1 : 2);
    if (!askedAt || isOver || decision.isOptional) continue;
    if (await isStillHeld(tx, decision)) await markChased(tx, decision, new Date(now), chased);
    else if (now - askedAt.getTime() >= afterMs) {
      // The offers of one summary get one reminder.
      const group = decision.commit && decision.work ? (await getWork(tx, decision.work)).group : decision.id;
      const key = `${group} ${person} ${chased}`;
      due.set(key, [...(due.get(key) ?? []), decision]);
    }
  }
  for (const all of due.values()) {
    const [first, ...others] = all;
    if (first?.chased === 0) await remind(tx, first, others);
    else if (first) await tellOwner(tx, first, nameOf(people, first.person));
    for (const each of all) await markChased(tx, each, new Date(now), each.chased + 1);
  }
}

/** Nobody has ignored what their quiet hours have kept from them. */
async function isStillHeld({ db }: Tx, decision: Decision): Promise<boolean> {
  const unsent = db.selectFrom("notices").select("id").where(puts(decision)).where("state", "<>", "sent");
  return (await unsent.executeTakeFirst()) !== undefined;
}

async function remind(tx: Tx, decision: Decision, others: Decision[]): Promise<void> {
  const work = decision.work ? await getWork(tx, decision.work) : undefined;
  const to =
    work?.origin.person.id === decision.person
      ? recipientOf(work)
      : await findPerson(tx, { id: decision.person, trust: "member" });
  const more = others.length > 0 && `Also waiting: ${listed(others.map(({ number }) => String(number)))}.`;
  await askAgain(tx, decision, to, { lead: lines(`Still waiting for you: ${headlineOf(decision)}`, more) });
}

/** What was ordered in private stays so: the owner hears only who is holding something up. */
async function tellOwner(tx: Tx, decision: Decision, name: string): Promise<void> {
  const to = await findPerson(tx, OWNER);
  if (!mayAnswer(tx, OWNER, decision)) return;
  if (!mayRead(to.audience, decision.audience)) {
    const lead = `${name} has not answered decision ${decision.number}, even after a reminder. It is about private work, so only they can see it.`;
    return postNotice(tx, { kind: "blocked", to, lead });
  }
  const lead = `${name} has not answered this, even after a reminder, so it is yours too:`;
  await askAgain(tx, decision, to, { lead, body: decision.text });
}

function askAgain(tx: Tx, decision: Decision, to: Recipient, wording: Wording): Promise<void> {
  const { id, work } = decision;
  return postNotice(tx, { kind: "decision", to, work, decision: id, closing: howToAnswer(decision), ...wording });
}
