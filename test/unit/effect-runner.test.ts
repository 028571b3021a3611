import { setImmediate as tick } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Refusal } from "../../src/core/errors.ts";
import { EffectRunner } from "../../src/jobs/effect-runner.ts";

vi.mock("../../src/core/durations.ts", async (original) => ({ ...(await original()), nap: () => tick() }));

const DONE = { ok: true, text: "done" };

function run(...effects) {
  const [results, troubles] = [new Map(), []];
  const pending = async () =>
    effects
      .filter(({ id }) => !results.has(id))
      .map((effect) => ({
        lane: effect.id,
        channel: "forge",
        isPatient: true,
        perform: async () => DONE,
        finish: async (_, result) => void results.set(effect.id, result),
        ...effect,
      }));
  const runner = new EffectRunner({
    store: { transact: (_, act) => act({}), on: () => () => {} },
    queues: [{ signal: "actions", pending }],
    onTrouble: (_, problem) => troubles.push(problem),
  });
  onTestFinished(() => runner.stop());
  return { runner, results, troubles };
}

test("an outage holds up only its own lane, which then goes on in order", async () => {
  let isDown = true;
  const perform = async () => (isDown ? Promise.reject(new Refusal("unavailable", "down")) : DONE);
  const { results, troubles } = run({ id: "a1", lane: "a", perform }, { id: "a2", lane: "a" }, { id: "b" });
  await expect.poll(() => [...results.keys()]).toEqual(["b"]);
  isDown = false;
  await expect.poll(() => [...results.keys()]).toEqual(["b", "a1", "a2"]);
  expect([troubles[0], troubles.at(-1)]).toEqual(["down", undefined]);
});

test.each([
  ["a final refusal", true, new Refusal("forbidden", "no")],
  ["an outage, for an effect that is not patient,", false, new Refusal("unavailable", "no")],
])("%s is the result", async (_, isPatient, error) => {
  const { results, troubles } = run({ id: "a", isPatient, perform: () => Promise.reject(error) });
  await expect.poll(() => results.get("a")).toEqual({ ok: false, text: "no" });
  expect(troubles).toEqual([]);
});

test("a result that could not be stored is stored later, and the effect is not repeated", async () => {
  const perform = vi.fn(async () => DONE);
  const { results } = run({
    id: "a",
    perform,
    finish: vi.fn(async (_, result) => void results.set("a", result)).mockRejectedValueOnce(new Error("gone")),
  });
  await expect.poll(() => results.get("a")).toEqual(DONE);
  expect(perform).toHaveBeenCalledOnce();
});

test("an effect that is cancelled during an outage is not tried again", async () => {
  const perform = vi.fn(() => Promise.reject(new Error("down")));
  const { results, troubles } = run({ id: "a", perform, isCancelled: async () => results.set("a", "killed").has("a") });
  await expect.poll(() => troubles).toEqual(["down", undefined]);
  expect([results.get("a"), perform.mock.calls.length]).toEqual(["killed", 1]);
});

test("stopping waits for the attempt that is under way, records it, and starts no other", async () => {
  const [begun, answer] = [Promise.withResolvers(), Promise.withResolvers()];
  const perform = () => {
    begun.resolve();
    return answer.promise;
  };
  const { runner, results } = run({ id: "a1", lane: "a", perform }, { id: "a2", lane: "a" });
  await begun.promise;
  const stopped = runner.stop();
  answer.resolve(DONE);
  await stopped;
  expect([...results]).toEqual([["a1", DONE]]);
});
