// What the database itself says of a table, so that a declaration need not repeat it.

import type { Expression, SqlBool } from "kysely";
import { sql } from "kysely";
import type { AnyRow } from "../../context/words.ts";
import type { Key } from "../../store/forgettings.ts";
import type { Tables } from "../../store/schema.ts";
import type { Tx } from "../../store/store.ts";

export interface Layout {
  columns: string[];
  /** The primary key's. */
  key: string[];
  /** About how many bytes a row has, told without reading them. */
  size: Expression<number>;
}

/** Only the compressed size of JSON is known. */
const COMPRESSION = 16;

const layouts = new Map<keyof Tables, Layout>();

export async function layoutOf({ db }: Tx, table: keyof Tables): Promise<Layout> {
  const known = layouts.get(table);
  if (known) return known;
  const { rows } = await sql<{ name: string; type: string; isKey: boolean | null }>`
    select attname::text as name, atttypid::regtype::text as type, attnum = any(indkey) as is_key
    from pg_attribute left join pg_index on indrelid = attrelid and indisprimary
    where attrelid = ${table.replace(/[A-Z]/g, "_$&").toLowerCase()}::text::regclass and attnum > 0 and not attisdropped
    order by attnum`.execute(db);
  const columns = rows.map((row) => ({ ...row, name: row.name.replace(/_(.)/g, (_, next) => next.toUpperCase()) }));
  const sizes = columns.flatMap(({ name, type }) => {
    const column = sql.ref(name);
    if (type === "text" || type === "bytea") return sql`coalesce(octet_length(${column}), 0)`;
    if (!type.startsWith("json")) return [];
    return sql`coalesce(pg_column_size(${column}), 0)
      * case when pg_column_compression(${column}) is null then 1 else ${sql.lit(COMPRESSION)} end`;
  });
  const layout = {
    columns: columns.map(({ name }) => name),
    key: columns.filter(({ isKey }) => isKey).map(({ name }) => name),
    size: sql<number>`${sql.join([sql`0`, ...sizes], sql` + `)}`,
  };
  layouts.set(table, layout);
  return layout;
}

export function hasKey({ key }: Layout, comparison: "=" | ">" | "<=", values: Key | AnyRow): Expression<SqlBool> {
  const given = Array.isArray(values) ? values : key.map((column) => values[column]);
  return sql`(${sql.join(key.map((column) => sql.ref(column)))}) ${sql.raw(comparison)} (${sql.join(given)})`;
}
