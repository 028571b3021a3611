import { expect, test } from "vitest";
import { clearance } from "../../src/changes/clearance.ts";
import { headlineOf } from "../../src/changes/headline.ts";
import { riskOf } from "../../src/changes/risk.ts";
import { countWords } from "../../src/notices/density.ts";

const found = (kind, more = {}) => ({ kind, text: "It is so.", path: "a.js", ...more });
const check = { by: "repository", command: "npm test", output: "" };
const SOUND = [found("proven"), found("reviewed")];
const ROUTINE = { commit: "c", files: ["a.js"], diff: "+a\n", gate: null, checks: [check], findings: SOUND };
const also = (...findings) => ({ findings: [...SOUND, ...findings] });
const FAULT = found("review", { confirmedBy: { command: "false", output: "" } });

test.each([
  ["nothing against it", {}, "routine"],
  ["only prose", { findings: [found("prose-only"), found("reviewed")] }, "routine"],
  ["no proof", { findings: [found("unproven"), found("reviewed")] }, "read"],
  ["no review", { findings: [found("proven"), found("unreviewed")] }, "read"],
  ["no check", { checks: [] }, "read"],
  ["a flaky check", { checks: [{ ...check, flaky: [] }] }, "read"],
  ["101 lines", { diff: "+a\n".repeat(101) }, "read"],
  ["100 lines", { diff: `--- a/a\n+++ b/a\n@@ -0,0 +1 @@\n${"+a\n".repeat(100)}` }, "routine"],
  ["one huge line", { diff: `+${"a".repeat(30_000)}` }, "read"],
  ["eleven files", { files: [..."abcdefghijk"] }, "read"],
  ["a binary file", { diff: "Binary files a/a.js and b/a.js differ\n" }, "read"],
  ["a diff that is cut", { isCut: true }, "read"],
  ...[
    "review",
    "tests-changed",
    "check-changed",
    "old-tests-off",
    "dependency",
    "migration",
    "permissions",
    "left-out",
  ].map((kind) => [kind, also(found(kind)), "read"]),
  ...["AGENTS.md", "web/claude.md", "REVIEW.md", ".claude/skills/x/run.sh", ".github/copilot-instructions.md"].map(
    (path) => [path, { files: [path] }, "read"],
  ),
  ["weakened tests", also(found("tests-weakened")), "sensitive"],
  ["a secret", also(found("secret")), "sensitive"],
  ["a confirmed fault", also(FAULT), "sensitive"],
  ["its target's tests changed", also(found("tests-changed", { isOthers: true })), "sensitive"],
  ["a check that is red on the base too", { checks: [{ ...check, baseOutput: "" }] }, "sensitive"],
  ["CI", { files: [".github/workflows/ci.yml"] }, "sensitive"],
  ["a protected path", { gate: { name: "amendment" } }, "sensitive"],
  ["taint", { isTainted: true }, "sensitive"],
])("a change with %s", (_, { isTainted = false, ...differences }, level) => {
  const revision = { ...ROUTINE, ...differences };
  const risk = riskOf(revision, isTainted);
  expect([risk.level, risk.reasons.length > 0]).toEqual([level, level !== "routine"]);
  for (const reason of risk.reasons) expect(reason).toMatch(/^its? /);
  expect(clearance({ task: "in advance" }, revision, isTainted).verdict === "deliver").toBe(level !== "sensitive");
});

test.each(["word ", "`some code` ", "修复问题"])(
  "a headline has the gravest first, in under 60 words of %j",
  (word) => {
    const revision = { ...ROUTINE, ...also(found("deleted"), { ...FAULT, text: word.repeat(90) }) };
    const { text, isWhole } = headlineOf("Deliver #3 Round totals as a branch?", revision, false);
    expect(text).toContain(`**Risk: sensitive.** A command shows a FAULT in \`a.js\`: ${word}`);
    expect([countWords(text) < 60, text.split("`").length % 2, isWhole]).toEqual([true, 1, false]);
  },
);
