import { existsSync, mkdirSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { readFiles } from "../../app.ts";
import { tryAccount } from "../../channels/account-trial.ts";
import { grantsAtRest } from "../../channels/accounts/grants.ts";
import { platformsIn } from "../../channels/registry.ts";
import { Toolbox } from "../../channels/tools/toolbox.ts";
import type { Status } from "../../core/api/shapes.ts";
import { freeMegabytesIn } from "../../core/disk.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { type Home, homeOf } from "../../core/home.ts";
import { lockHome } from "../../core/lock.ts";
import { redact } from "../../core/secrets.ts";
import { forTerminal, lines } from "../../core/text.ts";
import { runProgram } from "../../hosts/system/program.ts";
import type { CodingAgents } from "../../roles/coding-agents/agents.ts";
import type { Query } from "../../store/dump.ts";
import { requireKnownSchema } from "../../store/migrate.ts";
import { placeOf, readAsItIs } from "../../store/store.ts";
import type { Client } from "../common/client.ts";
import { showProgress } from "../common/progress.ts";
import type { Report } from "../common/report.ts";
import { openSavedModel, savedModelIn } from "../common/saved-model.ts";
import { besideServer, withSavedApp } from "./app-trials.ts";
import { trySandbox } from "./sandbox.ts";
import { tryTools } from "./tool-trials.ts";
import { caveatOnPrices, inTime, type Settings, tryAgent, tryChannel, tryModels, tryRepos } from "./trials.ts";

/** The first with `git merge-tree --write-tree`, by which changes are merged with no checkout. */
const OLDEST_GIT = "2.38";

interface Finding {
  name: string;
  ok: boolean;
  text: string;
}

export async function doctor(client: Client): Promise<Report> {
  const { env } = process;
  const home = homeOf(env);
  const checks: Finding[] = [];
  async function check(name: string, trial: () => Promise<string> | string): Promise<void> {
    showProgress(`Checking ${name}…`);
    const finding = await Promise.resolve()
      .then(trial)
      .then(
        (text) => ({ ok: true, text }),
        (error: unknown) => ({ ok: false, text: messageOf(error) }),
      );
    checks.push({ name, ok: finding.ok, text: forTerminal(redact(finding.text)) });
  }

  await check("node", () => process.version);
  await check("git", tryGit);
  await check("permissions", () => tryPermissions(home));
  let settings: ReturnType<typeof readSettings> | undefined;
  await check("settings", () => {
    settings = readSettings(home, env);
    return existsSync(home.config) ? home.config : "The defaults.";
  });
  await check("disk", () => tryDisk(home, settings?.file.config.watchdog.leastFreeMegabytes ?? 1000));

  let status: Status | undefined;
  await check("server", async () => {
    status = (await client.isRunning()) ? await client.api("GET /status") : undefined;
    if (status?.problems.length) throw new Refusal("unavailable", lines(...status.problems));
    return status ? "It is running." : "It is not running. `drover start` starts it.";
  });
  let savedModel: string | undefined;
  let sealed = new Map<string, string>();
  await check("database", async () => {
    const place = placeOf(env, home);
    const kind = "url" in place ? "PostgreSQL" : "The embedded one";
    if (status) return `${kind}, in use.`;
    const unlock = lockHome(home);
    const found = await readAsItIs(place, async (query) => {
      requireKnownSchema((await query("select name from drover.kysely_migration")).map(({ name = "" }) => name));
      savedModel = await savedModelIn(query);
      sealed = await sealedSettingsIn(query);
      return true;
    }).finally(unlock);
    return found ? `${kind} opens.` : `${kind} is filled at the first start.`;
  });

  if (settings) {
    const given = settings;
    const { config } = given.file;
    await check("model", () =>
      tryModels(given).catch((error: unknown) => {
        if (!(error instanceof Refusal && error.code === "not_found")) throw error;
        return status?.model
          ? `${status.model} is in use.${caveatOnPrices([status.model])}`
          : tryModels({ ...given, env: { ...env, ...JSON.parse(openSavedModel(home, savedModel) ?? "{}") } });
      }),
    );
    let withApp: Settings = given;
    await check("repositories", async () => {
      withApp = status ? besideServer(given, status) : withSavedApp(given, sealed);
      return tryRepos(withApp);
    });
    for (const name of platformsIn(withApp.env)) await check(name, () => tryChannel(withApp, name));
    for (const { name, problem } of status?.channels ?? [])
      if (withApp.serversOwn?.includes(name))
        await check(name, () => {
          if (problem) throw new Refusal("unavailable", problem);
          return "The running server is connected. This shell has no login for it.";
        });
    for (const [name, account] of Object.entries(config.accounts))
      await check(name, () => inTime(name, tryAccount(name, account, env)));
    const toolbox = new Toolbox(config, home, env);
    const grants = grantsAtRest(home, env, sealed);
    for (const name of toolbox.servers.keys())
      await check(name, () => inTime(name, tryTools(name, toolbox, grants, status && client)));
    const agents = given.codingAgents;
    for (const name of agents.inUse) await check(name, () => tryAgent(given, agents, name));
    await check("sandbox", () => trySandbox(home, config.sandbox.enabled));
  }
  showProgress("");

  const ok = checks.every((finding) => finding.ok);
  const width = Math.max(...checks.map(({ name }) => name.length));
  const marked = checks.map(({ name, ok, text }) => `${ok ? "ok  " : "FAIL"}  ${name.padEnd(width)}  ${text}`);
  return { data: { ok, checks }, text: lines(...marked), isBad: !ok };
}

function readSettings(home: Home, env: NodeJS.ProcessEnv): Settings & { codingAgents: CodingAgents } {
  const { file, codingAgents } = readFiles(home, { modelOfSpecialist: () => undefined });
  // It refuses what a start would.
  void new Toolbox(file.config, home, env);
  return { home, env, file, codingAgents };
}

/** As they are stored, from a database that no server has open. */
async function sealedSettingsIn(query: Query): Promise<Map<string, string>> {
  const rows = await query(
    "select name, convert_from(value, 'utf8') as value from drover.settings where name like 'sealed %'",
  );
  return new Map(rows.map(({ name = "", value = "" }) => [name, value]));
}

async function tryGit(): Promise<string> {
  const answer = await runProgram("git", ["--version"]).catch(() => "");
  const version = /\d+\.\d+/.exec(answer)?.[0] ?? "0";
  if (version.localeCompare(OLDEST_GIT, "en", { numeric: true }) >= 0) return answer.trim();
  throw new Refusal("unavailable", `Install git ${OLDEST_GIT} or later.`);
}

function tryPermissions(home: Home): string {
  try {
    mkdirSync(home.root, { recursive: true, mode: 0o700 });
    rmSync(mkdtempSync(join(home.root, "trial-")), { recursive: true });
  } catch (error) {
    throw new Refusal(
      "invalid",
      `Cannot write in ${home.root} (${messageOf(error)}). Set DROVER_HOME to a folder of yours.`,
    );
  }
  if ((statSync(home.root).mode & 0o077) === 0) return `Only you can open ${home.root}.`;
  throw new Refusal("invalid", `Other users can open Drover's home. Run \`chmod 700 ${home.root}\`.`);
}

function tryDisk(home: Home, least: number): string {
  const free = freeMegabytesIn(home.root);
  if (free >= least) return `${free.toLocaleString("en")} MB are free.`;
  throw new Refusal("unavailable", `Only ${free} MB are free for ${home.root}. Make room there.`);
}
