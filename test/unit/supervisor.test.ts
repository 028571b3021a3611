import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";

test.runIf(process.platform === "linux")("a command's output is not lost when it is slow to come through", async () => {
  const supervisor = spawn(process.execPath, [join(import.meta.dirname, "../../src/hosts/sandbox/supervisor.ts")]);
  onTestFinished(() => void supervisor.stdin.end());
  // Like a `cat` that is waiting for the processor, this one is ready to run and passes nothing on for a second.
  const script = "exec > >(end=$((SECONDS + 2)); while ((SECONDS < end)); do :; done; exec cat); echo late";
  supervisor.stdin.write(`${JSON.stringify({ kind: "run", id: 1, script, args: [], mayLinger: true })}\n`);
  const kinds = [];
  for await (const line of createInterface({ input: supervisor.stdout })) {
    kinds.push(JSON.parse(line).kind);
    if (kinds.includes("exit")) break;
  }
  expect(kinds).toEqual(["ready", "output", "exit"]);
});
