import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";

test("the demo says that its model is scripted, and ends with five checked branches", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [join(import.meta.dirname, "../../demo/main.ts")]);
  expect(stdout).toContain("The model in this demo is scripted");
  expect(stdout).toContain("takes 15% off");
  expect(stdout.match(/\(drover\/[\w-]+\)/g)).toHaveLength(5);
}, 180_000);
