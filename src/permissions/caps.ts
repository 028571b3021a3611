// At a spending cap, work pauses behind a decision that needs no model.

import type { Amount } from "../core/amounts.ts";
import { OWNER, privateTo } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import { isId, ROUTER } from "../core/ids.ts";
import { inUnit, listed } from "../core/text.ts";
import { isOpen, labelOf, recipientOf, type Work } from "../core/work.ts";
import { about, askPerson, closeDecision, GO_OR_NO, openOfKind } from "../decisions/decisions.ts";
import { decisionKind, plainReceipt } from "../decisions/kinds.ts";
import { type Budget, type CapReached, limitOf, raiseLimit, type Scope, today } from "../model/spending.ts";
import { postNotice, type Recipient } from "../notices/notices.ts";
import { findPerson } from "../notices/whereabouts.ts";
import { record } from "../store/audit.ts";
import type { Tx } from "../store/store.ts";
import { getWork } from "../store/work.ts";
import { failWork, stopWork } from "../work/ending.ts";
import { leaveToSummary } from "../work/groups.ts";
import { tasksOf, workWaitingOn } from "../work/items.ts";
import { mayAskPerson } from "../work/kinds.ts";
import { requeue } from "../work/queue.ts";
import { dropRequests } from "../work/unhandled.ts";
import { applyToWork } from "../work/writer.ts";

export const raisingCap = decisionKind<{ scope: Scope; limit: Amount; ceiling: Amount }>({
  name: "cap",
  mayAnswer: "person-or-owner",
  withdrawnWhen: ["ended"],
  holds: "no-words",
  async onAnswer(tx, { subject }, choice) {
    const { scope, ceiling } = subject;
    if (choice === "go") {
      const unit = unitAtCap(subject);
      await raiseLimit(tx, scope, { [unit]: ceiling[unit] });
      await release(tx, scope);
      return plainReceipt("The cap is raised, and the work goes on.");
    }
    // A plan's other tasks would each reach the cap too, and ask again.
    const tasks = isId("wrk", scope) ? await tasksOf(tx, { id: scope }) : [];
    for (const task of tasks.filter((each) => isOpen(each) && each.result === null)) {
      await stopWork(tx, task, "with its plan");
      await leaveToSummary(tx, task);
    }
    for (const work of await pausedBy(tx, scope)) await stopWork(tx, work, work.plan && "with its plan");
    if (!isId("wrk", scope)) await dropRequests(tx, "today's spending cap was reached");
    return "The cap stays, and the paused work is stopped.";
  },
});

export async function pauseAtCap(tx: Tx, work: Work, cap: CapReached): Promise<void> {
  if (!mayAskPerson(tx, work)) return failWork(tx, work, "It reached a spending cap.");
  await applyToWork(tx, work, { type: "blocked", on: "cap" });
  if (isId("wrk", cap.scope)) return askToRaise(tx, cap, await getWork(tx, cap.scope));
  await askToRaise(tx, cap);
  if (work.origin.person.id === OWNER.id) return;
  const lead = `${labelOf(work)} is paused at today's spending cap. The owner has been asked to raise it.`;
  await postNotice(tx, { kind: "blocked", to: recipientOf(work), work: work.id, lead });
}

/** Without `work`, it is the day's cap, which is the owner's to raise. Asks once, however many wait on it. */
export async function askToRaise(tx: Tx, cap: CapReached, work?: Work, owner?: Recipient): Promise<void> {
  const { scope, unit, spent, limit, ceiling } = cap;
  if ((await openCapScopes(tx)).includes(scope)) return;
  const amount = (value: Amount): string => inUnit(value, unit);
  const text =
    `${work ? `${labelOf(work)} is paused at its` : "Drover is paused at today's"} spending cap of ${amount(limit)}, ` +
    `having used ${amount(spent)}. Raise the cap to ${amount(ceiling)}? A no stops ${work ? "it" : "the paused work"}.`;
  const whose = work ? about(work) : { work: null, person: OWNER.id, audience: privateTo(OWNER) };
  await askPerson(tx, work ? recipientOf(work) : (owner ?? (await findPerson(tx, OWNER))), {
    ...whose,
    subject: raisingCap.subject({ scope, limit, ceiling }),
    text,
    options: GO_OR_NO,
  });
}

export async function isDayCapped(tx: Tx): Promise<boolean> {
  return (await unitOfDaysPause(tx)) !== undefined;
}

export async function unitOfDaysPause(tx: Tx): Promise<keyof Amount | undefined> {
  const decision = (await openOfKind(tx, raisingCap)).find(({ work }) => work === null);
  return decision && unitAtCap(decision.subject);
}

function unitAtCap({ limit, ceiling }: { limit: Amount; ceiling: Amount }): keyof Amount {
  return ceiling.usd > limit.usd ? "usd" : "tokens";
}

async function release(tx: Tx, scope: Scope): Promise<void> {
  for (const work of await pausedBy(tx, scope)) await requeue(tx, work);
  tx.wake(ROUTER);
}

/** The owner's own word, which needs no decision. */
export async function raiseDaysCap(tx: Tx, budget: Budget, wanted: Partial<Amount>): Promise<string> {
  const limit = await limitOf(tx, budget, today(budget));
  const raised = { ...limit, ...wanted };
  const units = (["usd", "tokens"] as const).filter((unit) => wanted[unit] !== undefined);
  if (units.length === 0) throw new Refusal("invalid", "Give the new cap, in money or in tokens.");
  const tooLow = units.find((unit) => raised[unit] <= limit[unit]);
  if (tooLow) throw new Refusal("invalid", `Today's cap is ${inUnit(limit, tooLow)} already. Give a higher one.`);
  await raiseLimit(tx, today(budget), wanted);
  await liftRaisedCaps(tx, budget);
  const text = `Today's cap is raised to ${listed(units.map((unit) => inUnit(raised, unit)))}.`;
  await record(tx, "override", { person: OWNER.id }, text);
  return text;
}

/** A cap that has been raised in the settings, or was yesterday's, needs no answer any more. */
export async function liftRaisedCaps(tx: Tx, budget: Budget): Promise<void> {
  for (const decision of await openOfKind(tx, raisingCap)) {
    const { scope, limit } = decision.subject;
    const now = await limitOf(tx, budget, scope);
    const isPast = !isId("wrk", scope) && scope < today(budget);
    if (!isPast && now.usd <= limit.usd && now.tokens <= limit.tokens) continue;
    await closeDecision(tx, decision);
    await release(tx, scope);
  }
}

async function pausedBy(tx: Tx, scope: Scope): Promise<Work[]> {
  const paused = await workWaitingOn(tx, "cap");
  const atOwnCap = await openCapScopes(tx);
  return paused.filter(({ id, plan }) =>
    isId("wrk", scope) ? (plan ?? id) === scope : !atOwnCap.includes(plan ?? id),
  );
}

async function openCapScopes(tx: Tx): Promise<Scope[]> {
  return (await openOfKind(tx, raisingCap)).map(({ subject }) => subject.scope);
}
