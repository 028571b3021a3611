import { getAgent, updateAgent } from "../../agent/agents.ts";
import { tableWords } from "../../context/words.ts";
import { decisionKinds } from "../../decisions/kinds.ts";
import { namedStarts, reportFields, workerTools } from "../../roles/common/slots.ts";
import { chores } from "../../store/chores.ts";
import { workHooks } from "../../work/hooks.ts";
import { workKinds } from "../../work/kinds.ts";
import { routeHandlers } from "../api.ts";
import type { Feature } from "../feature.ts";
import { listIssues } from "./issues-tool.ts";
import { PLAN, PLAN_HOOKS } from "./kind.ts";
import { planGo, proposePlan } from "./proposing.ts";
import { planRoutes } from "./routes.ts";
import { insertPlan, PLAN_WORDS } from "./state.ts";
import { endFinishedPlans, neededWork } from "./turns.ts";

export const plans: Feature = ({ budget }) => [
  workKinds.add(PLAN),
  workHooks.add(PLAN_HOOKS),
  tableWords.add(PLAN_WORDS),
  decisionKinds.add(planGo),
  workerTools.add({
    tools: { propose_plan: proposePlan(budget), list_issues: listIssues },
    ability: "plan",
    isForWorkers: false,
  }),
  routeHandlers.add(planRoutes(budget)),
  reportFields.add(neededWork),
  chores.add({ name: "Ending plans", signals: ["work"], run: endFinishedPlans }),
  namedStarts.add({
    name: "plan",
    purpose: "a backlog, milestone or label, a migration over many places, or a feature too large for one review",
    intentOf: () => "B",
    shape: () => ({
      kind: PLAN,
      category: "plan",
      intent: "think",
      instructions: "",
      async onCreated(tx, work) {
        await insertPlan(tx, work);
        await updateAgent(tx, await getAgent(tx, work.worker), { specialist: "planner" });
      },
    }),
  }),
];
