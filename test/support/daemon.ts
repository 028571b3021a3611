// A real `drover daemon`, in a process of its own, and a cable to its server that can be pulled.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { stringify } from "yaml";
import { MAIN, SERVER_FLAGS } from "./drover.ts";
import { writeFiles } from "./repo.ts";
import { until } from "./until.ts";

export class Daemon {
  log = "";
  launcher = [];
  /** What `drover` runs. */
  main = MAIN;

  /** `settings` is its daemon.yaml. */
  constructor({ home, name, token, server, args = [], settings = {}, env = {} }) {
    const inherited = Object.entries(process.env).filter(([key]) => !/^DROVER_|_API_KEY$/.test(key));
    Object.assign(this, { home, name, args: ["daemon", "--server", server, "--name", name, ...args] });
    this.env = { ...Object.fromEntries(inherited), DROVER_HOME: home, DROVER_DAEMON_TOKEN: token, ...env };
    writeFiles(home, { "daemon.yaml": stringify(settings) });
  }

  static async pair(drover, name, { person, env, ...options } = {}) {
    const { body } = await drover.api("POST", "/hosts", { name, person });
    const { PATH, NODE_EXTRA_CA_CERTS } = drover.env;
    const own = { home: join(drover.folder, name), name, token: body.token, server: drover.url };
    return new Daemon({ ...own, env: { PATH, NODE_EXTRA_CA_CERTS, ...env }, ...options });
  }

  start() {
    const [program, ...words] = [...this.launcher, process.execPath, ...SERVER_FLAGS, this.main, ...this.args];
    this.process = spawn(program, words, { env: this.env, stdio: ["ignore", "pipe", "pipe"] });
    this.exited = once(this.process, "close");
    for (const stream of [this.process.stdout, this.process.stderr]) stream.on("data", (data) => (this.log += data));
    return this;
  }

  async kill(signal = "SIGTERM") {
    this.process?.kill(signal);
    await this.exited;
  }

  /** Its own record of what it was told to run. */
  journal() {
    const lines = readFileSync(join(this.home, "daemons", this.name, "ran.jsonl"), "utf8");
    return lines.trim().split("\n").map(JSON.parse);
  }
}

export function hostIs(drover, name, state) {
  return until(`${name} to be ${state}`, async () =>
    (await drover.get("/hosts")).find((host) => host.name === name && host.state === state),
  );
}

export async function layCable(url) {
  const sockets = new Set();
  let isPulled = false;
  const server = createServer((near) => {
    if (isPulled) return near.destroy();
    const far = connect(new URL(url).port, "127.0.0.1");
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => [near, far].map((end) => end.destroy()));
    }
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    pull() {
      isPulled = true;
      for (const socket of sockets) socket.destroy();
    },
    plugIn() {
      isPulled = false;
    },
  };
}
