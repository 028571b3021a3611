import { expect, test } from "vitest";
import { run } from "../../bench/experiment/run.ts";
import { makeWorkload } from "../../bench/experiment/workload.ts";

test("a seed makes one workload, of 300 messages with 20 requests", () => {
  const { tasks, chatter } = makeWorkload({ seed: 1 });
  expect([tasks.length, chatter.length + tasks.flatMap(({ legs }) => legs).length]).toEqual([20, 300]);
  expect(makeWorkload({ seed: 1 })).toEqual({ tasks, chatter });
  expect(makeWorkload({ seed: 2 }).tasks).not.toEqual(tasks);
});

test.runIf(process.env.ALL_TESTS)(
  "in the experiment a reviewed task is delivered once, with one notice more than its two, and no Router call for the review",
  async () => {
    const { tasks, callsOnFollowUps } = await run({ setUp: "drover", seed: 1, requests: 1, compression: 200 });
    expect(tasks).toMatchObject([{ kinds: ["request", "review"], isOnce: true, notices: 3, decisions: 1 }]);
    expect(callsOnFollowUps).toBe(0);
  },
  180_000,
);
