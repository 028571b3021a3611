// Which files only gain tests, and keep all that they had. Pure.

import type { Finding } from "../../core/evidence.ts";
import { type Edit, indentOf, rowsOf } from "./edits.ts";
import { editedAmong } from "./lost-tests.ts";

/** A line, with those that are indented under it. */
interface Block {
  head: string;
  body: string[];
}

/** A name such as `ab-test.ts` may be the product's. */
const PLAINLY_TESTS = /(^|\/)(tests?|specs?|__tests__)\/|[._](test|spec)\.|(^|\/)test_/;
const SUITE = /^\s*((\w+ )*(class|module|namespace|mod) \w|(\w+\.)?(describe|suite|context)\b)/;
const IMPORT = /^(import\b|from \S+ import\b|use\b|\} from )/;
const DEEPEST_SUITE = 10;

/** The names of the tests that have passed. */
export interface Passed {
  onBase: string[];
  onCommit: string[];
}

export function newTestsIn(edits: Edit[], { onBase, onCommit }: Passed): Finding[] {
  const added = editedAmong([...new Set(onCommit).difference(new Set(onBase))], edits);
  const altered = editedAmong(onBase, edits);
  // A report may not say which file a test is in, so a title that two files declare vouches for neither.
  const holders = Map.groupBy(
    edits.flatMap((edit) => editedAmong(added, [edit]).map((test) => ({ test, edit }))),
    ({ test }) => test,
  );
  const gaining = new Set(
    [...holders.values()].flatMap(([first, ...others]) => (others.length > 0 ? [] : first?.edit)),
  );
  return edits
    .filter((edit) => gaining.has(edit) && onlyGrows(edit) && editedAmong(altered, [edit]).length === 0)
    .map(({ path }) => ({ kind: "new-tests", path, text: "It only gains tests, and they pass." }));
}

function onlyGrows({ path, before, after, undone }: Edit): boolean {
  return PLAINLY_TESTS.test(path) && undone === undefined && keepsBlocks(rowsOf(before), rowsOf(after), 0);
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
