// PGlite parses and plans each query anew, in six exchanges. Within a transaction, a prepared one takes one.

import {
  type messages,
  type PGlite,
  parse,
  types as pgliteTypes,
  protocol,
  type Results,
  type Transaction,
} from "@electric-sql/pglite";
import type { PGliteDialectConfig } from "kysely";
import { type Column, readAnswer } from "./answers.ts";
import { Statements } from "./statements.ts";

const { serialize } = protocol;
const { parseType } = pgliteTypes;

const EXECUTE_AND_SYNC = Buffer.concat([serialize.execute(), serialize.sync()]);

interface Description {
  types: number[];
  columns: Column[];
}

export function withPreparedStatements(pglite: PGlite): PGliteDialectConfig["pglite"] {
  const statements = new Statements();
  const descriptions = new Map<string, Description>();

  /** PGlite lends its own memory, so each piece is copied. */
  async function execute(statement: string, values: (string | Uint8Array | null)[]): Promise<Buffer> {
    const pieces: Buffer[] = [];
    const request = Buffer.concat([serialize.bind({ statement, values }), EXECUTE_AND_SYNC]);
    await pglite.execProtocolRawStream(request, {
      syncToFs: false,
      onRawData: (data) => pieces.push(Buffer.from(data)),
    });
    return Buffer.concat(pieces);
  }

  async function prepare(name: string, text: string): Promise<Description> {
    const request = [serialize.parse({ name, text }), serialize.describe({ type: "S", name }), serialize.sync()];
    const answer = await pglite.execProtocolStream(Buffer.concat(request), { syncToFs: false });
    const columns = answer
      .flatMap((message) => (message as Partial<messages.RowDescriptionMessage>).fields ?? [])
      .map(({ name, dataTypeID: type }) => ({ name, parse: (text: string) => parseType(text, type, pglite.parsers) }));
    const description = { types: parse.parseDescribeStatementResults(answer), columns };
    descriptions.set(name, description);
    return description;
  }

  async function query(tx: Transaction, text: string, parameters: unknown[] = []): Promise<Results | undefined> {
    const statement = statements.nameOf(text, parameters);
    if (!statement) return tx.query(text, parameters);
    const { types, columns } = descriptions.get(statement) ?? (await prepare(statement, text));
    const values = parameters.map((value, index) => {
      if (value === null || value === undefined) return null;
      return value instanceof Uint8Array ? value : (pglite.serializers[types[index] ?? 0] ?? String)(value);
    });
    return readAnswer(await execute(statement, values), columns);
  }

  async function transaction<Result>(use: (tx: Transaction) => Promise<Result>): Promise<Result> {
    const upkeep = statements.upkeep();
    if (upkeep) await pglite.exec(upkeep);
    if (upkeep === "deallocate all") descriptions.clear();
    return pglite.transaction((tx) =>
      use({ ...tx, query: ((text, parameters) => query(tx, text, parameters)) as Transaction["query"] }),
    );
  }

  return {
    ready: true,
    closed: false,
    waitReady: pglite.waitReady,
    query: (text, parameters) => pglite.query(text, parameters),
    close: () => pglite.close(),
    transaction,
  };
}
