// A call is booked at an estimate before it is made and as it streams, so caps hold across parallel Workers and through crashes.

import { type RawBuilder, sql } from "kysely";
import type { Agent, SpendingRole } from "../core/agents.ts";
import type { Amount } from "../core/amounts.ts";
import type { Config } from "../core/config-file.ts";
import { isId, type WorkId } from "../core/ids.ts";
import { readSetting, saveSetting } from "../store/settings.ts";
import type { Tx } from "../store/store.ts";
import type { ModelName } from "./lineup.ts";
import { NO_USAGE, priceOf, type Usage } from "./prices.ts";

export type Budget = Config["budget"] & { timezone: string | undefined; guessShare: number };

/** A work item's id, which for a plan includes its tasks, a day such as 2027-03-01, or `OUTSIDERS` or `GUESSES` for that share of today. */
export type Scope = string;

export interface CapReached {
  kind: "cap";
  scope: Scope;
  unit: keyof Amount;
  spent: Amount;
  limit: Amount;
  /** What the limit becomes if a person says go. */
  ceiling: Amount;
}

export interface Booked {
  kind: "booked";
  booking: number;
  /** The output that the caps leave room for. */
  roomTokens: number;
}

/** Whom a call is booked to. */
export type Spender = Pick<Agent, "id" | "work" | "person"> & { role: SpendingRole };

/** The `person` of what outsiders' messages cost. */
export const OUTSIDERS = ":outsiders";

/** Of the day's caps. However much they write, the rest is the members'. */
const OUTSIDERS_SHARE = 0.05;

/** The `person` of work that nobody has asked for. */
export const GUESSES = ":guesses";

/** Of the day's caps. Whatever is left of their own share, guesses never spend the end of the day's. */
const KEPT_FOR_REQUESTS = 0.2;

/** By time zone. Making one costs more than a query. */
const calendars = new Map<string | undefined, Intl.DateTimeFormat>();

export function today(budget: Budget): Scope {
  const calendar = calendars.get(budget.timezone) ?? new Intl.DateTimeFormat("sv", { timeZone: budget.timezone });
  calendars.set(budget.timezone, calendar);
  return calendar.format(Date.now());
}

type Standing = Pick<CapReached, "scope" | "spent" | "limit">;
/** A model may have no price. */
type Cost = { usd: number | null; tokens: number };
type StandingRow = { given: Scope; scope: Scope } & Record<keyof Amount | "spentUsd" | "spentTokens", number | null>;

export async function book(
  tx: Tx,
  budget: Budget,
  spender: Spender,
  model: ModelName,
  inputTokens: number,
): Promise<CapReached | Booked> {
  const usd = priceOf(model, { ...NO_USAGE, inputTokens });
  const standings = await standingsOf(tx, budget, spender);
  const cap = capPassedBy({ usd, tokens: inputTokens }, standings, budget);
  if (cap) return cap;

  const { id, role, work, person } = spender;
  const counts = { inputTokens, cachedTokens: 0, outputTokens: 0, usd, estimated: true };
  const { seq } = await tx.db
    .insertInto("modelCalls")
    .values({ agent: id, role, work, person, day: today(budget), model: model.id, ...counts })
    .returning("seq")
    .executeTakeFirstOrThrow();
  const usdPerToken = (priceOf(model, { ...NO_USAGE, outputTokens: 1000 }) ?? 0) / 1000;
  const rooms = standings.flatMap(({ spent, limit }) => [
    limit.tokens - spent.tokens - inputTokens,
    usdPerToken > 0 ? (limit.usd - spent.usd - (usd ?? 0)) / usdPerToken : Infinity,
  ]);
  return { kind: "booked", booking: seq, roomTokens: Math.floor(Math.min(...rooms)) };
}

