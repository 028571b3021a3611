import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const SOURCE = join(import.meta.dirname, "../../src");
const filesThat = (pattern) =>
  globSync("**/*.ts", { cwd: SOURCE }).filter((path) => pattern.test(readFileSync(join(SOURCE, path), "utf8")));
const writing = (table) => new RegExp(`(insertInto|updateTable|deleteFrom)\\("${table}"\\)`);

test("work items and changes have one writer each, and only findings are added to a revision", () => {
  expect(filesThat(writing("work"))).toEqual(["work/writer.ts"]);
  expect(filesThat(writing("(changes|revisions)"))).toEqual(["changes/writer.ts"]);
  expect(filesThat(/updateTable\("revisions"\)(?!\s*\.set\(\{ findings: sql`findings \|\| [^`]*` \}\))/)).toEqual([]);
});
