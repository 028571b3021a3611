// Read-only queries. They reach only ids, states, times and figures, so they show nobody's words.

import type { RawBuilder } from "kysely";
import { sql } from "kysely";
import { z } from "zod";
import type { Tool } from "../../agent/tool.ts";
import { tool } from "../../agent/tool.ts";
import { OWNER, privateTo, readableBy } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { lines } from "../../core/text.ts";
import type { Zones } from "../../core/time.ts";
import { parseTime, zoneOf } from "../../core/time.ts";
import { REQUESTED, saidTo, workVisibleTo } from "../../store/filters.ts";

const MOST_ROWS = 60;

interface View {
  rows: RawBuilder<unknown>;
  columns: string[];
  figures: string[];
}

const seconds = (end: string): RawBuilder<number> =>
  sql`round(extract(epoch from coalesce(${sql.ref(end)}, now()) - at), 1)::float8`;
const ofOwnWork = sql`work in (select id from work where ${workVisibleTo(privateTo(OWNER))})`;

const VIEWS = {
  model_calls: {
    rows: sql`select at, role, model, outcome, case when ${ofOwnWork} then work end as work, ms, input_tokens, cached_tokens, output_tokens, usd from model_calls`,
    columns: ["role", "model", "outcome", "work"],
    figures: ["ms", "input_tokens", "cached_tokens", "output_tokens", "usd"],
  },
  jobs: {
    rows: sql`select at, id, work, task ->> 'kind' as kind, state, ok, ${seconds("ended_at")} as seconds from jobs where ${ofOwnWork}`,
    columns: ["id", "work", "kind", "state", "ok"],
    figures: ["seconds"],
  },
  work: {
    rows: sql`select at, id, number, state, waiting_on, repo ->> 'name' as repo, not ${REQUESTED} as speculative, ${seconds("ended_at")} as seconds from work where ${workVisibleTo(privateTo(OWNER))}`,
    columns: ["id", "number", "state", "waiting_on", "repo", "speculative"],
    figures: ["seconds"],
  },
  events: {
    rows: sql`select at, id, address ->> 'channel' as channel, kind, sender ->> 'trust' as trust, verdict from events where ${saidTo(privateTo(OWNER))}`,
    columns: ["id", "channel", "kind", "trust", "verdict"],
    figures: [],
  },
  notices: {
    rows: sql`select at, id, address ->> 'channel' as channel, kind, state, work from notices where ${saidTo(privateTo(OWNER))}`,
    columns: ["id", "channel", "kind", "state", "work"],
    figures: [],
  },
  decisions: {
    rows: sql`select at, id, subject ->> 'kind' as kind, state, work, ${seconds("closed_at")} as seconds from decisions where audience in (${sql.join(readableBy(privateTo(OWNER)))})`,
    columns: ["id", "kind", "state", "work"],
    figures: ["seconds"],
  },
  incidents: {
    rows: sql`select at, fault, text, repairs, ${seconds("cleared_at")} as seconds from incidents`,
    columns: ["fault", "text"],
    figures: ["repairs", "seconds"],
  },
  interventions: {
    rows: sql`select at, work, kind from interventions where ${ofOwnWork}`,
    columns: ["work", "kind"],
    figures: [],
  },
} satisfies Record<string, View>;

const input = z.object({
  table: z.enum(Object.keys(VIEWS) as [keyof typeof VIEWS]),
  where: z
    .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
    .optional()
    .describe("Columns, and the values that they must equal"),
  since: z.string().optional().describe("Local time, as 2027-03-01T00:00"),
  before: z.string().optional(),
  groupBy: z
    .array(z.string())
    .max(4)
    .optional()
    .describe("Columns, `hour` or `day`. Gives the count, and each figure's sum, mean and maximum"),
  largest: z.string().optional().describe("A figure to sort rows by; otherwise the newest come first"),
});

export const queryTool = (zones: Zones): Tool<z.output<typeof input>> =>
  tool({
    readsHistory: true,
    description: lines(
      "Read Drover's records. Each row has `at`, when it began; `seconds` is how long it has lasted. The tables, with their columns; and figures:",
      ...Object.entries(VIEWS).map(
        ([name, { columns, figures }]) => `${name}: ${columns.join(", ")}; ${figures.join(", ")}`,
      ),
    ),
    input,
    onlyLooks: true,
    async run(request, { tx }) {
      const { rows } = await statementOf(request, zoneOf(zones, OWNER.id)).execute(tx.db.withoutPlugins());
      const shown = rows.slice(0, MOST_ROWS).map((row) => JSON.stringify(row));
      return (
        lines(...shown, rows.length > MOST_ROWS && "[There are more. Group them, or narrow the query.]") || "No rows."
      );
    },
  });

function statementOf(
  { table, where = {}, since, before, groupBy = [], largest }: z.output<typeof input>,
  zone: string,
): RawBuilder<unknown> {
  const { rows, columns, figures }: View = VIEWS[table];
  const named = (name: string, among: string[]): RawBuilder<unknown> => {
    if (!among.includes(name))
      throw new Refusal("invalid", `"${name}" cannot be used there. Use ${among.join(", ") || "none"}.`);
    return sql.ref(name);
  };
  const local = (format: string): RawBuilder<string> =>
    sql`to_char(at at time zone ${sql.lit(zone)}, ${sql.lit(format)})`;
  const conditions = [
    sql`true`,
    ...Object.entries(where).map(([name, value]) => sql`${named(name, columns)}::text = ${String(value)}`),
    ...(since ? [sql`at >= ${parseTime(since, zone)}`] : []),
    ...(before ? [sql`at < ${parseTime(before, zone)}`] : []),
  ];
  const source = sql`from (select *, ${local("YYYY-MM-DD")} as "day", ${local("YYYY-MM-DD HH24:00")} as "hour" from (${rows}) as plain) as listed where ${sql.join(conditions, sql` and `)}`;
  const limit = sql`limit ${MOST_ROWS + 1}`;
  if (groupBy.length === 0) {
    const order = largest ? named(largest, figures) : sql`listed.at`;
    return sql`select ${local("YYYY-MM-DD HH24:MI:SS")} as at, ${sql.join([...columns, ...figures].map(sql.ref))} ${source} order by ${order} desc nulls last ${limit}`;
  }
  const keys = sql.join(groupBy.map((name) => named(name, [...columns, "hour", "day"])));
  const totals = figures.flatMap((name) =>
    ["sum", "avg", "max"].map(
      (total) => sql`round(${sql.raw(total)}(${sql.ref(name)})::numeric, 2)::float8 as ${sql.ref(`${total}_${name}`)}`,
    ),
  );
  return sql`select ${keys}, ${sql.join([sql`count(*)::int as count`, ...totals])} ${source} group by ${keys} order by ${keys} desc ${limit}`;
}
