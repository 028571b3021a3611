// What the word `merge` does. No model is on this path.

import type { Person } from "../../core/authority.ts";
import type { Revision } from "../../core/changes.ts";
import { hasEnded, revisionOf } from "../../core/changes.ts";
import { isDraft } from "../../core/checks.ts";
import { Refusal } from "../../core/errors.ts";
import { newId } from "../../core/ids.ts";
import { type Merging, newsSince } from "../../core/landing.ts";
import type { Decision } from "../../core/messages.ts";
import { lines } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { isOpen, labelOf } from "../../core/work.ts";
import { answerDecision } from "../../decisions/answers.ts";
import { MERGE } from "../../decisions/choices.ts";
import { closeDecision, mayAnswer } from "../../decisions/decisions.ts";
import { record } from "../../store/audit.ts";
import type { Tx } from "../../store/store.ts";
import { currentRevision, getWork } from "../../store/work.ts";
import { kindOf } from "../../work/kinds.ts";
import { isGivenUp } from "../../work/stacks.ts";
import { applyToWork, setUntold } from "../../work/writer.ts";
import { isUndelivered, needsOwnGo } from "../clearance.ts";
import { giveGo } from "../go.ts";
import { refreshGo } from "../go-decision.ts";
import { objectionToAll, objectionToMerge } from "../mergers.ts";
import { lastOffered } from "../offers.ts";
import { changesToLandFirst } from "../stacks.ts";
import { setLanding } from "../writer.ts";
import { mergeAgain, offersOf } from "./asking.ts";
import { joinToOrder } from "./outcomes.ts";

const MOST_NAMED = 15;

export interface Order {
  /** Where the one notice goes. Its person has said the word. */
  to: Merging["to"];
  at: Date;
  /** The commits that the word stands under or names. Without them, it is about those that were last offered. */
  seen?: string[];
  /** Given where a yes counts only with its decision's code. */
  codes?: string[];
  note?: string;
}

/** Refuses all of them if it refuses one. What they stand on is merged with them. */
export async function orderMerge(tx: Tx, named: Work[], order: Order): Promise<void> {
  const { to, note } = order;
  if (named.length > 1) await requireAllMergeable(tx, named, to.person);
  const items = new Map(named.map((work) => [work.id, { work, isNamed: true }]));
  const revisions = new Map<Work, Revision>();
  for (const { work, isNamed } of items.values()) {
    if (!isNamed && isGivenUp(work))
      throw new Refusal(
        "conflict",
        `Nothing was merged, since it builds on ${labelOf(work)}, which was given up. Resume one of them.`,
      );
    const revision = await requireMergeable(tx, work, to.person).catch((error: unknown) => {
      if (isNamed || !(error instanceof Refusal)) throw error;
      throw new Refusal(
        error.code,
        `Nothing was merged, since the work that it builds on must be merged first. ${error.message}`,
      );
    });
    if (!isNamed && objectionToAll(work, revision))
      throw new Refusal(
        "conflict",
        `It builds on ${labelOf(work)}, which is merged only if you name its number. Name that too.`,
      );
    revisions.set(work, revision);
    for (const parent of await parentsWithoutMerge(tx, work))
      if (!items.has(parent.id)) items.set(parent.id, { work: parent, isNamed: false });
  }

  const [id, at] = [newId("mrg"), Date.now()];
  const covered = new Map<Work, Revision>();
  for (const [index, [work, revision]] of [...revisions].entries()) {
    const seen =
      (items.get(work.id)?.isNamed && order.seen) || (await lastOffered(tx, work, to.person, order.at, true));
    const why = (await hasCode(tx, work, order)) ? objectionToCover(work, revision, seen) : "unseen";
    const isCovered = !why || work.change.approvals.merge !== undefined;
    const merging: Merging = { order: id, at, to, seen: seen ?? [], mends: 0, note: index === 0 ? note : undefined };
    await setLanding(tx, work, {
      merging: isCovered
        ? {
            ...work.change.merging,
            ...merging,
            rule: undefined,
            setback: undefined,
            wait: undefined,
            isWaitTold: false,
          }
        : { ...merging, setback: { why } },
    });
    if (!why) covered.set(work, revision);
  }
  await joinToOrder(tx, [...covered.keys()], { order: id, to });
  for (const [work, { commit }] of covered) {
    await answerOffers(tx, work, to.person);
    await record(tx, "approval", { person: to.person.id, work: work.id }, `Said merge to commit ${commit}.`);
    await giveGo(tx, work, { scope: "merge", commit }, to.person);
    if (!isOpen(work) && work.change.delivered?.commit !== commit) await applyToWork(tx, work, { type: "resumed" });
    await refreshGo(tx, work);
    await setUntold(tx, work, false);
  }
}

