import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { execute } from "../../src/hosts/launcher/execute.ts";
import { Launcher } from "../../src/hosts/launcher/launcher.ts";
import { until } from "../support/until.ts";

const shell = (script, more = {}) => ({
  program: "sh",
  args: ["-c", script],
  env: { PATH: process.env.PATH },
  input: "",
  timeoutSeconds: 60,
  alsoFine: [],
  ...more,
});

/** Resolves to the id of its process. */
const whenReady = (launcher) =>
  until("the launcher's process", async () => {
    const parent = Number((await launcher.execute(shell("echo $PPID"))).output);
    return parent !== process.pid && parent;
  });

const launcher = new Launcher();

describe.each([
  ["directly", execute],
  ["by the launcher", (execution) => whenReady(launcher).then(() => launcher.execute(execution))],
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
  const first = await whenReady(launcher);
  expect(await launcher.execute(shell(`kill -9 ${first}`))).toEqual({
    complaint: "the process that starts it has ended",
  });
  expect(await launcher.execute(shell("echo again"))).toEqual({ output: "again" });
  expect(await whenReady(launcher)).not.toBe(first);
});

test("a launcher ends when it is idle, but not while a program runs", async () => {
  const hasty = new Launcher(2000);
  const pid = await whenReady(hasty);
  expect(await hasty.execute(shell("sleep 2.2; echo $PPID"))).toEqual({ output: String(pid) });
  await until("its end", async () => "complaint" in (await execute(shell(`kill -0 ${pid}`))));
});

test("a launcher ends with its server, though a program is still running", async () => {
  const killServer = shell("[ $PPID = $SERVER ] && exit; kill -9 $SERVER; while kill -0 $PPID; do sleep 0.1; done");
  const source = `import { Launcher } from "${new URL("../../src/hosts/launcher/launcher.ts", import.meta.url)}";
    const env = { PATH: process.env.PATH, SERVER: process.pid };
    for (const launcher = new Launcher(); ; ) await launcher.execute({ ...${JSON.stringify(killServer)}, env });`;
  const server = spawn(process.execPath, ["--input-type=module", "--eval", source]);
  // The launcher shares the server's error output, which so closes only once both have ended.
  expect(await once(server, "close")).toEqual([null, "SIGKILL"]);
});
