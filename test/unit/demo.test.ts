import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { SERVER_FLAGS } from "../support/drover.ts";

const DEMO = join(import.meta.dirname, "../../demo/main.ts");

test("the demo says that its model is scripted, plays every scene, and ends with five checked branches", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [...SERVER_FLAGS, DEMO], {
    env: { ...process.env, DROVER_TEST_MAIN: undefined, NODE_EXTRA_CA_CERTS: undefined },
  });
  const told = stdout.replace(/\s+/g, " ");
  for (const words of [
    "is scripted",
    "takes 15% off",
    "I chose $4.99",
    "fails on the base commit",
    "how well do you think",
  ])
    expect(told).toContain(words);
  expect(stdout.match(/\(drover\/[\w-]+\)/g)).toHaveLength(5);
}, 180_000);
