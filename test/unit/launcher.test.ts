import { execFile } from "node:child_process";
import { readFileSync, readlinkSync } from "node:fs";
import { promisify } from "node:util";
import { describe, expect, test, vi } from "vitest";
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

const untilEnded = (pid) => until("its end", async () => "complaint" in (await execute(shell(`kill -0 ${pid}`))));

/** Runs the code in a process of its own, which may open few files. */
function asServer(code) {
  const folder = new URL("../../src/hosts/launcher", import.meta.url);
  const source = `import fs from "node:fs";
    import { execute } from "${folder}/execute.ts";
    import { Launcher } from "${folder}/launcher.ts";
    ${code}`;
  const node = [process.execPath, "--input-type=module", "--eval", source];
  return promisify(execFile)("sh", ["-c", 'ulimit -n 256; exec "$@"', "sh", ...node]);
}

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
    complaint: "the process that starts it ended with SIGKILL",
  });
  expect(await launcher.execute(shell("echo again"))).toEqual({ output: "again" });
  expect(await whenReady(launcher)).not.toBe(first);
});

test("a launcher ends when it is idle, but not while a program runs", async () => {
  const hasty = new Launcher(2000);
  const pid = await whenReady(hasty);
  expect(await hasty.execute(shell("sleep 2.2; echo $PPID"))).toEqual({ output: String(pid) });
  await untilEnded(pid);
});

test("a launcher has none of the server's secrets, and none of its streams", async () => {
  vi.stubEnv("GITHUB_TOKEN", "not-for-the-launcher");
  const pid = await whenReady(new Launcher());
  vi.unstubAllEnvs();
  expect(readFileSync(`/proc/${pid}/environ`, "utf8")).not.toContain("not-for-the-launcher");
  expect([0, 1, 2].map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`))).toEqual(Array(3).fill("/dev/null"));
});

test("a launcher that cannot start is tried once, and programs run without it", async () => {
  const { stderr, stdout } = await asServer(`process.execPath = "/no/such/node";
    const launcher = new Launcher();
    for (const word of "abc") console.log((await launcher.execute({ ...${JSON.stringify(shell("cat"))}, input: word })).output);`);
  expect(stdout).toBe("a\nb\nc\n");
  expect(stderr.match(/starts programs failed.*ENOENT/g)).toHaveLength(1);
});

test("a program for which no file descriptor is left is complained of", async () => {
  const { stdout } = await asServer(`try { for (;;) fs.openSync("/dev/null"); } catch {}
    fs.writeSync(1, (await execute(${JSON.stringify(shell("true"))})).complaint);`);
  expect(stdout).toContain("EMFILE");
});

test("a launcher ends with its server, though a program is still running", async () => {
  const outlive = shell("kill -9 $SERVER; while kill -0 $PPID; do sleep 0.1; done");
  const { stdout, signal } = await asServer(`const launcher = new Launcher();
    let parent = process.pid;
    while (parent == process.pid) parent = (await launcher.execute(${JSON.stringify(shell("echo $PPID"))})).output;
    fs.writeSync(1, parent);
    await launcher.execute({ ...${JSON.stringify(outlive)}, env: { PATH: process.env.PATH, SERVER: process.pid } });`).catch(
    (error) => error,
  );
  expect(signal).toBe("SIGKILL");
  await untilEnded(stdout);
});
