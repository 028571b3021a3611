// Setting, changing and cancelling timers.

import type { Origin, Person, Reader } from "../../core/authority.ts";
import { mayDecide, mayRead } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { newId } from "../../core/ids.ts";
import { clip, oneLine, paragraphs } from "../../core/text.ts";
import { askPerson, closeDecision, GO_OR_NO, openOfKind } from "../../decisions/decisions.ts";
import { decisionKind } from "../../decisions/kinds.ts";
import type { Tx } from "../../store/store.ts";
import type { Timer, TimerId } from "./tables.ts";
import type { Timing } from "./timing.ts";
import { describeTiming } from "./timing.ts";

const MAX_PER_PERSON = 100;

/** Whether the work that a timer starts carries a go. */
export const timersGo = decisionKind<{ timer: TimerId }>({
  name: "timer",
  mayAnswer: "person",
  withdrawnWhen: [],
  holds: "no-words",
  async onAnswer(tx, { subject }, choice) {
    await updateTimer(tx, { id: subject.timer }, { go: choice === "go" });
    return choice === "go"
      ? "The work that this timer starts has your go."
      : "The timer stands, and its work will ask for a go.";
  },
});

/** The soonest first. */
export function allTimers({ db }: Tx): Promise<Timer[]> {
  return db.selectFrom("timers").selectAll().orderBy("dueAt").orderBy("seq").execute();
}

export async function timersFor(tx: Tx, reader: Reader): Promise<Timer[]> {
  return (await allTimers(tx)).filter(({ origin }) => mayRead(reader, origin.audience, origin));
}

export async function findTimer(tx: Tx, id: string, reader: Reader): Promise<Timer> {
  const timer = (await timersFor(tx, reader)).find((each) => each.id === id);
  if (!timer) throw new Refusal("not_found", `There is no timer ${clip(id, 40)}. \`drover timers\` lists them.`);
  return timer;
}

export async function setTimer(tx: Tx, fields: Omit<Timer, "id">): Promise<Timer> {
  const theirs = (await allTimers(tx)).filter(({ origin }) => origin.person.id === fields.origin.person.id);
  // A model that is asked again, after one of its other calls failed, may repeat this one.
  const same = theirs.find(
    ({ origin, text, cron, dueAt }) =>
      origin.event === fields.origin.event && text === fields.text && cron === fields.cron && +dueAt === +fields.dueAt,
  );
  if (same) return same;
  if (theirs.length >= MAX_PER_PERSON)
    throw new Refusal("conflict", `One person may have ${MAX_PER_PERSON} timers. Cancel some first.`);
  const timer = { id: newId("tmr"), ...fields };
  await tx.db.insertInto("timers").values(timer).execute();
  tx.signal("timers");
  return timer;
}

/** It acts in its creator's name, so nobody else may put words into it. */
export async function changeTimer(
  tx: Tx,
  timer: Timer,
  by: Person,
  changes: Partial<Omit<Timer, "id">>,
): Promise<void> {
  if (by.id !== timer.origin.person.id)
    throw new Refusal("forbidden", "That timer is someone else's. Set one of your own.");
  await withdrawGo(tx, timer);
  await updateTimer(tx, timer, changes);
}

export async function cancelTimer(tx: Tx, timer: Timer, by: Person): Promise<string> {
  if (!mayDecide(by, { person: timer.origin.person.id }))
    throw new Refusal("forbidden", "That timer is someone else's.");
  await removeTimer(tx, timer);
  return `Cancelled the timer "${clip(oneLine(timer.text), 80)}".`;
}

export async function removeTimer(tx: Tx, timer: Timer): Promise<void> {
  await withdrawGo(tx, timer);
  await tx.db.deleteFrom("timers").where("id", "=", timer.id).execute();
  tx.signal("timers");
}

export function moveTimerOn(tx: Tx, timer: Timer, timing: Timing): Promise<void> {
  return updateTimer(tx, timer, timing);
}

/** A model may only propose that a timer carries a go. */
export async function askForTimersGo(tx: Tx, timer: Timer, to: Origin): Promise<void> {
  await withdrawGo(tx, timer);
  await askPerson(tx, to, {
    work: null,
    person: to.person.id,
    audience: to.audience,
    subject: timersGo.subject({ timer: timer.id }),
    text: paragraphs(describeTimer(timer), "Should the work that it starts be delivered without asking you each time?"),
    options: GO_OR_NO,
  });
}

export function describeTimer(timer: Timer): string {
  return `A timer is set, ${describeTiming(timer)}${timer.go ? ", with your go" : ""}: ${timer.text}`;
}

async function withdrawGo(tx: Tx, { id }: Timer): Promise<void> {
  for (const decision of await openOfKind(tx, timersGo)) {
    if (decision.subject.timer === id) await closeDecision(tx, decision);
  }
}

async function updateTimer(tx: Tx, timer: Pick<Timer, "id">, changes: Partial<Timer>): Promise<void> {
  await tx.db.updateTable("timers").set(changes).where("id", "=", timer.id).execute();
  Object.assign(timer, changes);
  tx.signal("timers");
}
