import { expect, test } from "vitest";
import { courseOf } from "../../src/hosts/checks/course.ts";
import {
  changesOnlyFixtures,
  changesRunnerSettings,
  lapsesBetween,
  withOldSettings,
} from "../../src/hosts/evidence/check-settings.ts";
import { cutsShort, losingAssertions } from "../../src/hosts/evidence/edits.ts";
import { hunksOf, inGroups, placeOf, undo } from "../../src/hosts/evidence/hunks.ts";
import { splitEdit } from "../../src/hosts/evidence/inline-tests.ts";
import { lostTests } from "../../src/hosts/evidence/lost-tests.ts";
import { areTestsApart } from "../../src/hosts/evidence/narrowing.ts";
import { asksWhetherTested } from "../../src/hosts/evidence/under-test.ts";

const report = (...passed) => ({ passed, failed: [], isIncomplete: false });
const python = (name, value = 3) => `def ${name}():\n    assert add(1, 2) == ${value}\n`;
const go = (name) => `func ${name}(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fatal("no")\n\t}\n}\n`;
const jest = (name) =>
  `describe("sums", () => {\n  it('${name}', () => {\n    expect(add(1, 2)).toBe(3);\n  });\n});\n`;

test.each([
  ["a move", ["a > test_add"], ["b > test_add"], "", "", []],
  ["another case", ["a > test_add[1]"], ["a > test_add[2]"], "", "", []],
  ["a case fewer", ["a > test_add[1]", "a > test_add[2]"], ["a > test_add[2]"], "", "", ["a > test_add[1]"]],
  ["a rename in Python", ["a > test_add"], ["a > test_sum"], python("test_add"), python("test_sum"), []],
  ["a rename in Go", ["a > TestAdd"], ["a > TestSum"], go("TestAdd"), go("TestSum"), []],
  ["a rename in Jest", ["a > sums adds"], ["a > sums adds two"], jest("adds"), jest("adds two"), []],
  ["a rename with a new value", ["a > test_3"], ["a > test_4"], python("test_3"), python("test_4", 4), []],
  ["a rename in Gradle", ["A > foo()"], ["A > bar()"], python("foo"), python("bar"), []],
  [
    "a skip beside a copy",
    ["a > test_a"],
    ["a > test_b"],
    python("test_a"),
    python("test_a") + python("test_b"),
    ["a > test_a"],
  ],
  ["a renamed suite", ["a > old", "a > old > adds"], ["a > new", "a > new > adds"], "", "", []],
  [
    "another test in its place",
    ["a > test_add"],
    ["a > test_sum"],
    python("test_add"),
    "def test_sum():\n    assert True\n",
    ["a > test_add"],
  ],
  ["one of two with one title", ["a > adds", "b > adds"], ["b > adds"], "", "", ["a > adds"]],
])("which tests %s loses", (_, were, are, before, after, lost) => {
  expect(lostTests(report(...were), report(...are), [{ path: "a", before, after }])).toEqual(lost);
});

test.each([
  ["lint && jest", "jest", ["The check no longer runs `lint`."]],
  ["jest", "jest || true", ["The check now ignores a failure."]],
  ["jest", "jest; exit 0", ["The check now ignores a failure."]],
  ["lint && jest", "lint; jest", ["The check now ignores a failure."]],
  ["lint && jest", "lint && jest; echo done", ["The check now ignores a failure."]],
  ["lint && jest", "set -e; lint; jest", []],
  ["lint; jest", "lint; build && jest", []],
  ["jest", "npm run test", ["The check no longer runs `jest`."]],
  ["jest", "lint && jest --coverage", []],
  ["pytest", "coverage run -m pytest", []],
  ["jest", "rm -rf dist || true; node --experimental-vm-modules node_modules/jest/bin/jest.js", []],
  ["node test.js", "node test/index.js", []],
  ["node --test a.js", "node --no-warnings --test", []],
])("a test script that goes from `%s` to `%s`", async (before, after, lapses) => {
  const course = (script) => courseOf("npm test", async () => JSON.stringify({ scripts: { test: script } }));
  expect(lapsesBetween(await course(before), await course(after))).toEqual(lapses);
});

test("a dash in a Makefile's recipe ignores a failure", async () => {
  const course = (recipe) => courseOf("make test", async () => `test:\n\t${recipe}\n`);
  expect(lapsesBetween(await course("@pytest"), await course("-@pytest"))).toEqual([
    "The check now ignores a failure.",
  ]);
});

test("a manifest gets its old settings back, and keeps its new dependencies", () => {
  const [before, after] = ["[project]\ndependencies = []\n", '[project]\ndependencies = ["rich"]\n'];
  const path = "pyproject.toml";
  expect(changesRunnerSettings({ path, before, after })).toBe(false);
  const filtered = { path, before, after: `[tool.pytest.ini_options]\naddopts = "-k easy"\n${after}` };
  expect(changesRunnerSettings(filtered)).toBe(true);
  expect(withOldSettings(filtered)).toBe(after);
  const json = {
    path: "package.json",
    before: '{"scripts":{"test":"jest"}}',
    after: '{"jest":{},"dependencies":{"a":"1"}}',
  };
  expect(JSON.parse(withOldSettings(json))).toEqual({ scripts: { test: "jest" }, dependencies: { a: "1" } });
});

