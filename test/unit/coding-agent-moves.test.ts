import { expect, test } from "vitest";
import { nextMove, TOOL } from "../../src/roles/coding-agents/moves.ts";

const step = (fields) => ({ kind: "result", tool: TOOL, ok: true, text: "", ...fields });
const ended = (text) => step({ found: "turn-ended", text });
const moveAfter = (results, intent = "execute") =>
  nextMove(
    results.flatMap((result) => [{ kind: "answer" }, result]),
    intent,
    {},
  );

test.each([
  ["execute", "turn-ended", "done"],
  ["execute", "turn-ended-unchanged", "question"],
  ["think", "turn-ended-unchanged", "answer"],
])("on %s work, %s is reported as %s", (intent, found, kind) => {
  expect(moveAfter([step({ found, text: "Words." })], intent)).toEqual({ tool: "report", kind, text: "Words." });
});

test("a step's wording ends nothing, and an agent that is gone after an upgrade is started again", () => {
  const stored = step({ text: "It has ended its turn, and says:\nDone." });
  expect(moveAfter([stored])).toEqual({ tool: TOOL });
  expect(moveAfter([stored, step({ ok: false })])).toMatchObject({ tool: TOOL, isNudge: true });
});

test("a refused report is passed on whatever it says, and a skipped one is not", () => {
  const refused = step({ tool: "report", ok: false, text: "Skipped, not run: 3 tests" });
  expect(moveAfter([refused])).toEqual({ tool: TOOL, text: refused.text });
  expect(moveAfter([{ ...refused, isSkipped: true }])).toMatchObject({ isNudge: true });
});

test.each([
  '<tool_call>{"name": "bash", "arguments": {"command": "ls"}}</tool_call>',
  'Let me look.\n```json\n{"name": "glob", "arguments": {"pattern": "*"}}\n```',
  'run_shell_command(command="npm test")',
  '{"cmd": "ls"}',
])("last words of %j are sent back once, and then fail the work", (words) => {
  expect(moveAfter([ended(words)], "think")).toEqual({ tool: TOOL, text: expect.stringContaining("as text") });
  expect(moveAfter([ended(words), ended("It is 4.")], "think")).toMatchObject({ kind: "answer", text: "It is 4." });
  const failure = moveAfter([ended(words), step({}), ended(words)]);
  expect(failure).toMatchObject({ tool: "report", kind: "failed" });
  expect(failure.text).not.toContain(words);
});
