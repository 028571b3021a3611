import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { until } from "./until.ts";

// PostgreSQL refuses to run as root, so root runs it under another id in a user namespace.
const AS_A_USER =
  process.getuid() === 0
    ? ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--uid", "1000", "--die-with-parent"]
    : [];

const CHEAP = ["--fsync=off", "--full_page_writes=off", "--autovacuum=off", "--jit=off", "--max_wal_size=4GB"];

/** `alsoOn` is an address in a network of the test's own. `isDurable` has it sync to disk, as a real one does. */
export async function startPostgres({ alsoOn = undefined, isDurable = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "drover-postgres-"));
  const port = await freePort();
  const command = (...words) => {
    const [program, ...args] = [...AS_A_USER, ...words];
    return [program, args];
  };
  execFileSync(
    ...command("initdb", "-D", folder, "-U", "drover", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"),
  );
  if (alsoOn) appendFileSync(join(folder, "pg_hba.conf"), `host all all ${alsoOn}/24 trust\n`);
  const addresses = ["127.0.0.1", alsoOn ?? []].flat().join();
  const url = `postgres://drover@127.0.0.1:${port}`;
  let exited;
  async function start() {
    const words = [
      "postgres",
      "-D",
      folder,
      "-p",
      String(port),
      "-k",
      "",
      "-h",
      addresses,
      ...(isDurable ? [] : CHEAP),
    ];
    exited = once(spawn(...command(...words), { stdio: "ignore" }), "exit");
    await until("PostgreSQL", () => query(`${url}/postgres`, "select 1").catch(() => undefined));
  }
  async function end(signal) {
    process.kill(Number.parseInt(readFileSync(join(folder, "postmaster.pid"), "utf8"), 10), signal);
    await exited;
  }
  await start();
  return {
    url,
    /** After SIGQUIT it recovers as from a crash. */
    restart: (signal, downMs) =>
      end(signal)
        .then(() => sleep(downMs))
        .then(start),
    async stop() {
      await end("SIGQUIT");
      rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}

/** Empty, or a copy of the database at `original`. */
export async function createDatabase(serverUrl, original = `${serverUrl}/template1`) {
  const name = `drover_${crypto.randomUUID().slice(0, 8)}`;
  await query(`${serverUrl}/postgres`, `create database ${name} template ${original.split("/").at(-1)}`);
  return `${serverUrl}/${name}`;
}

export async function query(connectionString, sql) {
  const client = new pg.Client({ connectionString });
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  probe.close();
  return port;
}