/** Names each that is not, so that the person need not find them out one by one. */
async function requireAllMergeable(tx: Tx, items: Work[], by: Person): Promise<void> {
  const refusals: Refusal[] = [];
  for (const work of items)
    await requireMergeable(tx, work, by).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      refusals.push(error);
    });
  const [first] = refusals;
  if (!first) return;
  const told = refusals.slice(0, MOST_NAMED).map(({ message }) => `- ${message}`);
  const more = refusals.length > MOST_NAMED && `- and ${refusals.length - MOST_NAMED} more`;
  throw new Refusal(first.code, lines("Nothing was merged.", ...told, more));
}

/** Those that a `merge` of it would take along. */
export async function parentsWithoutMerge(tx: Tx, work: Work): Promise<Work[]> {
  return (await changesToLandFirst(tx, work)).filter(({ change }) => !change.approvals.merge);
}

/** The work whose commit a decision offers. */
export async function offeredBy(tx: Tx, { work, commit, number }: Decision): Promise<Work> {
  const offered = work && (await getWork(tx, work));
  if (offered && commit === revisionOf(offered.change)?.commit) return offered;
  throw new Refusal("conflict", `Decision ${number} offers no checked commit, and merge cannot be said in advance.`);
}

export async function requireMergeable(tx: Tx, work: Work, by: Person): Promise<Revision> {
  const refuse = (why: string): Refusal => new Refusal("conflict", `${labelOf(work)} ${why}`);
  const objection = objectionToMerge(work, by);
  if (objection) throw objection;
  const { change, result, number } = work;
  if (hasEnded(change))
    throw refuse(`has been ${change.status.name}${change.status.name === "merged" ? " already" : ""}.`);
  const revision = await currentRevision(tx, work);
  const isUnfinished =
    result === null && !change.mend && isOpen(work) && (await kindOf(tx, work).mayDeliver?.(tx, work)) === false;
  if (!revision || isUnfinished) throw refuse("has no checked commit yet, and merge cannot be said in advance.");
  if (revision.files.length === 0) throw refuse("has changed nothing.");
  if (isDraft(revision.checks))
    throw refuse("is a draft whose check fails, and only a change that passes can be merged.");
  if (!isOpen(work) && result === null && isUndelivered(change, revision))
    throw refuse(`is ${work.state}. Say "resume ${number}" first.`);
  return revision;
}

/** A commit that was never offered is one that its person has seen on its page. Pure. */
function objectionToCover(
  work: Work,
  revision: Revision,
  seen: string[] | undefined,
): "unseen" | "resolved" | undefined {
  const isExact = needsOwnGo(revision, work.tainted);
  if (!seen) return isExact ? "unseen" : undefined;
  const news = newsSince(revision, seen);
  if (!news) return "unseen";
  return news.length > 0 || (isExact && !seen.includes(revision.commit)) ? "resolved" : undefined;
}

async function hasCode(tx: Tx, work: Work, { codes }: Order): Promise<boolean> {
  return !codes || (await offersOf(tx, work)).some(({ code }) => codes.includes(code));
}

/** A merge is a go too. */
async function answerOffers(tx: Tx, work: Work, by: Person): Promise<void> {
  for (const decision of await offersOf(tx, work))
    if (mergeAgain.is(decision)) await closeDecision(tx, decision, MERGE);
    else if (mayAnswer(tx, by, decision)) await answerDecision(tx, decision, by, "go");
}
