import { type DecisionId, type EventId, newId, type WorkId } from "../core/ids.ts";
import type { Decision, Subject } from "../core/messages.ts";
import type { Work } from "../core/work.ts";
import { postNotice, type Recipient } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";
import { nextNumber } from "./items.ts";

export const GO_OR_NO = ["go", "no"];

export type NewDecision = Pick<Decision, "subject" | "text" | "options" | "person" | "audience" | "work"> & {
  number?: number;
};

/** A decision about a work item belongs to whoever asked for the work. */
export function about({ id, origin }: Work): Pick<Decision, "person" | "audience" | "work"> {
  return { work: id, person: origin.person.id, audience: origin.audience };
}

export async function openDecision(tx: Tx, fields: NewDecision): Promise<Decision> {
  const number = fields.number ?? (await nextNumber(tx));
  const decision: Decision = {
    ...fields,
    id: newId("dec"),
    number,
    state: "open",
    answer: null,
    closedAt: null,
    answeredIn: null,
  };
  await tx.db.insertInto("decisions").values(decision).execute();
  tx.signal("decisions");
  return decision;
}

/** Opens the decision, and puts it to its person with the words that answer it. */
export async function askPerson(tx: Tx, to: Recipient, fields: NewDecision): Promise<void> {
  const decision = await openDecision(tx, fields);
  const { id, work, text } = decision;
  await postNotice(tx, { kind: "decision", to, work, decision: id, lead: text, closing: howToAnswer(decision) });
}

export function findDecision({ db }: Tx, id: DecisionId): Promise<Decision | undefined> {
  return db.selectFrom("decisions").selectAll().where("id", "=", id).executeTakeFirst();
}

export async function openDecisions(
  { db }: Tx,
  filter: { work?: WorkId; kinds?: Subject["kind"][] } = {},
): Promise<Decision[]> {
  const query = db.selectFrom("decisions").selectAll().where("state", "=", "open").orderBy("seq");
  const open = await (filter.work ? query.where("work", "=", filter.work) : query).execute();
  return open.filter(({ subject }) => filter.kinds?.includes(subject.kind) ?? true);
}

export function rewordDecision(tx: Tx, decision: Decision, text: string): Promise<void> {
  return update(tx, decision, { text });
}

/** With no answer, it is withdrawn. */
export function closeDecision(tx: Tx, decision: Decision, answer: string | null = null): Promise<void> {
  return update(tx, decision, { state: answer === null ? "withdrawn" : "answered", answer, closedAt: new Date() });
}

export function recordAnsweringEvent(tx: Tx, decision: Decision, answeredIn: EventId): Promise<void> {
  return update(tx, decision, { answeredIn });
}

export async function withdrawDecisions(tx: Tx, work: Work, kinds: Subject["kind"][]): Promise<void> {
  for (const decision of await openDecisions(tx, { work: work.id, kinds })) await closeDecision(tx, decision);
}

/** Such as: Say "go 3" or "no 3". */
export function howToAnswer({ number, options }: Decision): string {
  const words = options.map((option) => `"${option} ${number}"`);
  return `Say ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(words)}.`;
}

async function update(tx: Tx, decision: Decision, changes: Partial<Decision>): Promise<void> {
  await tx.db.updateTable("decisions").set(changes).where("id", "=", decision.id).execute();
  Object.assign(decision, changes);
  tx.signal("decisions");
}
