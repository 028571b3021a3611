import { expect, test } from "vitest";
import { foldedTestsOf, linesFoldedIn } from "../../src/changes/reading.ts";
import { sectionOf } from "../../src/changes/summary-lines.ts";
import { numbersOf } from "../../src/core/work.ts";
import { newTestsIn } from "../../src/hosts/evidence/new-tests.ts";

const python = (name, value = 3) => `def ${name}():\n    assert add(1, 2) == ${value}\n\n`;
const go = (name) => `func ${name}(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fatal("no")\n\t}\n}\n`;
const it = (name) => `  it("${name}", () => {\n    expect(add(1, 2)).toBe(3);\n  });\n`;
const suite = (...tests) => `describe("sums", () => {\n${tests.join("")}});\n`;
const [OLD, NEW] = [python("test_old"), python("test_new")];
const PASSED = { onBase: ["t > test_old"], onCommit: ["t > test_old", "t > test_new"] };
const gaining = (...edits) => newTestsIn(edits, PASSED).map(({ path }) => path);

test.each([
  ["a new file", undefined, NEW, true],
  ["a test at the end, and its import", `from a import b\n${OLD}`, `from a import b, c\n${OLD}${NEW}`, true],
  ["a test at the start", OLD, NEW + OLD, true],
  ["a test inside a suite", suite(it("old")), suite(it("old"), it("test_new")), true],
  ["a Go test", `import (\n\t"a"\n)\n${go("Old")}`, `import (\n\t"a"\n\t"b"\n)\n${go("test_new")}${go("Old")}`, true],
  ["an altered test beside it", OLD, python("test_old", 4) + NEW, false],
  ["a line inside an old test", OLD, `${OLD}    reset()\n${NEW}`, false],
  [
    "a line inside an old test of a suite",
    suite(it("old")),
    suite(it("old").replace("{\n", "{\n    return;\n"), it("test_new")),
    false,
  ],
  ["a longer list of exceptions", `ALLOWED = {\n    "a",\n}\n`, `ALLOWED = {\n    "a",\n    "b",\n}\n${NEW}`, false],
  ["an old test that is declared again", OLD, `${OLD}${NEW}def test_old():\n    pass\n`, false],
  ["a removed test", OLD + python("test_other"), OLD + NEW, false],
  ["code that no run has shown to be a test", undefined, python("charge_card"), false],
  ["a deleted file", NEW, undefined, false],
])("a file only gains tests: %s", (_, before, after, expected) => {
  expect(gaining({ path: "tests/t", before, after })).toEqual(expected ? ["tests/t"] : []);
});

test("a file is not vouched for by a title that another file has too, or by a name that may be the product's", () => {
  expect(gaining({ path: "tests/a", after: NEW }, { path: "tests/never-run", after: NEW })).toEqual([]);
  expect(gaining({ path: "tests/never-run", after: OLD })).toEqual([]);
  expect(gaining({ path: "src/ab-test.py", after: NEW })).toEqual([]);
});

const found = (kind, path) => ({ kind, path, text: "" });
const SOUND = [found("new-tests", "a.test.js"), found("reviewed")];

test.each([
  ["nothing against them", SOUND, "read", ["a.test.js"]],
  ["a doubt about another file", [...SOUND, found("review", "a.js")], "read", ["a.test.js"]],
  ["a doubt about them", [...SOUND, found("review", "a.test.js")], "read", []],
  ["no review", [SOUND[0]], "read", []],
  ["a sensitive change", SOUND, "sensitive", []],
])("new tests are folded only when nothing is in doubt: %s", (_, findings, level, expected) => {
  expect(foldedTestsOf({ findings }, { level })).toEqual(expected);
});

test("the folded lines are those of new tests and generated files", () => {
  const patch = (path, lines) =>
    `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -0,0 +1 @@\n${"+x\n".repeat(lines)}`;
  const diff = patch("a.js", 1) + patch("a.test.js", 20) + patch("yarn.lock", 300);
  expect(linesFoldedIn({ diff, findings: [...SOUND, found("generated", "yarn.lock")] }, { level: "read" })).toBe(320);
});

test("a long run of numbers is a range", () => {
  const named = numbersOf([9, 1, 3, 4, 5, 6, 10, 11].map((number) => ({ number })));
  expect(named).toMatch(/^#1, #3 to #6, #9, #10,? and #11$/);
});

test("a summary says a shared reason once, and in a crowd gives routine changes only their numbers", () => {
  const line = (number, under, risk, ...reasons) => ({
    needsNoLine: risk === "routine",
    work: { number },
    text: `#${number} T`,
    under,
    risk,
    reasons,
  });
  const doubtful = [
    line(1, "look", "read", "it is large"),
    line(2, "look", "read", "it has a migration", "it is large"),
  ];
  expect(sectionOf("Look", doubtful, 2)).toBe("Look (it is large):\n- #1 T\n- #2 T: it has a migration.");
  expect(sectionOf("Look", [doubtful[0]], 1)).toBe("Look:\n- #1 T: it is large.");
  const ready = [line(1, "ready", "routine"), line(2, "ready", "read"), line(3, "ready", "routine")];
  expect(sectionOf("Ready", ready, 8)).toBe("Ready:\n- #1 T\n- #2 T\n- #3 T");
  expect(sectionOf("Ready", ready, 9)).toBe("Ready:\n- Routine, with nothing to read: #1 and #3\n- #2 T");
});
