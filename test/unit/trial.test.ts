import { expect, test } from "vitest";
import { obstacleIn, shortfallOf } from "../../src/cli/trial/causes.ts";

const callAt = (second, outcome, ms = 100) => ({
  at: new Date(second * 1000).toISOString(),
  role: "router",
  model: "a/b",
  outcome,
  ms,
});
const facts = (more) => ({ outages: [], caveats: [], calls: [], answers: [], ...more });
const outages = [{ model: "a/b", reason: "HTTP 429: Slow down" }];

test.each([
  ["a slow answer", { calls: [callAt(0, "answer", 170_000), callAt(171, undefined)] }],
  ["a short outage of a model that has answered", { outages, calls: [callAt(0, "answer"), callAt(60, "unavailable")] }],
  ["an outage that is over", { calls: [callAt(0, "unavailable"), callAt(100, "answer")] }],
])("the trial waits out %s", (_, given) => {
  expect(obstacleIn(facts(given), [], true)).toBeUndefined();
});

test.each([
  ["a model that has never answered", { outages, calls: [callAt(0, "unavailable")] }, "Slow down"],
  [
    "credit that runs out",
    { outages: [{ ...outages[0], remedy: "Add credit." }], calls: [callAt(0, "answer")] },
    "Add credit.",
  ],
  [
    "a long outage",
    { outages, calls: [callAt(0, "answer"), callAt(1, "unavailable"), callAt(99, "unavailable")] },
    "for 98 s",
  ],
  ["a silent server", { calls: [callAt(0, "unavailable", 180_000)] }, "timeoutSeconds"],
  ["a machine with no sandbox", { sandboxProblem: "Install bubblewrap." }, "Install bubblewrap."],
])("the trial ends on %s", (_, given, words) => {
  const { cause, remedy } = obstacleIn(facts(given), [], true);
  expect(cause + remedy).toContain(words);
});

test("the trial ends at its cap, and not at a go", () => {
  expect(obstacleIn(facts(), [{ kind: "cap" }], true).cause).toContain("cap of $1");
  expect(obstacleIn(facts(), [{ kind: "delivery" }], true)).toBeUndefined();
});

test.each([
  ["answer", [], "can call tools"],
  ["answer", ["reply"], "stronger model"],
  ["rejected", [], "provider's words"],
  ["window-full", [], "context window"],
  [undefined, [], "drover doctor"],
])("after a call that ended as %s, with the tools %j, the remedy names %s", (outcome, tools, words) => {
  const given = facts({ calls: [callAt(0, outcome)], answers: [{ role: "router", tools }] });
  expect(shortfallOf("router", "It did nothing.", undefined, given).remedy).toContain(words);
});

test("a server that cuts requests short is blamed before its model", () => {
  const given = facts({ caveats: ["Raise its window."], calls: [callAt(0, "answer")] });
  expect(shortfallOf("router", "It did nothing.", undefined, given).remedy).toBe("Raise its window.");
});
