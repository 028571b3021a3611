// What waits for one person now, in the order to take it. The console and the terminal share this. Pure.

import { isAtRest } from "./describe-changes.ts";
import type { ChangeView, DecisionView, Overview, PlanView, Warnings } from "./shapes.ts";

export type Need = { id: string; plan?: PlanView } & (
  | { kind: "decision"; decision: DecisionView }
  | { kind: "failure"; work: ChangeView }
  /** One entry for all of them, however many there are. */
  | { kind: "merges"; changes: ChangeView[] }
);

const GRAVEST_FIRST: Warnings["risk"][] = ["sensitive", "read", "routine"];

/**
 * Questions, failures, changes, and last what holds nothing up: merges, abandoned work and suggestions. The gravest
 * change leads, and brings the rest of its plan with it. Equals keep the order in which they came.
 */
export function whatNeedsYou({ decisions, changes: unmerged, failed, abandoned, plans }: Overview): Need[] {
  const planOf = new Map<string | undefined, PlanView>(plans.flatMap((plan) => plan.tasks.map(({ id }) => [id, plan])));
  const own = decisions.filter(({ canWait, isOthers }) => !canWait && !isOthers);
  const {
    questions = [],
    changes = [],
    suggestions = [],
  } = Object.groupBy(own, ({ commit, isOptional }) => (commit ? "changes" : isOptional ? "suggestions" : "questions"));
  const byRisk = changes.toSorted((one, other) => rankOf(one) - rankOf(other));
  const byPlan = Map.groupBy(byRisk, ({ id, work }) => planOf.get(work)?.id ?? id);
  const toAnswer = (decision: DecisionView): Need => ({ kind: "decision", id: decision.id, decision });
  const toRetry = (work: ChangeView): Need[] =>
    work.isYours && !work.isOthers ? [{ kind: "failure", id: work.id, work }] : [];
  const toMerge = unmerged.filter(
    (change) => change.awaitsYourMerge && isAtRest(change) && !changes.some(({ work }) => work === change.id),
  );
  return [
    ...questions.map(toAnswer),
    ...failed.flatMap(toRetry),
    ...[...byPlan.values()].flat().map((decision) => ({ ...toAnswer(decision), plan: planOf.get(decision.work) })),
    ...(toMerge.length > 0 ? [{ kind: "merges", id: "merges", changes: toMerge } as const] : []),
    ...abandoned.flatMap(toRetry),
    ...suggestions.map(toAnswer),
  ];
}

/** It is about one decision or one task. */
export type SingleNeed = Exclude<Need, { kind: "merges" }>;

export function isBlocking(need: Need): need is SingleNeed {
  if (need.kind === "merges") return false;
  return need.kind === "failure" ? need.work.state === "failed" : !need.decision.isOptional;
}

function rankOf({ warnings }: DecisionView): number {
  return GRAVEST_FIRST.indexOf(warnings?.risk ?? "read");
}