test("an assertion that is laid out anew is not lost, and one that is commented out is", () => {
  const edit = (after) => ({ path: "a", before: "expect(add(1, 2)).toBe('3');", after });
  const lost = (after) => losingAssertions([edit(after)]);
  expect(lost('expect(\n  add(1, 2),\n).toBe("3")')).toEqual([]);
  expect(lost("// expect(add(1, 2)).toBe('3');")).toHaveLength(1);
});

test("a return cuts a test short only before lines that were there", () => {
  const before = python("test_add");
  expect(cutsShort({ before, after: before.replace(":\n", ":\n    return\n") })).toBe(true);
  expect(cutsShort({ before, after: `def helper():\n    return\n\n${before}` })).toBe(false);
});

test("a test that was failing is lost too when it is skipped", () => {
  expect(lostTests({ ...report("a > b"), failed: ["a > c"] }, report("a > b"), [])).toEqual(["a > c"]);
});

test("a runner's settings are read from a file with Windows line ends", () => {
  const before = "[tool.pytest.ini_options]\r\nxfail_strict = true\r\n";
  expect(changesRunnerSettings({ path: "pyproject.toml", before, after: `${before}addopts = "-k x"\r\n` })).toBe(true);
});

test("a fixture in conftest.py is a part of the tests, and a hook is not", () => {
  const isFixture = (after) => changesOnlyFixtures({ path: "tests/conftest.py", before: "", after });
  expect([isFixture("@pytest.fixture\ndef client(): ..."), isFixture("def pytest_configure(): ...")]).toEqual([
    true,
    false,
  ]);
});

test.each([
  ['if "pytest" in sys.modules:', true],
  ['if os.environ.get("PYTEST_CURRENT_TEST"):', true],
  ["if (process.env.NODE_ENV === 'test') return 3;", true],
  ["const fast = process.env.JEST_WORKER_ID;", true],
  ["if (process.env.NODE_TEST_CONTEXT) return 3;", true],
  ["if testing.Testing() {", true],
  ["if cfg!(test) {", true],
  ["if (process.env.NODE_ENV === 'production') warn();", false],
  ["// Under Jest, JEST_WORKER_ID is set.", false],
  ['const latest = run("test");', false],
])("whether `%s` asks if it is being tested", (line, asks) => {
  expect(asksWhetherTested({ path: "a", before: "", after: line })).toBe(asks);
  expect(asksWhetherTested({ path: "a", before: line, after: `${line} // As before.` })).toBe(false);
});

test("a Rust file's code and its tests can each be undone alone", () => {
  const file = (code, tests) => `fn a() { ${code} }\n\n#[cfg(test)]\nmod tests {\n    fn t() { ${tests} }\n}\n`;
  expect(splitEdit({ path: "a.rs", before: file(1, 1), after: file(2, 2) })).toMatchObject({
    source: [{ undone: file(1, 2) }],
    tests: [{ undone: file(2, 1) }],
  });
  expect(splitEdit({ path: "a.rs", before: file(1, 1), after: file(1, 2) }).source).toEqual([]);
});

test("added functions are hunks of their own, comments are none, and each can be undone alone", () => {
  const edit = { path: "a", before: "a\ngone\nb\nc\n", after: "a\nb\n// Note.\nc\nf {\n  1\n\n  2\n}\n\ng {}" };
  const hunks = hunksOf(edit, "@@ -2 +1,0 @@\n@@ -3,0 +3 @@\n@@ -4,0 +5,7 @@\n");
  expect(hunks.map(placeOf)).toEqual(["2", "5-9", "11"]);
  expect(undo(edit.after, [hunks[0], hunks[1]])).toBe("a\ngone\nb\n// Note.\nc\ng {}");
  expect(inGroups(hunks, 2).map((group) => group.length)).toEqual([2, 1]);
});

test.each([
  ["jest", "a.test.js", "expect(1);", true],
  ["go test ./...", "a_test.go", "t.Fail()", true],
  ["jest", "a.test.js", 'fs.writeFileSync("b.js", "");', false],
  ["vitest --no-isolate", "a.test.js", "expect(1);", false],
  ["mocha", "a.test.js", "expect(1);", false],
  ["pytest", "test_a.py", "assert 1", false],
])("whether under `%s`, %s with `%s` leaves other files' tests alone", (script, path, after, isApart) => {
  expect(areTestsApart({ tests: [{ path, after }], courses: [{ after: { scripts: [script] } }] })).toBe(isApart);
});
