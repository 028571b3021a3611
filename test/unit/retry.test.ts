import { beforeEach, expect, test, vi } from "vitest";
import { retry } from "../../src/core/retry.ts";

const waits = vi.hoisted(() => []);
vi.mock("../../src/core/durations.ts", () => ({ nap: async (ms) => void waits.push(ms) }));
beforeEach(() => void waits.splice(0));

const backoff = { firstMs: 100, longestMs: 500 };
const failing = (times) => async () => {
  if (waits.length < times) throw new Error(`failure ${waits.length + 1}`);
  return "done";
};

test("waits double up to the longest", async () => {
  expect(await retry(failing(5), { backoff, onFailure() {} })).toBe("done");
  expect(waits).toEqual([100, 200, 400, 500, 500]);
});

test("a reset makes the wait the shortest again", async () => {
  await retry(failing(4), { backoff, onFailure: () => (waits.length === 2 ? "reset" : undefined) });
  expect(waits).toEqual([100, 200, 100, 200]);
});

test("an abort ends it with the latest failure", async () => {
  const stop = new AbortController();
  const onFailure = () => void (waits.length === 1 && stop.abort());
  await expect(retry(failing(9), { backoff, signal: stop.signal, onFailure })).rejects.toThrow("failure 2");
});

test("a failure that is thrown on is final", async () => {
  const onFailure = (error) => {
    throw error;
  };
  await expect(retry(failing(9), { backoff, onFailure })).rejects.toThrow("failure 1");
  expect(waits).toEqual([]);
});
