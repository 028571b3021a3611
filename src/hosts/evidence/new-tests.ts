// Which files only gain tests, and keep all that they had. Pure.

import type { Finding } from "../../core/evidence.ts";
import { type Edit, indentOf, rowsOf } from "./edits.ts";
import { editedAmong } from "./lost-tests.ts";

/** A line, with those that are indented under it. */
interface Block {
  head: string;
  body: string[];
}

const SUITE = /^\s*((\w+ )*(class|module|namespace|mod) \w|(\w+\.)?(describe|suite|context)\b)/;
const IMPORT = /^(import\b|from \S+ import\b|use\b|\} from )/;
const DEEPEST_SUITE = 10;

/** `passed` names the tests that have passed on the commit. A file that has added none of them may be anything. */
export function newTestsIn(edits: Edit[], passed: string[]): Finding[] {
  const grown = edits.filter(({ before, after, undone }) => undone === undefined && keeps(before, after));
  const added = editedAmong(passed, grown);
  return grown
    .filter((edit) => editedAmong(added, [edit]).length > 0)
    .map(({ path }) => ({ kind: "new-tests", path, text: "It only gains tests, and they pass." }));
}

function keeps(before: string | undefined, after: string | undefined): boolean {
  return keepsBlocks(rowsOf(before), rowsOf(after), 0);
}

/** Every old block stands unaltered, in its old order. Only a suite may have grown inside. */
function keepsBlocks(before: string[], after: string[], depth: number): boolean {
  const blocks = blocksOf(after).values();
  const isKept = (old: Block, { head, body }: Block): boolean =>
    head === old.head &&
    (SUITE.test(head) && depth < DEEPEST_SUITE
      ? keepsBlocks(old.body, body, depth + 1)
      : body.join("\n") === old.body.join("\n"));
  // Each search goes on where the last one ended.
  return blocksOf(before).every((old) => IMPORT.test(old.head) || blocks.some((block) => isKept(old, block)));
}

function blocksOf(rows: string[]): Block[] {
  const blocks: Block[] = [];
  for (const row of rows) {
    const last = blocks.at(-1);
    if (last && indentOf(row) > indentOf(last.head)) last.body.push(row);
    else blocks.push({ head: row, body: [] });
  }
  return blocks;
}
