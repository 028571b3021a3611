// PGlite parses and plans each query anew, in six exchanges. Within a transaction, a prepared one takes one.

import { type messages, type PGlite, parse, protocol, type Results, type Transaction } from "@electric-sql/pglite";
import type { PGliteDialectConfig } from "kysely";
import { Statements } from "./statements.ts";

const { serialize } = protocol;

interface Description {
  types: number[];
  columns: messages.BackendMessage[];
}

export function withPreparedStatements(pglite: PGlite): PGliteDialectConfig["pglite"] {
  const statements = new Statements();
  const descriptions = new Map<string, Description>();
  const exchange = (...parts: Uint8Array[]) =>
    pglite.execProtocolStream(Buffer.concat([...parts, serialize.sync()]), { syncToFs: false });

  async function prepare(name: string, text: string): Promise<Description> {
    const answer = await exchange(serialize.parse({ name, text }), serialize.describe({ type: "S", name }));
    const columns = answer.filter((message) => message.name === "rowDescription");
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
    const answer = await exchange(
      serialize.bind({ statement, values }),

      serialize.execute(),
    );
    return parse.parseResults([...columns, ...answer], pglite.parsers)[0];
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
