import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  circles,
  filesInNoLayer,
  importsOf,
  importsOfFeatures,
  readSources,
  readsOfFeaturesTables,
  sharedTables,
  upwardImports,
  writersOfTables,
} from "../support/layers.ts";

describe("in src/", () => {
  const sources = readSources(join(import.meta.dirname, "../../src"));

  test("imports and writes are found, and each import is of a file that exists", () => {
    expect(importsOf(sources).length).toBeGreaterThan(Object.keys(sources).length);
    expect(importsOf(sources).filter(({ to }) => !(to in sources))).toEqual([]);
    expect(writersOfTables(sources).events).toEqual(["intake"]);
  });

  test("each folder imports only from itself and from those below it", () => {
    expect([...filesInNoLayer(sources), ...upwardImports(sources)]).toEqual([]);
  });

  test("no folders import each other in a circle", () => expect(circles(sources)).toEqual({}));

  test("nothing but app.ts imports a feature", () => expect(importsOfFeatures(sources)).toEqual([]));

  test("only a feature reads its own tables", () => expect(readsOfFeaturesTables(sources)).toEqual([]));

  test("one folder writes each table", () => expect(sharedTables(sources)).toEqual({}));
});

describe("the rules catch", () => {
  const importing = (path) => `import { thing } from "${path}";`;

  test.each([
    'import { a } from "../work/a.ts";',
    'import type {\n  A,\n} from "../work/a.ts";',
    'import "../work/a.ts";',
    'export * from "../work/a.ts";',
    'type A = import("../work/a.ts").A;',
    'await import(\n  "../work/a.ts"\n);',
    `await import(\`../work/\${name}.ts\`);`,
    'declare module "../work/a.ts" {}',
  ])("an upward import written as %j", (code) => {
    expect(upwardImports({ "store/b.ts": code, "work/a.ts": "" })).toEqual(["store/b.ts imports work/a.ts"]);
  });

  test("a folder that has no place in the order", () => {
    expect(filesInNoLayer({ "utils/a.ts": "", "core/b.ts": "" })).toEqual(["utils/a.ts"]);
  });

  test.each([
    ["three siblings", { "x/a/1.ts": "../b/1.ts", "x/b/1.ts": "../c/1.ts", "x/c/1.ts": "../a/2.ts" }, 3],
    ["a folder and its subfolder", { "x/1.ts": "./a/1.ts", "x/a/1.ts": "../2.ts" }, 2],
    ["siblings, through their subfolders", { "x/a/p/1.ts": "../../b/1.ts", "x/b/q/1.ts": "../../a/1.ts" }, 2],
    ["none in a diamond", { "x/1.ts": "./a/1.ts", "x/2.ts": "./b/1.ts", "x/a/1.ts": "../b/1.ts" }, 0],
  ])("a circle: %s", (_, imports, steps) => {
    const sources = Object.fromEntries(Object.entries(imports).map(([from, to]) => [from, importing(to)]));
    expect(Object.keys(circles(sources))).toHaveLength(steps);
  });

  test("a feature that is imported by another, or by anything but app.ts", () => {
    expect(
      importsOfFeatures({
        "app.ts": importing("./features/a/feature.ts"),
        "features/a/feature.ts": importing("./own/1.ts") + importing("../feature.ts"),
        "features/b/1.ts": importing("../a/1.ts"),
        "server/1.ts": importing("../features/a/1.ts"),
      }),
    ).toEqual(["features/b/1.ts imports features/a/1.ts", "server/1.ts imports features/a/1.ts"]);
  });

  test.each([
    'db.updateTable("dueNotes as n")',
    'db.deleteFrom(\n  "dueNotes")',
    "sql`insert into due_notes values (1)`",
    "sql`update due_notes n set a = 1`",
  ])("a second folder that writes a table by %j", (code) => {
    expect(sharedTables({ "features/a/1.ts": 'db.insertInto("dueNotes")', "features/b/1.ts": code })).toEqual({
      dueNotes: ["features/a", "features/b"],
    });
  });

  test.each([
    'db.selectFrom("dueNotes")',
    'db.leftJoin("dueNotes as n")',
    "sql<boolean>`exists (select from due_notes)`",
  ])("a read of a feature's table by %j", (code) => {
    const tables = "  interface Tables {\n    dueNotes: Note;\n  }";
    expect(readsOfFeaturesTables({ "features/a/tables.ts": tables + code, "work/1.ts": code })).toEqual([
      "work/1.ts reads dueNotes",
    ]);
  });
});
