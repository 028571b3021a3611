import { expect, onTestFinished, test, vi } from "vitest";
import { DecisionBar } from "../../src/cli/chat/decision-bar.ts";

const CTRL_G = "\x07";
const change = (id, commit) => ({ kind: "decision", id, decision: { options: ["go", "no"], commit } });

test.each([
  ["another change", change("two", "a")],
  ["a newer commit", change("one", "b")],
])("a key does not answer for %s that has just come to the front", (_, next) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const bar = new DecisionBar();
  bar.update([change("one", "a")]);
  bar.update([next]);
  expect(bar.answerFor(CTRL_G)).toBe("too-soon");
  vi.advanceTimersByTime(1000);
  bar.update([next]);
  expect(bar.answerFor(CTRL_G)).toEqual({ need: next, answer: "go" });
});
