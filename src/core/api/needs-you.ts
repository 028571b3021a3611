// What waits for one person now, in the order to take it. The console and the terminal share this. Pure.

import type { ChangeView, DecisionView, Overview, PlanView, Warnings } from "./shapes.ts";

export type Need = { id: string; plan?: PlanView } & (
  | { kind: "decision"; decision: DecisionView }
  | { kind: "failure"; work: ChangeView }
);

const GRAVEST_FIRST: Warnings["risk"][] = ["sensitive", "read", "routine"];

/**
 * Questions, failures, changes, and last what Drover only suggests. The gravest change leads, and brings the rest of
 * its plan with it. Equals keep the order in which they came.
 */
export function whatNeedsYou({ decisions, failed, plans }: Pick<Overview, "decisions" | "failed" | "plans">): Need[] {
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
  return [
    ...questions.map(toAnswer),
    ...failed.flatMap((work): Need[] =>
      work.isYours && !work.isOthers ? [{ kind: "failure", id: work.id, work }] : [],
    ),
    ...[...byPlan.values()].flat().map((decision) => ({ ...toAnswer(decision), plan: planOf.get(decision.work) })),
    ...suggestions.map(toAnswer),
  ];
}

function rankOf({ warnings }: DecisionView): number {
  return GRAVEST_FIRST.indexOf(warnings?.risk ?? "read");
}