/** Raises a booking to what its call has used so far. Returns the cap that this has passed, if any. */
export async function bookMore(
  tx: Tx,
  budget: Budget,
  spender: Spender,
  booking: number,
  model: ModelName,
  usage: Usage,
): Promise<CapReached | undefined> {
  await settle(tx, booking, model, usage, true);
  const nothing = { usd: priceOf(model, usage) === null ? null : 0, tokens: 0 };
  return capPassedBy(nothing, await standingsOf(tx, budget, spender), budget);
}

/** Under each cap that holds this spender. */
async function standingsOf(tx: Tx, budget: Budget, { work, person }: Spender): Promise<Standing[]> {
  const day = today(budget);
  const scopes = [...(work ? [work] : []), ...(person === OUTSIDERS || person === GUESSES ? [person] : []), day];
  const { rows } = await sql<StandingRow>`
    select given.scope as given, held.scope, t.usd::float8 as spent_usd, t.tokens::float8 as spent_tokens, c.usd, c.tokens
    from json_array_elements_text(${scopes}::json) as given (scope)
    cross join lateral (select coalesce((select plan from work where id = given.scope), given.scope) as scope) held
    left join ceilings c on c.scope = held.scope
    cross join lateral ${tallyOf(sql`case when held.scope = ${person} then held.scope || ' ' || ${day} else held.scope end`)} t`.execute(
    tx.db,
  );
  return scopes.map((given) => {
    const row = rows.find((each) => each.given === given);
    const scope = row?.scope ?? given;
    const whole = raisedTo(capOf(budget, scope), row);
    const limit = person === GUESSES && scope === day ? partOf(whole, 1 - KEPT_FOR_REQUESTS) : whole;
    return { scope, spent: { usd: row?.spentUsd ?? 0, tokens: row?.spentTokens ?? 0 }, limit };
  });
}

function capPassedBy(next: Cost, standings: Standing[], budget: Budget): CapReached | undefined {
  for (const { scope, spent, limit } of standings) {
    const unit = exceededUnit(spent, next, limit);
    if (!unit) continue;
    const raised = spent[unit] + Math.max(stepOf(budget, scope, limit)[unit], 2 * (next[unit] ?? 0));
    return { kind: "cap", scope, unit, spent, limit, ceiling: { ...limit, [unit]: raised } };
  }
  return undefined;
}

/** A plan's cap is that of many tasks, and grows in proportion. */
function stepOf(budget: Budget, scope: Scope, limit: Amount): Amount {
  return raisedTo(capOf(budget, scope), isId("wrk", scope) ? partOf(limit, 0.5) : undefined);
}

function exceededUnit(spent: Amount, next: Cost, limit: Amount): keyof Amount | undefined {
  if (next.usd !== null && spent.usd + next.usd > limit.usd) return "usd";
  return spent.tokens + next.tokens > limit.tokens ? "tokens" : undefined;
}

export async function settle(
  tx: Tx,
  booking: number,
  model: ModelName,
  usage: Usage,
  estimated: boolean,
  course?: { ms: number; outcome: string },
): Promise<void> {
  const { inputTokens, cachedTokens, outputTokens } = usage;
  await tx.db
    .updateTable("modelCalls")
    .set({ inputTokens, cachedTokens, outputTokens, usd: priceOf(model, usage), estimated, ...course })
    .where("seq", "=", booking)
    .execute();
  tx.signal("spending");
}

export const TOTALS = [
  sql<number>`coalesce(sum(usd), 0)::float8`.as("usd"),
  sql<number>`coalesce(sum(input_tokens + output_tokens), 0)::float8`.as("tokens"),
];

/** A subquery with one row. */
function tallyOf(scope: RawBuilder<unknown>): RawBuilder<unknown> {
  return sql`(select coalesce(sum(usd), 0) as usd, coalesce(sum(tokens), 0) as tokens from tallies
    where tallies.scope = any(array(select id::text from work where plan = ${scope}) || ${scope}))`;
}

export async function spentOn(tx: Tx, scope: Scope): Promise<Amount> {
  return (await spentOnEach(tx, [scope])).get(scope) ?? { usd: 0, tokens: 0 };
}

