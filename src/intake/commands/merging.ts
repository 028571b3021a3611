// Which changes the word `merge` is about.

import { offeredBy, orderMerge, parentsWithoutMerge, requireMergeable } from "../../changes/landing/orders.ts";
import { objectionToAll, objectionToMerge } from "../../changes/mergers.ts";
import { lastOffered } from "../../changes/offers.ts";
import { hasNoCheck } from "../../changes/risk.ts";
import { explain, Refusal } from "../../core/errors.ts";
import { newsSince } from "../../core/landing.ts";
import { type Event, originOf } from "../../core/messages.ts";
import { lines } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { isOpen, labelOf, OPEN_STATES } from "../../core/work.ts";
import { findDecision } from "../../decisions/decisions.ts";
import { IS_UNMERGED, REQUESTED, workNamableIn } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";
import { currentRevision, selectWork } from "../../store/work.ts";
import { decisionsFor } from "../../views/overview.ts";
import { findNamed } from "../../work/items.ts";
import { kindOf } from "../../work/kinds.ts";
import { lastSaid } from "./answering.ts";
import { type Manner, type Outcome, workHere } from "./manner.ts";
import { isAll, isIn, type Selection } from "./selection.ts";

const MOST_LISTED = 15;

export async function merge(tx: Tx, event: Event, which: "only" | Selection, manner: Manner): Promise<Outcome> {
  if (which === "only") return mergeTheOne(tx, event, manner);
  if (isAll(which) && !manner.isAddressed) return undefined;
  return mergeSelection(tx, event, await byNumbers(tx, event, which.numbers), which, manner);
}

/** The tasks of a plan among those `given`, and those that are `alsoAmong` them, are taken as a range takes them. */
async function mergeSelection(
  tx: Tx,
  event: Event,
  given: Work[],
  which: Omit<Selection, "numbers">,
  manner: Manner,
  alsoAmong: Work[] = [],
): Promise<Outcome> {
  const named = given.filter((work) => !kindOf(tx, work).hasTasks);
  const isInRange = ({ id, number, plan }: Work): boolean =>
    isIn(which.ranges, number) || given.some((each) => each.id === plan) || alsoAmong.some((each) => each.id === id);
  // A mistyped exception would land the very change that was meant to stay.
  const excepted = await byNumbers(
    tx,
    event,
    which.except.flatMap(([first, last]) => (first === last ? first : [])),
  );
  const isWanted = ({ id, number, plan }: Work): boolean =>
    !isIn(which.except, number) && !excepted.some((each) => each.id === id || each.id === plan);
  const byNumber = named.filter(isWanted);
  const stuck = byNumber.find(({ change }) =>
    excepted.some(({ id }) => [...change.parents, ...change.libraries].includes(id)),
  );
  if (stuck)
    throw new Refusal(
      "conflict",
      `${labelOf(stuck)} builds on a change that you excepted, so nothing was merged. Except it too.`,
    );
  const inRange = new Map<Work, string | undefined>();
  for (const work of await ownOf(tx, event))
    if (isInRange(work) && !named.some(({ id }) => id === work.id))
      inRange.set(work, isWanted(work) ? await objectionToRange(tx, event, work) : "was excepted.");
  await leaveOutUnfounded(tx, inRange, byNumber);
  const chosen = [...byNumber, ...inRange.keys().filter((work) => !inRange.get(work))];
  const left = [...inRange].flatMap(([work, objection]) => (objection ? `- ${labelOf(work)} ${objection}` : []));
  const more = left.length > MOST_LISTED && `- and ${left.length - MOST_LISTED} more`;
  const note = left.length > 0 ? lines("Left out:", ...left.slice(0, MOST_LISTED), more) : undefined;
  if (chosen.length === 0) return { reply: lines("No change of yours there is ready to merge.", note) };
  await orderMerge(tx, chosen, { to: originOf(event), at: event.at, codes: manner.codes, note });
  return {};
}

/** A range takes along nothing that it does not mean itself, so what stands on such a change gets an objection too. */
async function leaveOutUnfounded(tx: Tx, objections: Map<Work, string | undefined>, named: Work[]): Promise<void> {
  const meant = new Set([...named, ...objections.keys().filter((work) => !objections.get(work))].map(({ id }) => id));
  for (let before = Infinity; meant.size < before; ) {
    before = meant.size;
    for (const work of objections.keys().filter(({ id }) => meant.has(id))) {
      const parent = (await parentsWithoutMerge(tx, work)).find(({ id }) => !meant.has(id));
      if (!parent) continue;
      objections.set(work, `builds on #${parent.number}, which must be merged first.`);
      meant.delete(work.id);
    }
  }
}

