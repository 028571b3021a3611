// BM25, in which a message also counts the words of those around it, for less the farther away they are.
// Each step reads a bounded number of rows. A term's rarity is counted on the reader's shelves, so it tells of no other.
// Lateral subqueries end in a `limit` or an `offset` to keep the planner, which may have no statistics, to the indexes.
// Likewise, `is true` keeps it to looking a row up in a hash table.
import { type RawBuilder, sql } from "kysely";
import type { Hit } from "../../core/search.ts";
import type { Tx } from "../../store/store.ts";
import { integers } from "./arrays.ts";
import { nearest } from "./nearest.ts";
import { DAY, type Period } from "./periods.ts";
import type { Sought } from "./question.ts";
import type { Scope } from "./scope.ts";
import type { QueryVector } from "./vectors.ts";

/** For all of a query's terms together. Of a term that has more than its share, the newest are read. */
const POSTINGS_READ = 16_000;
/** How many of the best matches lend their words to their neighbours. */
const SEEDS = 120;

/** BM25's k1. */
const SATURATION = 0.7;

/** What a message lends to those 1, 2, 3… places before it and after it. */
const LENT_BACK = [0.35, 0.15, 0.12, 0.1, 0.08, 0.06];
const LENT_ON = [0.25, 0.22, 0.12, 0.1, 0.08, 0.06];
const LENT_TO_ANSWER = 0.6;
/** A message that matches nothing itself is a hit only this close to one that does. */
const REACH = 2;
/** A silence of this many minutes ends a conversation. */
const SILENCE = 12 * 60;

const MEANING = 1;
const BOOSTS = { named: 1.6, perhapsNamed: 1.2, onTheDay: 2, soonAfter: 1.5, everyTerm: 2.5, asks: 0.92 };
/** A message with more to say is more likely to hold an answer. */
const SUBSTANCE = { power: 0.1, upTo: 60 };

type Sql = RawBuilder<unknown>;
const real = (value: number): Sql => sql`${sql.lit(value)}::float8`;
const saturated = (weight: Sql): Sql => sql`${weight} / (${weight} + ${real(SATURATION)})`;

/** The term number that stands for closeness in meaning. */
const BY_MEANING = sql.lit(0);

export async function rank(
  { db }: Tx,
  scope: Scope,
  sought: Sought,
  limit: number,
  vector?: QueryVector,
): Promise<Hit[]> {
  const topics = sought.terms.flatMap(({ isTopic }, index) => (isTopic ? [index + 1] : []));
  const isTopic = sql`no = any(${integers(topics)})`;
  const fused =
    vector === undefined
      ? sql`words`
      : sql`coalesce(words / nullif(max(words) over (), 0), 0) + ${real(MEANING)} * meaning`;
  const { rows } = await sql<Hit>`
    with ${matches(scope, sought, Math.max(SEEDS, limit), vector)},
    counted as (${scope.hasConversations ? withContext(scope) : sql`select *, weight as own, 0 as distance from held`}),
    scored as (
      select doc, sum(rarity * ${saturated(sql`weight`)}) as words,
        coalesce(sum(weight / (weight + 1)) filter (where no = ${BY_MEANING}), 0) as meaning,
        count(*) filter (where own > 0 and ${isTopic}) as topics, min(sender) as sender, min(minute) as minute
      from counted left join rarities using (no) group by doc having min(distance) <= ${sql.lit(REACH)}
    ), best as (
      select doc, (${fused}) * ${boost(sought)}
        * case when topics = ${sql.lit(topics.length || -1)} then ${real(BOOSTS.everyTerm)} else 1 end as score
      from (select doc, coalesce(words, 0) as words, meaning, topics, sender, minute from scored) scored
      order by score desc, minute desc, doc desc limit ${2 * limit + 20}
    )
    select id, kind, score * power(1 + least(length, ${sql.lit(SUBSTANCE.upTo)}), ${real(SUBSTANCE.power)})
      * case when asks then ${real(BOOSTS.asks)} else 1 end as score
    from best, lateral (select id, shelf, at, length, asks from search_documents where doc = best.doc limit 1) d,
      lateral (select kind from search_shelves where shelf = d.shelf limit 1) s
    order by score desc, at desc, doc desc limit ${limit}`.execute(db);
  return rows;
}

