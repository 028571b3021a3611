// What the last days have cost, in money and in attention.

import { sql } from "kysely";
import { SPENDING_ROLES } from "../core/agents.ts";
import type { Spending } from "../core/api/shapes.ts";
import type { Reader } from "../core/authority.ts";
import { DAY_MS } from "../core/durations.ts";
import type { People } from "../core/team-config.ts";
import { nameOf } from "../core/team-config.ts";
import { type Budget, GUESSES, limitOf, OUTSIDERS, TOTALS, today } from "../model/spending.ts";
import { workVisibleTo } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";

const NOBODY_IN_PARTICULAR = new Map([
  [OUTSIDERS, "outsiders"],
  [GUESSES, "guesses"],
]);
const COSTLIEST_SHOWN = 10;

export async function spendingReport(
  tx: Tx,
  reader: Reader,
  budget: Budget,
  people: People,
  dayCount: number,
): Promise<Spending> {
  const days = Array.from({ length: dayCount }, (_, index) =>
    new Date(Date.parse(today(budget)) - (dayCount - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
  const calls = tx.db.selectFrom("modelCalls").where("day", ">=", days[0] ?? "");
  const byRole = await calls
    .select(["day", "role", ...TOTALS])
    .groupBy(["day", "role"])
    .execute();
  const costliest = await calls
    .innerJoin("work", "work.id", "modelCalls.work")
    .where(workVisibleTo(reader))
    .select(["work.id", "work.number", "work.title", ...TOTALS])
    .groupBy(["work.id", "work.number", "work.title"])
    .orderBy(sql`usd`, "desc")
    .orderBy(sql`tokens`, "desc")
    .limit(COSTLIEST_SHOWN)
    .execute();
  const byPerson = await calls
    .select(["person", ...TOTALS])
    .groupBy("person")
    .orderBy(sql`usd`, "desc")
    .orderBy(sql`tokens`, "desc")
    .execute();
  const cache = await calls
    .select([
      sql<number>`coalesce(sum(input_tokens), 0)::float8`.as("inputTokens"),
      sql<number>`coalesce(sum(cached_tokens), 0)::float8`.as("cachedTokens"),
    ])
    .where("estimated", "=", false)
    .executeTakeFirstOrThrow();

  const work: Spending["work"] = [];
  for (const { usd, tokens, ...item } of costliest)
    work.push({ ...item, spent: { usd, tokens }, limit: await limitOf(tx, budget, item.id) });

  const rolesOn = (day: string): Spending["days"][number]["roles"] => {
    const amounts = SPENDING_ROLES.map((role) => {
      const { usd = 0, tokens = 0 } = byRole.find((row) => row.day === day && row.role === role) ?? {};
      return [role, { usd, tokens }];
    });
    return Object.fromEntries(amounts);
  };
  return {
    days: days.map((day) => ({ day, roles: rolesOn(day) })),
    work,
    people: byPerson.map(({ person, ...spent }) => ({
      name: person === null ? "shared" : (NOBODY_IN_PARTICULAR.get(person) ?? nameOf(people, person)),
      spent,
    })),
    caps: {
      day: await limitOf(tx, budget, today(budget)),
      work: { usd: budget.workUsd, tokens: budget.workTokens },
    },
    ...cache,
    attention: await attentionSince(tx, reader, new Date(Date.now() - dayCount * DAY_MS)),
  };
}

/** A decision that was withdrawn asked nothing of anybody. */
async function attentionSince({ db }: Tx, reader: Reader, since: Date): Promise<Spending["attention"]> {
  const finished = db.selectFrom("work").where("endedAt", ">=", since).where(workVisibleTo(reader));
  const tally = sql<number>`count(*)::int`.as("total");
  const totalOf = async (query: { executeTakeFirstOrThrow(): Promise<{ total: number }> }): Promise<number> =>
    (await query.executeTakeFirstOrThrow()).total;
  return {
    finished: await totalOf(finished.select(tally)),
    notices: await totalOf(db.selectFrom("notices").select(tally).where("work", "in", finished.select("id"))),
    decisions: await totalOf(
      db
        .selectFrom("decisions")
        .select(tally)
        .where("work", "in", finished.select("id"))
        .where("state", "=", "answered"),
    ),
  };
}
