import { isPersonal } from "../core/actions.ts";
import type { Person } from "../core/authority.ts";
import { mayDecide } from "../core/authority.ts";
import { type DecisionId, type EventId, newId, type WorkId } from "../core/ids.ts";
import type { Decision, NoticeKind, Subject } from "../core/messages.ts";
import { clip, lines, listed } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import type { Wording } from "../notices/notices.ts";
import { postNotice, type Recipient } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";
import { nextNumber } from "../work/items.ts";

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
    code: newId("code"),
    state: "open",
    answer: null,
    askedAt: null,
    outdatedUpTo: 0,
    chased: 0,
    closedAt: null,
    answeredIn: null,
  };
  await tx.db.insertInto("decisions").values(decision).execute();
  tx.signal("decisions");
  return decision;
}

/** Opens the decision, and puts it to its person with the words that answer it. */
export async function askPerson(tx: Tx, to: Recipient, fields: NewDecision): Promise<void> {
  await putToPerson(tx, await openDecision(tx, fields), to, { lead: fields.text });
}

/** From now on something waits for the answer. */
export async function putToPerson(
  tx: Tx,
  decision: Decision,
  to: Recipient,
  wording: Wording & { kind?: NoticeKind; tainted?: boolean },
): Promise<void> {
  await update(tx, decision, { askedAt: new Date(), chased: 0 });
  await postNotice(tx, {
    kind: "decision",
    to,
    work: decision.work,
    decision: decision.id,
    closing: howToAnswer(decision),
    ...wording,
  });
}

/** It stays open, but nothing waits for it just now. */
export async function unask(tx: Tx, decision: Decision): Promise<void> {
  if (decision.askedAt) await update(tx, decision, { askedAt: null });
}

export function markChased(tx: Tx, decision: Decision, now: Date, chased: number): Promise<void> {
  return update(tx, decision, { chased, askedAt: now });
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

/** If it has been put to somebody, what they were shown no longer holds. */
export async function rewordDecision(tx: Tx, decision: Decision, text: string): Promise<void> {
  const latest = tx.db.selectFrom("notices").select("seq").orderBy("seq", "desc").limit(1);
  const shown = decision.askedAt && (await latest.executeTakeFirst());
  await update(tx, decision, { text, outdatedUpTo: shown?.seq ?? decision.outdatedUpTo });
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
export function howToAnswer({ number, options, subject }: Decision): string {
  if (subject.kind === "question")
    return lines(options.length > 0 && `Options: ${options.join(" | ")}`, "It waits for your answer.");
  return `Say ${listed(
    options.map((option) => `"${option} ${number}"`),
    "disjunction",
  )}.`;
}

/** It would act in its person's name, so not even the owner answers it. */
function isOnlyTheirs({ subject }: Decision): boolean {
  return subject.kind === "timer" || (subject.kind === "deed" && isPersonal(subject.action));
}

export function mayAnswer(person: Person, decision: Decision): boolean {
  const { subject } = decision;
  if (subject.kind === "ratification") return subject.by.includes(person.id);
  return isOnlyTheirs(decision) ? person.id === decision.person : mayDecide(person, decision);
}

export function headlineOf({ text }: Pick<Decision, "text">): string {
  return clip(text.split("\n", 1)[0] ?? "", 300);
}

async function update(tx: Tx, decision: Decision, changes: Partial<Decision>): Promise<void> {
  await tx.db.updateTable("decisions").set(changes).where("id", "=", decision.id).execute();
  Object.assign(decision, changes);
  tx.signal("decisions");
}
