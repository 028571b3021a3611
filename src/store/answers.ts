// Reads the embedded database's answer to one prepared statement, in PostgreSQL's wire format.
// PGlite's own reader copies each value three times, which costs a quarter as much as running the statement.

import { type messages, protocol, type Results } from "@electric-sql/pglite";

export interface Column {
  name: string;
  parse(text: string): unknown;
}

const [DATA_ROW, COMMAND_COMPLETE, ERROR] = Buffer.from("DCE");
/** A byte for its type, and four for its length. */
const HEADER_BYTES = 5;

export function readAnswer(answer: Buffer, columns: Column[]): Results {
  const rows: Results["rows"] = [];
  let affectedRows = 0;
  for (let start = 0; start < answer.length; ) {
    const [type, end] = [answer[start], start + 1 + answer.readUInt32BE(start + 1)];
    if (type === DATA_ROW) rows.push(readRow(answer, start + HEADER_BYTES, columns));
    else if (type === COMMAND_COMPLETE)
      affectedRows = countIn(answer.toString("latin1", start + HEADER_BYTES, end - 1));
    else if (type === ERROR) throw errorIn(answer.subarray(start, end));
    start = end;
  }
  return { rows, affectedRows, fields: [] };
}

/** Two bytes count its values. Each has four for its length, which is -1 for null. */
function readRow(answer: Buffer, start: number, columns: Column[]): Record<string, unknown> {
  const row: Record<string, unknown> = {};
  let at = start + 2;
  for (const { name, parse } of columns) {
    const length = answer.readInt32BE(at);
    at += 4;
    row[name] = length < 0 ? null : parse(answer.toString("utf8", at, at + length));
    at += Math.max(length, 0);
  }
  return row;
}

function countIn(tag: string): number {
  return tag.startsWith("SELECT") ? 0 : Number(tag.slice(tag.lastIndexOf(" ")));
}

function errorIn(message: Buffer): messages.BackendMessage | undefined {
  let error: messages.BackendMessage | undefined;
  new protocol.Parser().parse(message, (parsed) => {
    error = parsed;
  });
  return error;
}
