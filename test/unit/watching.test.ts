import { expect, test } from "vitest";
import { isSameMatter, matterOf } from "../../src/features/guesses/matching.ts";
import { backsOffUntil, objectionToFix } from "../../src/features/guesses/worth.ts";
import { signOfTrouble } from "../../src/roles/watchdog/signs.ts";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();
const move = (tool, input, result = "", ok = true) => ({ tool, input: String(input), result, ok });
const signOf = (moves, more) =>
  signOfTrouble({ moves, sinceLookMs: 0, shouldChangeFiles: true, wasProgressing: false, ...more });

test.each([
  ["the same call, whatever its duration", times(4, (index) => move("bash", "make", `took 0.${index} s`)), /repeats/],
  ["the same error from other calls", times(5, (index) => move("bash", index, "denied", false)), /same error/],
  ["reading without end", times(40, (index) => move("read", index, `file ${index}`)), /written nothing/],
])("%s is a sign of trouble", (_, moves, sign) => {
  expect(signOf(moves)).toMatch(sign);
});

test.each([
  ["polling a job", times(50, () => move("job", "read", "Still running"))],
  [
    "testing after each edit",
    times(6, (index) => [move("edit", index), move("bash", "test", `${9 - index} failed`, false)]),
  ],
  ["one build of five hours", [move("bash", "make")], { sinceLookMs: 5 * 3600_000 }],
  ["research", times(50, (index) => move("read", index, `file ${index}`)), { shouldChangeFiles: false }],
  ["what has just been judged sound", times(5, () => move("bash", "make")), { wasProgressing: true }],
])("%s is none", (_, moves, more) => {
  expect(signOf(moves, more)).toBeUndefined();
});

test("a long task is looked at now and then", () => {
  expect(
    signOf(
      times(15, (index) => move("edit", index)),
      { sinceLookMs: 3600_000 },
    ),
  ).toMatch(/long/);
});

test.each([
  ["the CSV export crashes on empty rows", "csv exports are broken with an empty row", true],
  ["the CSV export crashes on empty rows", "bug: login fails with an error", false],
  ["the export button is broken", "the login button is broken", false],
  ["导出发票的时候程序崩溃了", "发票导出又崩溃", true],
])("%s / %s: one matter is %s", (first, second, isSame) => {
  const [earlier, later] = [first, second].map((text, index) =>
    matterOf({ text, thread: `thr_${index}`, address: {} }),
  );
  expect(isSameMatter(earlier, later)).toBe(isSame);
});

test("a fix is judged by all its lines, and by a check that really passes", () => {
  const proof = { by: "reproduction" };
  const diff = "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1,2 +1 @@\n--- a comment\n-two\n+++one";
  const fix = { checks: [proof], files: ["x"], diff };
  expect([objectionToFix(fix, 3), objectionToFix(fix, 2)]).toEqual([
    undefined,
    "it changes 3 lines, and the limit is 2",
  ]);
  expect(objectionToFix({ ...fix, checks: [proof, { by: "repository", baseOutput: "red" }] }, 3)).toMatch(
    /does not pass/,
  );
  expect(objectionToFix({ ...fix, checks: [] }, 3)).toMatch(/no reproduction/);
});

test("only guesses that people saw, and passed over three times in a row, make a policy rest", () => {
  const rests = (...outcomes) =>
    backsOffUntil(
      outcomes.map((outcome) => ({ outcome, surfacedAt: outcome === "unproven" ? null : 1, settledAt: 1 })),
    ) !== undefined;
  expect(rests("taken", "dismissed", "unproven", "stale", "dismissed")).toBe(true);
  expect(rests("dismissed", "dismissed", "taken", "dismissed")).toBe(false);
  expect(rests("unproven", "unproven", "unproven", "told", "solved")).toBe(false);
});
