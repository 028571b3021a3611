import { type Budget, limitOf } from "../../model/spending.ts";
import { listPlans } from "../../views/overview.ts";
import { findWork } from "../../work/items.ts";
import type { FeatureHandlers } from "../api.ts";
import { planOf } from "./state.ts";

export function planRoutes(budget: Budget): FeatureHandlers {
  return {
    "GET /plans/:id": ({ params, reader, transact }) =>
      transact(async (tx) => {
        const work = await findWork(tx, params.id, reader);
        const [plan] = await listPlans(tx, reader, [work.id]);
        const limit = await limitOf(tx, budget, work.plan ?? work.id);
        if (!plan) return { limit, tasks: [] };
        const shown = (await planOf(tx, work)).tasks.filter((task) => plan.tasks.some(({ id }) => id === task.work));
        const tasks = plan.tasks.map((task) => {
          const after = shown.find((each) => each.work === task.id)?.after ?? [];
          return { ...task, needs: shown.filter(({ key }) => after.includes(key)).map((each) => each.work) };
        });
        return { limit, tasks };
      }),
  };
}
