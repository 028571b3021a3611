import { describe, expect, test } from "vitest";
import { judgeFailure } from "../../src/hosts/checks/verdict.ts";
import { goOutputIn, joinReports, readReport } from "../../src/hosts/reports/formats.ts";

/** "a B": test a passes and b fails. "!" is a failure with no report, "." a pass with none, and "…" an early end. */
function trialOf(run) {
  const names = run.match(/\w/g) ?? [];
  const failed = names.filter((name) => name < "a").map((name) => name.toLowerCase());
  const tests = { passed: names.filter((name) => name >= "a"), failed, isIncomplete: run.includes("…") };
  return { ok: failed.length === 0 && run !== "!", tests: names.length > 0 ? tests : undefined };
}

test.each([
  ["a broken test", ["a B", "a B"], ["a b"], { name: "fails", tests: ["b"] }],
  ["a flaky test", ["a B", "a b"], ["a b"], { name: "passes", flaky: ["b"] }],
  ["a flaky test of the Worker's own", ["a B", "a b"], ["a"], { name: "adds-flaky-tests", tests: ["b"] }],
  ["an old failure", ["A b c"], ["A b", "A b"], { name: "fails-as-before", doubt: undefined }],
  ["a new failure beside an old one", ["A B", "A B"], ["A b", "A b"], { name: "fails", tests: ["b"], isBaseRed: true }],
  ["a flaky test beside an old failure", ["A B", "A b"], ["A b", "A b"], { name: "fails-as-before", flaky: ["b"] }],
  ["a broken test that failed once on the base", ["a B", "a B"], ["a B", "a b"], { name: "fails", flaky: ["b"] }],
  ["the same beside an old failure", ["A B", "A B"], ["A B", "A b"], { name: "fails", tests: ["b"] }],
  ["a test that no longer runs", ["A"], ["A b", "A b"], { name: "fails-as-before", doubt: "cut-short" }],
  ["tests that cannot be loaded", ["A …"], ["A …", "A …"], { name: "fails-as-before", doubt: "cut-short" }],
  ["no tests running any more", ["!", "!"], ["A b", "A b"], { name: "fails" }],
  ["a base on which none ran", ["A b", "A b"], ["!", "!"], { name: "fails-as-before", doubt: "no-report" }],
  ["no report, on a red base", ["!"], ["!", "!"], { name: "fails-as-before", doubt: "no-report" }],
  ["no report, on a base that failed once", ["!", "!"], ["!", "."], { name: "fails" }],
  ["no report, and a pass", ["!", "."], ["."], { name: "passes", flaky: [] }],
  ["a known flaky test, given more runs", ["K", "K", "K", "k"], ["k"], { name: "passes" }],
  ["a known flaky test that never passes", ["K", "K", "K", "K"], ["k"], { name: "fails", tests: ["k"] }],
  ["a known flaky test, failing everywhere", ["K"], ["K", "K"], { name: "fails-as-before", doubt: "flaky" }],
])("%s", async (_, onCommit, onBase, verdict) => {
  const [commitRuns, baseRuns] = [onCommit.map(trialOf), onBase.map(trialOf)];
  const runs = {
    onCommit: async () => commitRuns.shift(),
    onBase: async () => baseRuns.shift(),
    knownAsFlaky: new Set("k"),
  };
  expect(await judgeFailure(commitRuns.shift(), runs)).toMatchObject(verdict);
  expect([commitRuns, baseRuns]).toEqual([[], []]);
});

describe("reports", () => {
  const go = (...events) => events.map((event) => JSON.stringify({ Package: "p", ...event })).join("\n");
  const ran = (Test, Action) => [
    { Action: "run", Test },
    { Action: "output", Test, Output: `said ${Test}\n` },
    { Action, Test },
  ];
  const jest = (status, ...assertionResults) =>
    JSON.stringify({ testResults: [{ name: "f", status, assertionResults }] });

  test.each([
    [
      "xml",
      '<testsuite name="s"><testcase name="a"/><testcase name="b"><error/></testcase><testcase name="c"><skipped/></testcase></testsuite>',
      ["s > a"],
      ["s > b"],
      false,
    ],
    [
      "xml",
      '<testsuite name="pytest"><testcase name="t"><error message="collection failure"/></testcase></testsuite>',
      [],
      ["t"],
      true,
    ],
    ["xml", "<testsuite><testcase", [], [], true],
    ["tap", "noise\nok 1 - a\nnot ok 2 - b\nnot ok 3 - c # TODO\n1..3", ["a"], ["b"], false],
    ["tap", "1..3\nnot ok 1 - a", [], ["a"], true],
    ["go", go(...ran("A", "pass"), ...ran("B", "fail"), { Action: "fail" }), ["p > A"], ["p > B"], false],
    ["go", go({ Action: "fail" }), [], ["p"], true],
    [
      "jest",
      jest("failed", { fullName: "a", status: "failed" }, { fullName: "b", status: "pending" }),
      [],
      ["f > a"],
      false,
    ],
    ["jest", jest("failed"), [], ["f"], true],
  ])("%s, case %#", (ending, text, passed, failed, isIncomplete) => {
    expect(readReport(ending, text)).toEqual({ passed, failed, isIncomplete });
  });

  test("a second failure of one name is a new one, and a test is named without its checkout's folder", () => {
    const report = { passed: [], failed: ["/w/try_1/files/t.js > a", "/w/here/files/t.js > a"], isIncomplete: false };
    expect(joinReports([report]).failed).toEqual(["t.js > a", "t.js > a (2)"]);
  });

  test("Go's output is shown as Go shows it, for the failing tests alone", () => {
    expect(goOutputIn(go(...ran("A", "pass"), ...ran("B", "fail")))).toBe("said B\n");
  });
});
