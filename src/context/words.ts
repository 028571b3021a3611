// Each table says which of its columns hold people's words, and forgetting does the rest from that.
// The compiler asks for every column that can hold text, and a test asks for every table in the database.

import type { Expression, Selectable, SqlBool } from "kysely";
import { slot } from "../core/slots.ts";
import type { Tables } from "../store/schema.ts";
import type { Tx } from "../store/store.ts";
import type { Forgotten } from "./scrubbing.ts";
import type { Spread } from "./spread.ts";

export type RowOf<Table extends keyof Tables> = Selectable<Tables[Table]>;

/** An id, a choice among fixed words, a number or a time cannot. */
type CanHoldText<Value> = string extends Value
  ? true
  : Value extends readonly (infer Item)[]
    ? CanHoldText<Item>
    : Value extends string | number | boolean | Date | null | undefined
      ? never
      : true;

export type Holding<Field = string> =
  /** Nobody's words: a name from the settings, an address, a digest. */
  | "none"
  /** Quotations are struck out of it. */
  | "words"
  /** They are struck out of these of its fields. */
  | Field[]
  /** It cannot be reworded, so a row that holds a quotation or a forgotten file is deleted. */
  | "whole"
  /** It is left as it is, for this reason. */
  | { stays: string };

type Columns<Row> = {
  [Column in keyof Row as true extends CanHoldText<Row[Column]> ? Column : never]-?: Holding<
    keyof NonNullable<Row[Column]> & string
  >;
};

type If<Row, Column extends string, Then> = Column extends keyof Row ? Then : never;

/** Strikes quotations out of the row as declared, but for the `spared` columns. Returns whether it held any. */
export type Strike<Row> = (...spared: (keyof Row & string)[]) => Promise<boolean>;

export interface Treatment<Row> {
  /**
   * Its rows are deleted with their `person`, with their `work` when that is erased, or with that work's `transcript`,
   * which goes even where the team keeps the result.
   */
  goesWith:
    | If<Row, "person", "person">
    | If<Row, "work", "work" | "transcript">
    | If<Row, "agent", "transcript">
    | "nothing";
  /** Words get into a row after it is made, so its `at` does not rule it out. */
  isRewritten?: boolean;
  /** The rows that words can have reached, if their time and their work do not tell. */
  within?(spread: Spread): Expression<SqlBool> | undefined;
  /** The rows that the Router reads only by `recall`. They are gone through last, while it already answers again. */
  late?: true | Expression<SqlBool>;
  /** For a row that takes more, or less, than `strike`. */
  forget?(tx: Tx, row: Row, strike: Strike<Row>, forgotten: Forgotten): Promise<unknown>;
}

export type AnyRow = Record<string, unknown>;

export interface TableWords extends Partial<Omit<Treatment<AnyRow>, "goesWith">> {
  table: keyof Tables;
  columns: Record<string, Holding>;
  goesWith?: "person" | "work" | "transcript" | "nothing";
}

/** They are gone through in this order, so a table stands before those that copy from it. */
export const tableWords = slot<TableWords>();

type Wordless<Row> = Record<keyof Columns<Row>, "none" | { stays: string }>;

export function wordsIn<Table extends keyof Tables>(table: Table, columns: Wordless<RowOf<Table>>): TableWords;
export function wordsIn<Table extends keyof Tables>(
  table: Table,
  columns: Columns<RowOf<Table>>,
  treatment: Treatment<RowOf<Table>>,
): TableWords;
export function wordsIn(table: keyof Tables, columns: object, treatment?: object): TableWords {
  return { table, columns: columns as TableWords["columns"], ...treatment };
}
