// Runs a forgetting as short transactions. Each stores how far it has come, so a restart goes on from there.

import type { Expression, SqlBool } from "kysely";
import { sql } from "kysely";
import type { AnyRow, RowOf } from "../../context/words.ts";
import type { Forgetting, Key, Progress } from "../../store/forgettings.ts";
import type { Tables } from "../../store/schema.ts";
import type { Store, Tx } from "../../store/store.ts";
import type { Layout } from "./catalogue.ts";
import { hasKey, layoutOf } from "./catalogue.ts";

/** A slice ends at the first of these. `passed` counts the rows that its condition turns down too. */
const MOST = { ms: 15, rows: 200, bytes: 300_000, passed: 4000 };

export interface Rows<Table extends keyof Tables> {
  table: Table;
  where?: Expression<SqlBool>;
  /** An index finds them, so the table need not be read through. */
  isIndexed?: boolean;
  /** Only the key and the id of each are read. */
  isBare?: boolean;
}

export class Slices {
  readonly #store: Store;
  readonly #forgetting: Forgetting;
  readonly #shutdown: AbortSignal;

  constructor(store: Store, forgetting: Forgetting, shutdown: AbortSignal) {
    this.#store = store;
    this.#forgetting = forgetting;
    this.#shutdown = shutdown;
  }

  transact<Result>(act: (tx: Tx) => Promise<Result>): Promise<Result> {
    this.#shutdown.throwIfAborted();
    return this.#store.transact("work", act);
  }

  /** `slice` returns where the next is to begin, or nothing after the last. */
  async repeat(step: string, slice: (tx: Tx, after?: Key) => Promise<Key | undefined>): Promise<void> {
    const { seq, progress } = this.#forgetting;
    while (!progress.done.includes(step))
      await this.transact(async (tx) => {
        const after = await slice(tx, progress.at?.step === step ? progress.at.after : undefined);
        const reached: Partial<Progress> = after ? { at: { step, after } } : { done: [...progress.done, step] };
        Object.assign(progress, reached);
        await tx.db.updateTable("forgettings").set({ progress }).where("seq", "=", seq).execute();
      });
  }

  /** In the order of their keys, and up to the last that is there by then. */
  each<Table extends keyof Tables>(
    step: string,
    rows: Rows<Table>,
    act: (tx: Tx, row: RowOf<Table>) => Promise<unknown>,
  ): Promise<void> {
    return this.repeat(step, async (tx, after) => {
      const layout = await layoutOf(tx, rows.table);
      const { page, next } = await readPage(tx, rows, layout, after);
      const deadline = performance.now() + MOST.ms;
      for (const row of page) {
        await act(tx, row as RowOf<Table>);
        if (performance.now() > deadline) return keyOf(layout, row);
      }
      return next;
    });
  }
}

function keyOf({ key }: Layout, row: AnyRow): Key {
  return key.map((column) => row[column] as string | number);
}

async function readPage(
  { db }: Tx,
  { table, where = sql<SqlBool>`true`, isIndexed, isBare }: Rows<keyof Tables>,
  layout: Layout,
  after?: Key,
): Promise<{ page: AnyRow[]; next?: Key }> {
  const key = sql.join(layout.key.map((column) => sql.ref(column)));
  const bound = layout.key[0] === "seq" && !isIndexed ? Number(after?.[0] ?? 0) + MOST.passed : undefined;
  const rest = sql`from ${sql.table(table)} where (${where})
    ${after ? sql`and ${hasKey(layout, ">", after)}` : sql``} ${bound ? sql`and seq <= ${bound}` : sql``}`;
  const { rows: heads } = await sql<AnyRow & { weight: number }>`
    select ${key}, ${layout.columns.includes("id") ? sql`id,` : sql``} (${layout.size})::int as weight
    ${rest} order by ${key} limit ${MOST.rows}`.execute(db);

  let bytes = 0;
  const taken = heads.filter(({ weight }, index) => {
    bytes += weight;
    return index === 0 || bytes <= MOST.bytes;
  });
  const last = taken.at(-1);
  const upTo = last && keyOf(layout, last);
  const page =
    upTo && !isBare
      ? (await sql<AnyRow>`select * ${rest} and ${hasKey(layout, "<=", upTo)} order by ${key}`.execute(db)).rows
      : taken;
  if (taken.length < heads.length || heads.length === MOST.rows) return { page, next: upTo };
  if (!bound) return { page };
  const later = await sql<{ seq: number | null }>`
    select min(seq) as seq from ${sql.table(table)} where seq > ${bound}`.execute(db);
  const seq = later.rows[0]?.seq;
  return { page, next: seq ? [seq - 1] : undefined };
}
