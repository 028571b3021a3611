// Servers that a repository's tests need. Each sandbox runs its own, so no two Workers share one.
import { once } from "node:events";
import { globSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { dirname } from "node:path";
import { portVariableOf, type Service } from "../../core/repos.ts";
import { clipMiddle, fenced, lines } from "../../core/text.ts";
import { type Run, runCommand } from "./command.ts";
import { findProgram } from "./view.ts";

const READY_TIMEOUT_SECONDS = 120;
const A_YEAR_IN_SECONDS = 365 * 24 * 3600;

/** Debian and Homebrew keep PostgreSQL's server programs off PATH. */
const POSTGRES_PLACES = ["/usr/lib/postgresql/*/bin/initdb", "/{opt/homebrew,usr/local}/opt/postgresql*/bin/initdb"];

export function findPostgres(): string | undefined {
  const initdb = findProgram("initdb") ?? globSync(POSTGRES_PLACES).sort().at(-1);
  return initdb && dirname(initdb);
}

/** With a loopback of its own, a service gets the port that the tests expect. Otherwise it gets a free one. */
export async function assignPorts(
  services: Record<string, Service>,
  hasOwnNetwork: boolean,
): Promise<Record<string, string>> {
  const variables: Record<string, string> = hasOwnNetwork ? {} : { PORT: await freePort() };
  for (const [name, { port }] of Object.entries(services)) {
    variables[portVariableOf(name)] = hasOwnNetwork && port ? String(port) : await freePort();
  }
  return variables;
}

/** Starts them in order, each once the one before is ready. Returns what went wrong, if anything did. */
export async function startServices(run: Run, services: Record<string, Service>): Promise<string | undefined> {
  for (const [name, service] of Object.entries(services)) {
    const { start, ready } = scriptsFor(name, service);
    // It lives as long as the sandbox, whatever becomes of the job that started it.
    const background = { ...run, signal: new AbortController().signal, onProgress: () => {} };
    const log = `"$TMPDIR/${name}.log"`;
    const ended = new AbortController();
    void runCommand(background, `{ ${start}\n} > ${log} 2>&1`, A_YEAR_IN_SECONDS).then(({ ok }) => ok || ended.abort());

    const waiting = { ...run, signal: AbortSignal.any([run.signal, ended.signal]) };
    const { ok, text } = await runCommand(waiting, `until { ${ready}\n}; do sleep 0.2; done`, READY_TIMEOUT_SECONDS);
    if (ok) continue;
    const output = lines((await runCommand(run, `tail -n 30 ${log}`, 10)).text, !ended.signal.aborted && text);
    return `The service ${name} did not start:\n${fenced(clipMiddle(output, 3000))}`;
  }
  return undefined;
}

function scriptsFor(name: string, service: Service): { start: string; ready: string } {
  const port = `"$${portVariableOf(name)}"`;
  const isListening = `(: < /dev/tcp/127.0.0.1/${port}) 2>/dev/null`;
  const allOf = (...tests: (string | false | undefined)[]): string =>
    tests
      .filter(Boolean)
      .map((test) => `{ ${test}\n}`)
      .join(" && ") || "true";
  if ("run" in service)
    return { start: service.run, ready: allOf(service.port !== undefined && isListening, service.ready) };

  // The settings allow only plain words as these names.
  const { postgres: databases, user } = service;
  const creations = databases
    .filter((database) => database !== "postgres")
    .map((database) => `create database "${database}"\n`);
  const bin = findPostgres();
  const path = bin ? `PATH='${bin}':$PATH` : "true";
  // On macOS the server refuses to start without a locale, and a service of launchd's has none.
  const start = `${path}; export LC_ALL=C; data="$TMPDIR/${name}-data"; rm -rf "$data"
    initdb --pgdata="$data" --username=${user} --auth=trust --encoding=UTF8 --no-locale --no-sync &&
    echo '${creations.join("")}' | postgres --single -F -D "$data" postgres &&
    exec postgres -F -D "$data" -p ${port} -h 127.0.0.1 -k ''`;
  return { start, ready: allOf(`${path}; pg_isready --quiet --host=127.0.0.1 --port=${port}`, service.ready) };
}

async function freePort(): Promise<string> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  probe.close();
  return String(port);
}