/** Defines `rarities`, by term, and `held`: which terms the best matches hold. */
function matches(scope: Scope, sought: Sought, seeds: number, vector?: QueryVector): Sql {
  const periods = widened(sought.periods, DAY / 2, DAY / 2);
  const caps = scope.caps(POSTINGS_READ / Math.max(sought.terms.length, 1) / (periods.length > 0 ? 1.5 : 1));
  const mayBeCut = scope.shelves.some(({ size }, index) => size > (caps[index] ?? 0));
  const ifCut = (part: Sql): Sql => (mayBeCut ? part : sql``);
  const terms = sought.terms.map(({ term, weight }, index) => ({ no: index + 1, term, weight }));
  const postings = (condition: Sql): Sql => sql`lateral (
    select doc, sender, minute, weight from search_postings p
    where shelf = t.shelf and term = t.term and ${scope.admits("p")} and ${condition}) p`;

  // A term that was cut short is taken to have been as common before as it has been since.
  const extrapolated = sql`case when count < cap then count else least(size, count * (select
    (max(minute) - min(minute) + 1.0) / (max(minute) - oldest + 1.0) from search_documents where shelf = t.shelf)) end`;
  const inPeriods = sql`union all select no, shelf, p.* from cut t, lateral (
    select p.* from json_to_recordset(${periods}::json) as span ("from" int, "to" int),
      ${postings(sql`minute >= span."from" and minute < least(span."to", t.oldest) order by minute desc limit cap / 2`)}
    limit cap / 2) p`;
  return sql`
    sought as (
      select no, term collate "C", weight, shelf, cap, size
      from json_to_recordset(${terms}::json) as t (no int, term text, weight float8),
        unnest(${scope.ids}, ${integers(caps)}, ${integers(scope.shelves.map(({ size }) => size))}) as s (shelf, cap, size)
    ), latest as materialized (
      select no, shelf, p.* from sought t, ${postings(sql`true order by minute desc limit cap`)}
    ), counts as materialized (
      select * from (select no, shelf, count(*), min(minute) as oldest from latest group by 1, 2) c
      join sought using (no, shelf)
    ), rarities as materialized (
      select no, weight * ln(1 + (${real(scope.size)} - df + 0.5) / (df + 0.5)) as rarity
      from (select no, weight, sum(${mayBeCut ? extrapolated : sql`count`})::float8 as df from counts t group by 1, 2) t
    ), cut as (
      select * from counts where count = cap
    ), found as ${periods.length > 0 ? sql`materialized` : sql`not materialized`} (
      select * from latest ${periods.length > 0 ? ifCut(inPeriods) : sql``}
    ), seeds as materialized (
      select doc, shelf, sender, minute from found join rarities using (no) group by doc, shelf, sender, minute
      order by sum(rarity * ${saturated(sql`weight`)}) * ${boost(sought)} desc, minute desc, doc desc limit ${seeds}
    ), held as materialized (
      select no, doc, sender, minute, weight from found
      ${mayBeCut || scope.hasConversations ? sql`where (doc in (select doc from seeds)) is true` : sql``}
      ${ifCut(sql`union select no, p.* from seeds s join cut t on t.shelf = s.shelf and s.minute <= t.oldest,
        ${postings(sql`minute = s.minute and doc = s.doc limit 1`)}`)}
      ${vector ? sql`union all ${byMeaning(scope, vector, periods)}` : sql``}
    )`;
}

function byMeaning(scope: Scope, vector: QueryVector, periods: Period[]): Sql {
  return sql`select ${BY_MEANING}, d.*, closeness from (${nearest(scope, vector, periods, sql`select doc from seeds`)}) near,
    lateral (select doc, sender, minute from search_documents where doc = near.doc limit 1) d`;
}

/** What each message holds of each term, with what it is lent. Only a readable message lends or is lent anything. */
function withContext(scope: Scope): Sql {
  const side = (comparison: "<" | ">", shares: number[], first: Sql): Sql => {
    const order = comparison === "<" ? sql`at desc, doc desc` : sql`at, doc`;
    return sql`select doc, shelf, sender, minute, distance,
      case distance when 1 then ${first} else (${sql.lit(`{${shares.join()}}`)}::float8[])[distance] end as share
      from (select doc, shelf, sender, minute, row_number() over (order by ${order} rows unbounded preceding)::int as distance
        from search_documents where conversation = d.conversation and (at, doc) ${sql.raw(comparison)} (d.at, d.doc)
        order by ${order} limit ${sql.lit(shares.length)}) side`;
  };
  return sql`
    select doc, no, sum(weight * share) as weight, max(weight) filter (where distance = 0) as own,
      min(distance) as distance, min(sender) as sender, min(minute) as minute
    from (
      select doc as lender, array_agg(no) as nos, array_agg(weight) as weights from held group by doc
    ) lenders, lateral (
      select n.* from (select * from search_documents where doc = lender limit 1) d, lateral (
        select d.doc, d.shelf, d.sender, d.minute, 0 as distance, 1::float8 as share
        union all ${side("<", LENT_BACK, real(LENT_BACK[0] ?? 0))}
        union all ${side(">", LENT_ON, sql`case when d.asks then ${real(LENT_TO_ANSWER)} else ${real(LENT_ON[0] ?? 0)} end`)}
      ) n
      where n.shelf = any(${scope.ids}) and abs(n.minute::bigint - d.minute) < ${sql.lit(SILENCE)} and ${scope.admits("n")}
      offset 0
    ) n, unnest(nos, weights) as lent (no, weight)
    group by doc, no`;
}

/** For who said it and when. Things are often told some days after they happened. */
function boost({ named, perhapsNamed, periods }: Sought): Sql {
  const within = (spans: Period[]): Sql =>
    sql`${sql.join(
      spans.map(({ from, to }) => sql`minute between ${sql.lit(from)} and ${sql.lit(to)}`),
      sql` or `,
    )}`;
  const bySender = sql`case when sender = any(${integers(named)}) then ${real(BOOSTS.named)}
    when sender = any(${integers(perhapsNamed)}) then ${real(BOOSTS.perhapsNamed)} else 1 end`;
  const byTime = () => sql`case when ${within(widened(periods, DAY / 2, DAY / 2))} then ${real(BOOSTS.onTheDay)}
    when ${within(widened(periods, 2 * DAY, 7 * DAY))} then ${real(BOOSTS.soonAfter)} else 1 end`;
  return sql`${perhapsNamed.length > 0 ? bySender : sql`1`} * ${periods.length > 0 ? byTime() : sql`1`}`;
}

/** Those that then overlap become one. The latest come first. */
function widened(periods: Period[], earlier: number, later: number): Period[] {
  const merged: Period[] = [];
  for (const { from, to } of periods.toSorted((a, b) => b.to - a.to)) {
    const last = merged.at(-1);
    if (last && to + later >= last.from) last.from = Math.min(last.from, from - earlier);
    else merged.push({ from: from - earlier, to: to + later });
  }
  return merged;
}
