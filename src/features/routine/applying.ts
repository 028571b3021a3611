// What the rule means for one work item.

import { objectionToMerge } from "../../changes/mergers.ts";
import { riskOf } from "../../changes/risk.ts";
import { changesToLandFirst } from "../../changes/stacks.ts";
import { OWNER } from "../../core/authority.ts";
import { hasEnded } from "../../core/changes.ts";
import { isId, type RuleId } from "../../core/ids.ts";
import type { Ruling } from "../../core/landing.ts";
import type { StandingRule } from "../../core/messages.ts";
import { isOpen, type Work } from "../../core/work.ts";
import { findEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import { currentRevision } from "../../store/work.ts";
import type { Moment } from "../../work/hooks.ts";
import { kindOf } from "../../work/kinds.ts";
import { objectionToChange, objectionToWork, type WorkFacts } from "./policy.ts";
import { type RuleDetails, routineRule, ruleOf } from "./rule.ts";

export async function rulingsOn(tx: Tx, work: Work): Promise<Ruling[]> {
  const rule = await ruleFor(tx, work);
  const revision = rule && (await currentRevision(tx, work));
  if (!rule || !revision) return [];
  const isStacked = (await changesToLandFirst(tx, work)).length > 0;
  const isAdapted = revision.resolution?.steps.some(({ isContained }) => !isContained) ?? false;
  const objection =
    objectionToWork(rule.details, await factsOf(tx, work)) ??
    objectionToChange({ risk: riskOf(revision, work.tainted), isStacked, isAdapted });
  return [objection ? { objection } : { rule: rule.id }];
}

/** For its briefing. Work that nobody reviews is never routine. */
export async function describeRuleFor(tx: Tx, work: Work): Promise<string[]> {
  const rule = kindOf(tx, work).describeReviews && (await ruleFor(tx, work));
  if (!rule || objectionToWork(rule.details, await factsOf(tx, work))) return [];
  return [
    `If it turns out routine, the owner's rule merges it without asking, and you read that in the day's digest. To be asked first, say "hold" and its number.`,
  ];
}

export async function holdFromRule(tx: Tx, work: Work): Promise<RuleId[]> {
  const rule = isOpen(work) && !hasEnded(work.change) && (await ruleFor(tx, work));
  if (!rule || objectionToWork(rule.details, await factsOf(tx, work))) return [];
  await routineRule.update(tx, rule, { held: [...rule.details.held, work.id] });
  return [rule.id];
}

export async function momentsOfRule(_: Tx, { change: { landed } }: Work): Promise<Moment[]> {
  const isByRule = landed?.routine && "rule" in landed.routine.by;
  return isByRule ? [{ at: new Date(landed.at), what: "Rule used", text: "It was routine, so a rule merged it." }] : [];
}

/** The rule is the owner's word, and reaches no further than that does. */
async function ruleFor(tx: Tx, work: Work): Promise<StandingRule<RuleDetails> | undefined> {
  return objectionToMerge(work, OWNER) ? undefined : ruleOf(tx, work.repo?.path);
}

async function factsOf(tx: Tx, work: Work): Promise<WorkFacts> {
  const mail = tx.db.selectFrom("mail").select("source").where("agent", "=", work.worker);
  const corrections = await mail.where("kind", "=", "correction").execute();
  const messages: WorkFacts["messages"] = [];
  for (const id of [work.origin.event, ...corrections.map(({ source }) => source)])
    if (id && isId("evt", id)) messages.push(await findEvent(tx, id));
  return { work, kind: kindOf(tx, work), messages };
}
