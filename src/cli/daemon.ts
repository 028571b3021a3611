// Builds a device's daemon. It loads no database, no model and no agent.

import { join } from "node:path";
import { Refusal } from "../core/errors.ts";
import { homeOf } from "../core/home.ts";
import { HOST_NAME } from "../core/hosts.ts";
import { lockHome } from "../core/lock.ts";
import { keepLogIn, log } from "../core/log.ts";
import { keepSecretsOf } from "../core/secrets.ts";
import { lines, listed } from "../core/text.ts";
import { type ConnectionParts, serverAt, stayConnected } from "../hosts/daemon/connection.ts";
import { noteEnd, noteStart } from "../hosts/daemon/journal.ts";
import { termsOfDevice } from "../hosts/daemon/lending.ts";
import { readDeviceSettings } from "../hosts/daemon/settings.ts";
import { Runner } from "../hosts/runner.ts";
import { SandboxRuntime } from "../hosts/sandbox/runtime.ts";

export async function daemon(flags: { server: string[]; name: string; repo?: string[] }): Promise<void> {
  const { env } = process;
  const { name } = flags;
  keepSecretsOf(env);
  const token = env.DROVER_DAEMON_TOKEN?.trim();
  if (!HOST_NAME.test(name)) throw new Refusal("invalid", "--name may hold only letters, digits, dots, _ and -.");
  if (!token || !/^[!-~]+$/.test(token))
    throw new Refusal(
      "unauthorized",
      `Set DROVER_DAEMON_TOKEN. On the server, \`drover hosts --pair ${name}\` makes one.`,
    );
  const servers = flags.server.map(serverAt);
  const usersHome = homeOf(env);
  const settings = await readDeviceSettings(usersHome, flags.repo ?? []);

  // A server on the same machine has the home itself.
  const home = homeOf({ DROVER_HOME: join(usersHome.root, "daemons", name) });
  lockHome(home);
  keepLogIn(home.log);
  const journal = join(home.root, "ran.jsonl");
  const runtime = new SandboxRuntime({ enabled: true, home, hidden: [usersHome.root] });
  let welcome = { person: "", author: { name: "", email: "" } };
  const terms = termsOfDevice({ name, home, settings, welcome: () => welcome });
  const runner = new Runner({ home, runtime, terms, onEnd: (request, result) => noteEnd(journal, request, result) });
  const onMessage: ConnectionParts["onMessage"] = (message) => {
    if (message.kind === "welcome") welcome = message;
    if (message.kind === "start") noteStart(journal, message.request);
  };

  console.log(
    lines(
      `This device lends ${listed(settings.repos.map(({ path }) => path)) || "no repository yet. Add --repo PATH"}.`,
      `  network   ${listed([...(settings.registries ? ["your package registries"] : []), ...settings.hosts]) || "none"}`,
      `  settings  ${settings.file}`,
      `  record    ${journal}`,
    ),
  );
  const stopping = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => stopping.abort());
  process.on("unhandledRejection", (error) => log.error("Unhandled", error));
  try {
    const problem = await runtime.problem;
    if (problem) throw new Refusal("unavailable", problem);
    await stayConnected({ servers, name, token, repos: settings.repos, runner, onMessage }, stopping.signal);
  } finally {
    await runner.stop();
    await runtime.close();
  }
  process.exit(0);
}
