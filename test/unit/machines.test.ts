// The sandbox on machines that differ from this one. Real sandboxes run here, with no server.

import { mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { quote } from "shell-quote";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { homeOf } from "../../src/core/home.ts";
import { save } from "../../src/hosts/files/access.ts";
import { runCommand } from "../../src/hosts/sandbox/command.ts";
import { programBehind } from "../../src/hosts/sandbox/diagnosis.ts";
import { remedyFor } from "../../src/hosts/sandbox/remedy.ts";
import { SandboxRuntime } from "../../src/hosts/sandbox/runtime.ts";
import { Sandbox } from "../../src/hosts/sandbox/sandbox.ts";
import { startLoopback } from "../support/loopback.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { until } from "../support/until.ts";

function runIn(sandbox) {
  onTestFinished(() => sandbox.close());
  return { sandbox, signal: new AbortController().signal, onProgress() {} };
}

function startRuntime(limits = {}) {
  const [home, cwd] = [homeOf({ DROVER_HOME: temporaryFolder() }), temporaryFolder()];
  const runtime = new SandboxRuntime({ enabled: true, home, ...limits });
  onTestFinished(() => runtime.close());
  const enclosure = { cwd, writable: [cwd], readable: [], frozen: [], hidden: [], variables: {}, onBlocked() {} };
  return { home, cwd, runtime, enter: async () => runIn(await runtime.start(enclosure)) };
}

test("a sandbox dies before Drover, and the one that takes too much memory is ended", async () => {
  const { enter } = startRuntime({ memoryMegabytes: 90, processes: 60 });
  const [quiet, greedy] = await Promise.all([enter(), enter()]);
  const { text } = await runCommand(greedy, "fallocate -l 45M /tmp/big; fallocate -l 45M /dev/shm/big; sleep 50", 50);
  expect(text).toMatch(/Killed. Sandboxes may have 90 MB of memory together.* were files in \/tmp/);
  expect((await runCommand(quiet, "cat /proc/self/oom_score_adj; ulimit -u", 50)).text).toBe(
    "1000\n75\n[Exit code 0.]",
  );
});

test.runIf(process.env.ALL_TESTS).each([
  ["processes", "for _ in {1..62}; do setsid sleep 50 & done; sleep 50"],
  ["memory", "(head -c 250M /dev/zero; sleep 50) | tail"],
])("a sandbox is ended at the limit on %s", async (resource, command) => {
  const { enter } = startRuntime({ memoryMegabytes: 200, processes: 60 });
  expect((await runCommand(await enter(), command, 50)).overuse).toMatchObject({ resource });
});

test.runIf(process.config.variables.node_use_node_snapshot === false)(
  "where Node has no snapshot of its own, later sandboxes start from one that holds none of the server's variables",
  async () => {
    vi.stubEnv("GITHUB_TOKEN", "not-for-the-snapshot");
    onTestFinished(() => vi.unstubAllEnvs());
    const { home, enter } = startRuntime();
    await until("a start from the snapshot", async () =>
      (await runCommand(await enter(), "cat /proc/$PPID/cmdline", 50)).text.includes("--snapshot-blob"),
    );
    expect(readFileSync(join(home.root, "sandbox/supervisor.snapshot")).includes("not-for-the-snapshot")).toBe(false);
  },
);

test("with no /dev/fd, a command's output is its own, whole and in order", async () => {
  const supervisor = join(import.meta.dirname, "../../src/hosts/sandbox/supervisor.ts");
  const devices = ["--tmpfs", "/dev", "--dev-bind", "/dev/null", "/dev/null"];
  const command = quote(["bwrap", "--ro-bind", "/", "/", ...devices, process.execPath, supervisor]);
  const run = runIn(await Sandbox.start({ command, cwd: "/", env: process.env, allow() {}, release() {} }));
  expect((await runCommand(run, "test -e /dev/fd || echo 1; echo 2 >&2; echo 3; sleep 60 & exit 4", 50)).text).toBe(
    "1\n2\n3\n[Exit code 4.]",
  );
  expect((await runCommand(run, "seq 50000", 50)).text).toMatch(/^1\n.*\n50000\n\[Exit code 0.\]$/s);
});

test.each([
  ["its files", (folder) => execa("find", [folder, "-type", "f", "-delete"])],
  ["all of it", (folder) => rmSync(folder, { recursive: true })],
])("sandboxes start and reach their hosts after the system has cleared the temporary folder: %s", async (_, clear) => {
  const site = await startLoopback(async () => new Response("reached"));
  onTestFinished(site.close);
  const { home, runtime, enter } = startRuntime();
  await runtime.require();
  await clear(realpathSync(home.run));

  for (const run of await Promise.all([enter(), enter()])) {
    run.sandbox.allow([new URL(site.origin).host]);
    const { text } = await runCommand(run, `curl -s --noproxy '' -x "$HTTP_PROXY" ${site.origin}`, 50);
    expect(text).toBe("reached\n[Exit code 0.]");
  }
});

test("a sandbox cannot change the programs that start the next, and sees nothing else of the home", async () => {
  const { home, enter } = startRuntime();
  writeFileSync(home.token, "secret");
  const { text } = await runCommand(await enter(), `cd ${home.root}; ls; touch sandbox/* 2>/dev/null`, 50);
  expect(text).toBe("sandbox\n[Exit code 1.]");
});

test("a process that has tried the sandbox gets its temporary and working folders back", async () => {
  const before = [tmpdir(), process.cwd()];
  const { runtime } = startRuntime();
  await runtime.require();
  await runtime.close();
  expect([tmpdir(), process.cwd()]).toEqual(before);
});

test("a file is written through links, even to one that is not there yet, but not through a circle", async () => {
  const { cwd, enter } = startRuntime();
  mkdirSync(join(cwd, "sub"));
  const links = { first: "sub/second", "sub/second": "-new file", circle: "circle" };
  for (const [link, target] of Object.entries(links)) symlinkSync(target, join(cwd, link));
  const run = await enter();
  await save(run, "first", Buffer.from("text"));
  expect(readFileSync(join(cwd, "sub/-new file"), "utf8")).toBe("text");
  await expect(save(run, "circle", Buffer.alloc(0))).rejects.toThrow("leads in a circle");
});

test("a bwrap that the kernel refuses is reported in its own words", async () => {
  const bin = temporaryFolder();
  const complaint = "bwrap: setting up uid map: Permission denied";
  writeFileSync(join(bin, "bwrap"), `#!/bin/sh\necho '${complaint}' >&2; exit 1`, { mode: 0o700 });
  vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());
  const problem = await startRuntime().runtime.problem;
  expect(problem).toContain(complaint);
  expect(problem).toContain("namespaces");
});

