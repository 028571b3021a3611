// What else befalls the long crash run, before a round's kill. `moment` is that round's seeded number of milliseconds.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { bash } from "./scripted-model.ts";
import { until } from "./until.ts";

/** Small, so that the run presses on these and never on the machine. */
export const LIMITS = { diskMegabytes: 900, memoryMegabytes: 400 };

/** `command` is run by that round's Worker, which must then hear `told`. `during` has a running server, and `before` none. */
export const FAULTS = {
  "a Worker fills the disk": { command: bash("yes >> debug.log"), told: "The disk is nearly full" },
  "a Worker takes the memory": {
    command: bash(`(head -c ${LIMITS.memoryMegabytes + 50}M /dev/zero; sleep 60) | tail`),
    told: "of memory together",
  },
  "the disk fills": {
    async during({ drover, disk, moment }) {
      await sleep(moment);
      disk.fill();
      await sleep(moment);
      assert.equal((await drover.api("GET", "/status")).status, 200);
      assert.equal((await fetch(`${drover.url}/healthz`)).status, 200);
      disk.empty();
    },
  },
  "SIGTERM at the first health": {
    async before({ drover }) {
      const port = await freePort();
      drover.env.DROVER_PORT = String(port);
      drover.start().catch(() => {});
      drover.env.DROVER_PORT = "0";
      const isOver = () => drover.process.exitCode !== null || drover.process.signalCode !== null;
      while (!isOver() && !(await fetch(`http://127.0.0.1:${port}/healthz`).catch(() => undefined))?.ok) await sleep(2);
      drover.process.kill("SIGTERM");
      await until("SIGTERM to end the server", isOver);
      assert.equal(drover.process.exitCode, 0);
    },
  },
  "a killed backup and restore": {
    async during({ drover, moment }) {
      const [backups, restored] = ["backups", "restored"].map((name) => join(drover.folder, name));
      for (const folder of [backups, restored]) {
        rmSync(folder, { recursive: true, force: true });
        mkdirSync(folder);
      }
      const backUp = (name) => [["backup", join(backups, name)], { DROVER_HOME: drover.home }];
      await killOnceItWrites(drover, backUp("first"), backups, moment % 20);
      await succeeds(drover, backUp("second"));
      assert.deepEqual(
        readdirSync(backups).filter((name) => name !== "first"),
        ["second"],
      );
      const restore = [["restore", join(backups, "second")], { DROVER_HOME: restored, DROVER_DATABASE_URL: undefined }];
      const hasEnded = await killOnceItWrites(drover, restore, restored, moment);
      if (!hasEnded) await succeeds(drover, restore);
      assert.ok(existsSync(join(restored, "database")));
    },
  },
};

async function succeeds(drover, [args, env]) {
  const { code, stderr } = await drover.cli(args, env);
  assert.equal(code, 0, stderr);
}

/** Resolves to whether it had ended well by then. */
async function killOnceItWrites(drover, [args, env], folder, afterMs) {
  const child = spawn(process.execPath, [drover.main, ...args], { env: { ...drover.env, ...env }, stdio: "ignore" });
  const exited = once(child, "exit");
  while (child.exitCode === null && readdirSync(folder).length === 0) await sleep(2);
  await sleep(afterMs);
  child.kill("SIGKILL");
  return (await exited)[0] === 0;
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
