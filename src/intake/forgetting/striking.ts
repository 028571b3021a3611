// Does to a table what its declaration says. This is the one place that writes the tables of other folders.

import { hash } from "node:crypto";
import type { Expression, SqlBool } from "kysely";
import { sql } from "kysely";
import { refreshIndex } from "../../context/indexing.ts";
import type { Forgotten } from "../../context/scrubbing.ts";
import type { Spread } from "../../context/spread.ts";
import { ofWork } from "../../context/spread.ts";
import type { AnyRow, TableWords } from "../../context/words.ts";
import type { WorkId } from "../../core/ids.ts";
import type { Tables } from "../../store/schema.ts";
import type { Tx } from "../../store/store.ts";
import type { Layout } from "./catalogue.ts";
import { hasKey, layoutOf } from "./catalogue.ts";
import type { Slices } from "./slices.ts";

/** A file is known by its length and by this much of its start. */
export const FINGERPRINTED_BYTES = 65_536;

export function fingerprintOf(bytes: number, start: Uint8Array): string {
  return `${bytes} ${hash("sha256", start.subarray(0, FINGERPRINTED_BYTES), "base64url")}`;
}

export async function strikeTable(
  slices: Slices,
  words: TableWords,
  forgotten: Forgotten,
  when: "early" | "late",
): Promise<void> {
  const { table, columns, late, forget = (_tx, _row, strike) => strike() } = words;
  const holdsWords = Object.values(columns).some((each) => each === "words" || each === "whole" || Array.isArray(each));
  if (!holdsWords || (when === "late" ? !late : late === true)) return;
  const layout = await slices.transact((tx) => layoutOf(tx, table));
  const reached = words.within ? words.within(forgotten.spread) : reachedIn(words, layout, forgotten.spread);
  if (!reached) return;
  const where = typeof late === "object" ? sql<SqlBool>`(${reached}) and (${late}) = ${when === "late"}` : reached;
  const isIndexed = forgotten.spread.work !== undefined && !words.within;
  await slices.each(`${table}, ${when}`, { table, where, isIndexed }, (tx, row) =>
    forget(tx, row, (...spared) => strikeRow(tx, words, row, forgotten, spared), forgotten),
  );
}

/** Nothing, if the words cannot be in this table. */
function reachedIn({ isRewritten }: TableWords, { columns }: Layout, spread: Spread): Expression<SqlBool> | undefined {
  const { since, work } = spread;
  const isDated = columns.includes("at") && !isRewritten;
  const isRecent = isDated ? sql<SqlBool>`at >= ${since}` : sql<SqlBool>`true`;
  const by = (["work", "agent"] as const).find((column) => columns.includes(column));
  if (work) return by && sql`${isRecent} and ${ofWork(work, by)}`;
  if (isDated || by !== "work") return isRecent;
  return sql`work is null or work in (select id from work where ended_at is null or ended_at >= ${since})`;
}

async function strikeRow(
  tx: Tx,
  { table, columns }: TableWords,
  row: AnyRow,
  forgotten: Forgotten,
  spared: string[],
): Promise<boolean> {
  const changes: AnyRow = {};
  for (const [column, holding] of Object.entries(columns)) {
    const value = row[column];
    if (spared.includes(column) || value === null || value === undefined) continue;
    if (holding === "whole" && isTouched(value, forgotten)) {
      await deleteRow(tx, table, row);
      return true;
    }
    if (holding === "words") Object.assign(changes, forgotten.phrases.strikeWithin({ [column]: value }));
    if (!Array.isArray(holding)) continue;
    const fields = Object.entries(value).filter(([field]) => holding.includes(field));
    const clean = forgotten.phrases.strikeWithin(Object.fromEntries(fields));
    if (clean) changes[column] = { ...value, ...clean };
  }
  if (Object.keys(changes).length === 0) return false;
  await rewriteRow(tx, table, row, changes);
  return true;
}

export async function rewriteRow(tx: Tx, table: keyof Tables, row: AnyRow, changes: AnyRow): Promise<void> {
  const assignments = Object.entries(changes).map(([column, value]) => sql`${sql.ref(column)} = ${value}`);
  const isIt = hasKey(await layoutOf(tx, table), "=", row);
  await sql`update ${sql.table(table)} set ${sql.join(assignments)} where ${isIt}`.execute(tx.db);
  await refreshIndex(tx, objectsOf(row));
}

function isTouched(value: unknown, { phrases, files }: Forgotten): boolean {
  if (!(value instanceof Uint8Array)) return phrases.strikeWithin({ value }) !== undefined;
  return files.has(fingerprintOf(value.length, value)) || phrases.areIn(value);
}

/** Those that go with this person, or with this work. */
export async function deleteRows(
  slices: Slices,
  { table, goesWith }: TableWords,
  of: { person: string } | { work: WorkId[] },
): Promise<void> {
  if ("work" in of && of.work.length === 0) return;
  const { columns } = await slices.transact((tx) => layoutOf(tx, table));
  const where =
    "person" in of ? sql<SqlBool>`person = ${of.person}` : ofWork(of.work, columns.includes("work") ? "work" : "agent");
  await slices.each(`${table}, with its ${goesWith}`, { table, where, isIndexed: true, isBare: true }, (tx, row) =>
    deleteRow(tx, table, row),
  );
}

export async function deleteRow(tx: Tx, table: keyof Tables, row: AnyRow): Promise<void> {
  await sql`delete from ${sql.table(table)} where ${hasKey(await layoutOf(tx, table), "=", row)}`.execute(tx.db);
  await refreshIndex(tx, objectsOf(row));
}

/** What search may know the row as. One with no id is a part of its work. */
function objectsOf({ id, work }: AnyRow): string[] {
  const object = id ?? work;
  return typeof object === "string" ? [object] : [];
}
