import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { setStage } from "../../demo/stage.ts";
import { play } from "../../demo/story.ts";
import { PLAN } from "../../demo/workers.ts";
import { SERVER_FLAGS } from "../support/drover.ts";

const DEMO = join(import.meta.dirname, "../../demo/main.ts");

test("the demo says that its model is scripted, plays every scene, and merges all but the change that weakens the tests", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [...SERVER_FLAGS, DEMO], {
    env: { ...process.env, DROVER_TEST_MAIN: undefined, NODE_EXTRA_CA_CERTS: undefined },
  });
  const told = stdout.replace(/\s+/g, " ");
  for (const words of [
    "is scripted",
    "fault at exactly $50",
    "weakens the tests",
    "fails on the base commit",
    "is over",
  ])
    expect(told).toContain(words);
  expect(stdout.slice(stdout.indexOf("branches:"))).toMatch(/^(?!.*handling fee)(?=.*shipping)(?=.*receipt).*main\)/is);
}, 180_000);

test("after a no to its plan, the demo goes on, and says when it is over", async () => {
  const stage = await setStage({ isWatched: false });
  const { drover } = stage;
  onTestFinished(() => drover.dispose());
  const answered = Promise.withResolvers();
  const playing = play({ ...stage, pause: () => answered.promise }, "The way on.");
  await drover.decide(await drover.reaches(await drover.workTitled(PLAN.title), "preview"), "no");
  answered.resolve();
  await playing;
  expect((await drover.get("/notices")).at(-1).text).toMatch(/is over.*The way on/);
  expect((await drover.get("/work")).filter(({ plan }) => plan)).toEqual([]);
}, 180_000);
