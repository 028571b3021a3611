import { type SelectQueryBuilder, sql } from "kysely";
import type { Tables } from "./schema.ts";

const ROWS_AT_ONCE = 500;

/** All of a query's rows, oldest first, without holding them all. */
export async function* inPages<Table extends keyof Tables, Row extends { seq: number }>(
  query: SelectQueryBuilder<Tables, Table, Row>,
): AsyncGenerator<Row> {
  const after = (seq: number): Promise<Row[]> =>
    query.where(sql<boolean>`seq > ${seq}`).orderBy(sql`seq`).limit(ROWS_AT_ONCE).execute();
  for (let rows = await after(0); rows.length > 0; rows = await after(rows.at(-1)?.seq ?? 0)) yield* rows;
}
