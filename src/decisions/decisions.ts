import type { Person } from "../core/authority.ts";
import { mayDecide } from "../core/authority.ts";
import { type DecisionId, type EventId, newId, type WorkId } from "../core/ids.ts";
import type { Decision, NoticeKind } from "../core/messages.ts";
import { slot } from "../core/slots.ts";
import { clip, lines, listed } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import type { Wording } from "../notices/notices.ts";
import { postNotice, type Recipient } from "../notices/notices.ts";
import { nextNumber } from "../store/numbers.ts";
import type { Tx } from "../store/store.ts";
import { getWork } from "../store/work.ts";
import type { DecisionKind, DecisionOf, WorkMoment } from "./kinds.ts";
import { isWithdrawnAt, kindOfDecision } from "./kinds.ts";

export const GO_OR_NO = ["go", "no"];

/** Each is called before the notice that asks, so that a bare word still answers that one. */
export const beforeAsking = slot<(tx: Tx, decision: Decision) => Promise<void>>();

export type NewDecision = Pick<Decision, "subject" | "text" | "options" | "person" | "audience" | "work"> & {
  number?: number;
  isOptional?: boolean;
  commit?: string | null;
};

/** A decision about a work item belongs to whoever asked for the work. */
export function about({ id, origin }: Work): Pick<Decision, "person" | "audience" | "work"> {
  return { work: id, person: origin.person.id, audience: origin.audience };
}

export async function openDecision(tx: Tx, fields: NewDecision): Promise<Decision> {
  const number = fields.number ?? (await nextNumber(tx));
  const { isQuestion = false, holds } = kindOfDecision(tx, fields);
  const decision: Decision = {
    isOptional: false,
    commit: null,
    ...fields,
    isQuestion,
    tainted: holds === "anybodys-words",
    id: newId("dec"),
    number,
    code: newId("code"),
    state: "open",
    answer: null,
    askedAt: null,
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
  await markAsked(tx, decision);
  await postNotice(tx, {
    kind: "decision",
    to,
    work: decision.work,
    decision: decision.id,
    closing: howToAnswer(decision),
    ...wording,
  });
}

/** For one that a notice of its caller's puts to its person. */
export async function markAsked(tx: Tx, decision: Decision): Promise<void> {
  if (!decision.askedAt) for (const prepare of beforeAsking.in(tx)) await prepare(tx, decision);
  await update(tx, decision, { askedAt: new Date(), chased: 0 });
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

export function openDecisions({ db }: Tx, work?: WorkId): Promise<Decision[]> {
  const query = db.selectFrom("decisions").selectAll().where("state", "=", "open").orderBy("seq");
  return (work ? query.where("work", "=", work) : query).execute();
}

export async function openOfKind<Details>(
  tx: Tx,
  kind: DecisionKind<Details>,
  work?: WorkId,
): Promise<DecisionOf<Details>[]> {
  return (await openDecisions(tx, work)).filter(kind.is);
}

export function workOfDecision(tx: Tx, decision: Decision): Promise<Work> {
  if (!decision.work) throw new Error(`${decision.id} is about no work item`);
  return getWork(tx, decision.work);
}

export function changeOffer(
  tx: Tx,
  decision: Decision,
  offer: Pick<Decision, "text" | "commit"> & Partial<Pick<Decision, "options">>,
): Promise<void> {
  return update(tx, decision, offer);
}

/** With no answer, it is withdrawn. */
export function closeDecision(tx: Tx, decision: Decision, answer: string | null = null): Promise<void> {
  return update(tx, decision, { state: answer === null ? "withdrawn" : "answered", answer, closedAt: new Date() });
}

export function recordAnsweringEvent(tx: Tx, decision: Decision, answeredIn: EventId): Promise<void> {
  return update(tx, decision, { answeredIn });
}

/** Each kind says at which moments it is withdrawn. Returns those that were. */
export async function withdrawAt(tx: Tx, work: WorkId, ...moments: WorkMoment[]): Promise<Decision[]> {
  const isMoot = (decision: Decision): boolean =>
    moments.some((moment) => isWithdrawnAt(kindOfDecision(tx, decision), decision.subject, moment));
  const moot = (await openDecisions(tx, work)).filter(isMoot);
  for (const decision of moot) await closeDecision(tx, decision);
  return moot;
}

/** For a kind's own module, when it is about to ask anew. */
export async function withdrawKind<Details>(tx: Tx, kind: DecisionKind<Details>, work: WorkId): Promise<void> {
  for (const decision of await openOfKind(tx, kind, work)) await closeDecision(tx, decision);
}

/** Such as: Say "go 3" or "no 3". */
export function howToAnswer({ number, options, isQuestion }: Decision): string {
  if (isQuestion) return lines(options.length > 0 && `Options: ${options.join(" | ")}`, "It waits for your answer.");
  // Buttons go by their place among the options, so one that is added comes last there.
  const noLast = options.toSorted((a, b) => Number(a === "no") - Number(b === "no"));
  return `Say ${listed(
    noLast.map((option) => `"${option} ${number}"`),
    "disjunction",
  )}.`;
}

export function mayAnswer(tx: Tx, person: Person, decision: Decision): boolean {
  const { mayAnswer: who } = kindOfDecision(tx, decision);
  if (who === "person-or-owner") return mayDecide(person, decision);
  return who === "person" ? person.id === decision.person : who.anyOf(decision).includes(person.id);
}

export function headlineOf({ text }: Pick<Decision, "text">): string {
  return clip(text.split("\n", 1)[0] ?? "", 300);
}

async function update(tx: Tx, decision: Decision, changes: Partial<Decision>): Promise<void> {
  await tx.db.updateTable("decisions").set(changes).where("id", "=", decision.id).execute();
  Object.assign(decision, changes);
  tx.signal("decisions");
}
