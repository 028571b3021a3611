import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { execute } from "../../src/hosts/launcher/execute.ts";
import { Launcher } from "../../src/hosts/launcher/launcher.ts";

const launcher = new Launcher();
const shell = (script, more = {}) => ({
  program: "sh",
  args: ["-c", script],
  env: { PATH: process.env.PATH },
  input: "",
  timeoutSeconds: 60,
  alsoFine: [],
  ...more,
});

describe.each([
  ["directly", execute],
  ["by the launcher", (execution) => launcher.execute(execution)],
])("a program that is run %s", (_, run) => {
  test("gets its own input and variables, and no others", async () => {
    const input = "ü\0".repeat(1e6);
    const outcomes = await Promise.all([
      run(shell("cat", { input })),
      run(shell('echo "$WORD,$HOME"; exit 3', { env: { WORD: "given" }, alsoFine: [3] })),
    ]);
    expect(outcomes).toEqual([{ output: input }, { output: "given," }]);
  });

  test.each([
    ["fails", shell("echo broken >&2; exit 1"), "broken"],
    ["hangs", shell("exec sleep 600", { timeoutSeconds: 0.05 }), "no answer in 0.05 s"],
    ["is missing", shell("", { program: "no-such-program" }), "ENOENT"],
    ["is given a NUL", shell("\0"), "null bytes"],
  ])("and %s is complained of", async (_, execution, complaint) => {
    expect(await run(execution)).toEqual({ complaint: expect.stringContaining(complaint) });
  });
});

test("a launcher that is killed fails what it was running, and another takes its place", async () => {
  const { output: first } = await launcher.execute(shell("echo $PPID"));
  expect(Number(first)).not.toBe(process.pid);
  expect(await launcher.execute(shell(`kill -9 ${first}`))).toEqual({
    complaint: "the process that starts it ended with SIGKILL",
  });
  expect(await launcher.execute(shell("echo again"))).toEqual({ output: "again" });
});

test("a launcher ends with its server, though a program is still running", async () => {
  const source = `import { Launcher } from "${new URL("../../src/hosts/launcher/launcher.ts", import.meta.url)}";
    const execution = ${JSON.stringify(shell("kill -9 $0; while kill -0 $PPID; do sleep 0.1; done"))};
    new Launcher().execute({ ...execution, args: [...execution.args, String(process.pid)] });`;
  const server = spawn(process.execPath, ["--input-type=module", "--eval", source]);
  // The launcher shares the server's error output, which so closes only once both have ended.
  expect(await once(server, "close")).toEqual([null, "SIGKILL"]);
});