test("the bwrap in use is found behind a link, and behind the script of an unpacked package", async () => {
  const [real, script, link] = ["real", "script", "link"].map((name) => join(temporaryFolder(), name));
  writeFileSync(real, "\x7fELF");
  writeFileSync(script, `#!/bin/sh\nLD_LIBRARY_PATH="/lib" PYTHONPATH="/lib" exec "${real}" "$@"\n`);
  symlinkSync(real, link);
  expect(await Promise.all([real, script, link].map(programBehind))).toEqual([real, real, real]);
});

describe("the remedy", () => {
  const UBUNTU = {
    platform: "linux",
    missingPackages: [],
    bwrap: "/usr/bin/bwrap",
    isRefused: true,
    isRestricted: true,
  };

  /** Pastes its commands into a shell whose `sudo` only takes notes. */
  async function follow(machine) {
    const commands = remedyFor({ ...UBUNTU, ...machine }).match(/^ {2}.*/gm);
    const sudo = 'sudo() { echo "$*"; if [ "$1" = tee ]; then cat; fi; }';
    const cwd = temporaryFolder();
    const { stdout } = await execa("sh", ["-c", [sudo, ...commands].join("\n")], { cwd });
    expect(readdirSync(cwd)).toEqual([]);
    return stdout.replaceAll(/drover-bwrap-\w+/g, "NAME").split("\n");
  }

  test.each([
    ["/usr/bin/bwrap", "/usr/bin/bwrap"],
    ["/home/o'brien/my $(touch x) [1]/bwrap", "/home/o'brien/my $(touch x) \\[1\\]/bwrap"],
  ])("on Ubuntu 24.04 loads a profile for %s", async (bwrap, pattern) => {
    expect(await follow({ bwrap })).toEqual([
      "tee /etc/apparmor.d/NAME",
      `abi <abi/4.0>, profile NAME "${pattern}" flags=(unconfined) { userns, }`,
      "apparmor_parser -r /etc/apparmor.d/NAME",
    ]);
  });

  test("unloads Ubuntu's own profile only if that is for the same bwrap", async () => {
    const unloading = "apparmor_parser -R /etc/apparmor.d/bwrap-userns-restrict";
    expect(await follow({ hasStockProfile: true })).toContain(unloading);
    expect(await follow({ hasStockProfile: true, bwrap: "/opt/bin/bwrap" })).not.toContain(unloading);
  });

  test("in a container is for the host, and names the variable that compose.yaml reads", async () => {
    expect(await follow({ isContainer: true })).toContain(
      "abi <abi/4.0>, profile drover flags=(unconfined) { userns, }",
    );
    const [, variable] = /host, run:.*add (\w+)=drover to .env/s.exec(remedyFor({ ...UBUNTU, isContainer: true }));
    expect(readFileSync(join(import.meta.dirname, "../../compose.yaml"), "utf8")).toContain(
      `apparmor=\${${variable}:-`,
    );
  });

  test("does not blame AppArmor for another cause", async () => {
    expect(await follow({ neededSetting: "user.max_user_namespaces=15000" })).toContain(
      "user.max_user_namespaces=15000",
    );
    for (const other of [
      { isRefused: false },
      { missingPackages: ["socat"] },
      { isRestricted: false, isContainer: true },
    ])
      expect(remedyFor({ ...UBUNTU, ...other })).not.toContain("AppArmor");
  });
});
