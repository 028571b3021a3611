// What a plan's tasks are likely to cost, and the one cap that follows from that.

import { sql } from "kysely";
import type { Amount } from "../../core/amounts.ts";
import type { Work } from "../../core/work.ts";
import { type Budget, limitOf, partOf, spentOn } from "../../model/spending.ts";
import type { Tx } from "../../store/store.ts";

/** A Worker's cost varies widely, and conflicts and second tries come on top. */
const CAP_OVER_LIKELY = 3;
const TASKS_SAMPLED = 50;
/** Of the cap for one task, until there are finished ones to go by. */
const SHARE_AT_FIRST = 0.1;

export interface Cost {
  likely: Amount;
  cap: Amount;
}

export async function costOf(tx: Tx, budget: Budget, plan: Work, newTasks: number, isFirst: boolean): Promise<Cost> {
  const [spent, limit] = [await spentOn(tx, plan.id), await limitOf(tx, budget, plan.id)];
  const guess = partOf({ usd: spent.usd > 0 ? budget.workUsd : 0, tokens: budget.workTokens }, SHARE_AT_FIRST);
  const likely = partOf((await usualCost(tx)) ?? guess, newTasks);
  const capIn = (unit: keyof Amount): number =>
    Math.max(limit[unit], rounded((isFirst ? spent : limit)[unit] + CAP_OVER_LIKELY * likely[unit]));
  return {
    likely: { usd: rounded(likely.usd), tokens: Math.round(rounded(likely.tokens)) },
    cap: { usd: capIn("usd"), tokens: Math.round(capIn("tokens")) },
  };
}

/** More digits would claim what nobody knows. */
function rounded(value: number): number {
  return Number(value.toPrecision(2));
}

/** The mean of the latest finished changes. */
async function usualCost({ db }: Tx): Promise<Amount | undefined> {
  const { rows } = await sql<Amount>`select avg(usd)::float8 as usd, avg(tokens)::float8 as tokens from (
    select usd, tokens from work join tallies on scope = work.id
    where intent = 'execute' and result is not null order by seq desc limit ${TASKS_SAMPLED}) latest
    having count(*) > 0`.execute(db);
  return rows[0];
}