export async function spentOnEach({ db }: Tx, scopes: Scope[]): Promise<Map<Scope, Amount>> {
  if (scopes.length === 0) return new Map();
  const { rows } = await sql<Amount & { scope: Scope }>`select given.scope, usd::float8, tokens::float8
    from json_array_elements_text(${scopes}::json) as given (scope) cross join lateral ${tallyOf(sql`given.scope`)} t`.execute(
    db,
  );
  return new Map(rows.map(({ scope, ...amount }) => [scope, amount]));
}

export async function limitOf(tx: Tx, budget: Budget, scope: Scope): Promise<Amount> {
  return raisedTo(
    capOf(budget, scope),
    await tx.db.selectFrom("ceilings").selectAll().where("scope", "=", scope).executeTakeFirst(),
  );
}

function raisedTo(cap: Amount, ceiling: Record<keyof Amount, number | null> | undefined): Amount {
  return { usd: Math.max(cap.usd, ceiling?.usd ?? 0), tokens: Math.max(cap.tokens, ceiling?.tokens ?? 0) };
}

/** A unit that is left out stays with the settings, or with its own earlier raise. */
export async function raiseLimit(tx: Tx, scope: Scope, ceiling: Partial<Amount>): Promise<void> {
  await tx.db
    .insertInto("ceilings")
    .values({ scope, usd: 0, tokens: 0, ...ceiling })
    .onConflict((conflict) => conflict.column("scope").doUpdateSet(ceiling))
    .execute();
  tx.signal("spending");
}

/** At each start. A cap that has been lowered in the settings is a later word than any raise of it. */
export async function endRaisesOfLoweredCaps(
  tx: Tx,
  { dayUsd, dayTokens, workUsd, workTokens }: Budget,
): Promise<void> {
  const caps = { day: { usd: dayUsd, tokens: dayTokens }, work: { usd: workUsd, tokens: workTokens } };
  const saved = await readSetting(tx, "caps");
  const earlier: typeof caps = saved ? JSON.parse(saved) : caps;
  for (const kind of ["day", "work"] as const) {
    const raises = tx.db.updateTable("ceilings").where("scope", kind === "work" ? "like" : "not like", "wrk%");
    for (const unit of ["usd", "tokens"] as const)
      if (caps[kind][unit] < earlier[kind][unit]) await raises.set(unit, 0).execute();
  }
  await saveSetting(tx, "caps", JSON.stringify(caps));
}

/** From 0 to 1. */
export async function shareLeftForGuesses(tx: Tx, budget: Budget): Promise<number> {
  const [spent, cap] = [await spentOn(tx, `${GUESSES} ${today(budget)}`), capOf(budget, GUESSES)];
  return cap.tokens > 0 ? 1 - Math.max(spent.tokens / cap.tokens, spent.usd && spent.usd / cap.usd) : 0;
}

/** What each cost before anybody took it. */
export async function spentOnGuesses({ db }: Tx, since: Date): Promise<Map<WorkId | null, Amount>> {
  const calls = db.selectFrom("modelCalls").where("person", "=", GUESSES).where("at", ">=", since);
  const rows = await calls
    .select(["work", ...TOTALS])
    .groupBy("work")
    .execute();
  return new Map(rows.map(({ work, ...amount }) => [work, amount]));
}

function capOf(budget: Budget, scope: Scope): Amount {
  if (isId("wrk", scope)) return { usd: budget.workUsd, tokens: budget.workTokens };
  const share = { [OUTSIDERS]: OUTSIDERS_SHARE, [GUESSES]: budget.guessShare }[scope] ?? 1;
  return partOf({ usd: budget.dayUsd, tokens: budget.dayTokens }, share);
}

export function partOf({ usd, tokens }: Amount, share: number): Amount {
  return { usd: usd * share, tokens: tokens * share };
}