async function mergeTheOne(tx: Tx, event: Event, manner: Manner): Promise<Outcome> {
  const { justAsked, routerAsked } = await lastSaid(tx, event);
  const asked = justAsked && (await findDecision(tx, justAsked));
  // It may be the answer to "merge or rebase?".
  if (routerAsked || (asked?.isQuestion && asked.state === "open")) return undefined;
  const here: Work[] = [];
  for (const id of await workHere(tx, event, manner)) here.push(await findNamed(tx, id, event));
  if (here.length === 0 && !manner.isAddressed) return undefined;
  const plans = here.filter((work) => kindOf(tx, work).hasTasks);
  if ((here.length > 1 || plans.length > 0) && here.every(({ group }) => group === here[0]?.group))
    return mergeSelection(tx, event, plans, { ranges: [], except: [] }, manner, here);
  const ready =
    here.length > 0 ? here : (await ownOf(tx, event)).filter((work) => isReady(work) && !work.change.approvals.merge);
  const [work] = ready;
  if (!work) return { reply: "No change of yours is ready to merge." };
  if (ready.length > 1)
    return {
      reply: lines(
        'Which one? Say "merge" and its number, or "merge all".',
        ...ready.slice(-MOST_LISTED).map((each) => `- ${labelOf(each)}`),
      ),
    };
  const revision = here.length === 0 && (await currentRevision(tx, work));
  if (revision && hasNoCheck(revision))
    return { reply: `${labelOf(work)} is in a repository with no check. Say "merge ${work.number}" if you mean it.` };
  // Under a notice, it is about the commit that this showed.
  const seen = manner.isToOnePost ? manner.answers.flatMap(({ commit }) => commit?.split("+") ?? []) : [];
  await orderMerge(tx, [work], {
    to: originOf(event),
    at: event.at,
    codes: manner.codes,
    seen: seen.length > 0 ? seen : undefined,
  });
  return {};
}

/** A number is a decision's, or else a work item's. */
async function byNumbers(tx: Tx, event: Event, numbers: number[]): Promise<Work[]> {
  const open = numbers.length > 0 ? await decisionsFor(tx, event.sender, event.audience) : [];
  const items: Work[] = [];
  for (const number of new Set(numbers)) {
    const decision = open.find((each) => each.number === number && each.commit);
    items.push(await (decision ? offeredBy(tx, decision) : findNamed(tx, String(number), event)));
  }
  return items;
}

/** The speaker's changes that are unmerged, or still in the making. */
async function ownOf(tx: Tx, { sender, audience, address }: Event): Promise<Work[]> {
  const items = await selectWork(tx)
    .where(({ or, eb }) => or([IS_UNMERGED, eb("state", "in", OPEN_STATES)]))
    .where(workNamableIn(audience, [address]))
    .where(REQUESTED)
    .orderBy("seq")
    .execute();
  return items.filter(({ origin, change }) => origin.person.id === sender.id && change.target);
}

function isReady(work: Work): boolean {
  return (
    work.change.status.name !== "draft" &&
    (work.change.mend !== null || (isOpen(work) ? work.result !== null : work.state === "done"))
  );
}

/** It completes "#3 …". */
async function objectionToRange(tx: Tx, { sender, at }: Event, work: Work): Promise<string | undefined> {
  const byNumber = `Say "merge ${work.number}" if you mean it.`;
  const revision = await currentRevision(tx, work);
  if (!revision || !isReady(work)) return isOpen(work) ? "is not finished." : `is ${work.state}. ${byNumber}`;
  if (objectionToMerge(work, sender)) return "can be merged only by the owner.";
  const objection = objectionToAll(work, revision);
  if (objection) return `${objection}. ${byNumber}`;
  const refusal = await requireMergeable(tx, work, sender).then(() => undefined, explain);
  if (refusal) return `cannot be merged: ${refusal}`;
  const seen = await lastOffered(tx, work, sender, at, false);
  return work.change.approvals.merge || (seen && newsSince(revision, seen))
    ? undefined
    : `has not been shown to you as it is now. ${byNumber}`;
}
