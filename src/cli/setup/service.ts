import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname } from "node:path";
import { readConfigFile } from "../../core/config-file.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { type Home, homeOf, readHomeFile } from "../../core/home.ts";
import { isOwnSecret } from "../../core/secrets.ts";
import { saveSecrets } from "../../core/secrets-file.ts";
import { lines, listed } from "../../core/text.ts";
import { orNothing, runProgram } from "../../hosts/system/program.ts";
import type { Client } from "../common/client.ts";
import { launchd, type Manager, systemd } from "./units.ts";

/** A proxy's address may hold a password. */
const ALSO_NEEDED = /^((https?|no)_proxy|GH_TOKEN|GITHUB_TOKEN)$/i;
/** Passed on only if a model is served there, since a shell often holds them for other programs. */
const OF_CLOUD = {
  bedrock: /^AWS_/,
  vertex: /^GOOGLE_(APPLICATION_CREDENTIALS$|CLOUD_|VERTEX_)/,
  azure: /^AZURE_(RESOURCE_NAME|OPENAI_ENDPOINT)$/,
};

const manager = (): Manager => (process.platform === "darwin" ? launchd(userInfo().uid) : systemd(process.env));
const run = ([program = "", ...args]: string[]): Promise<string> => runProgram(program, args);

export async function install(client: Client, { print }: { print?: boolean }): Promise<string> {
  const { env } = process;
  const home = homeOf(env);
  const { file, unitOf, stop, start, advice } = manager();
  const unit = unitOf({
    command: [process.execPath, "--disable-warning=ExperimentalWarning", realpathSync(process.argv[1] ?? ""), "start"],
    variables: {
      DROVER_HOME: home.root,
      // Its output is collected, and so must hold no link that signs in.
      DROVER_LOG: "json",
      MALLOC_MMAP_THRESHOLD_: "32768",
      // Workers get the toolchains that this shell has.
      PATH: env.PATH ?? "",
      ...(env.NODE_EXTRA_CA_CERTS && { NODE_EXTRA_CA_CERTS: env.NODE_EXTRA_CA_CERTS }),
    },
  });
  if (print) return unit.trimEnd();
  if (!existsSync(file) && (await client.isRunning()))
    throw new Refusal("conflict", "Drover is already running on this home. Stop it first.");

  mkdirSync(home.root, { recursive: true, mode: 0o700 });
  const saved = saveSecrets(home, variablesNeeded(home, env));
  for (const command of stop) await orNothing(run(command));
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, unit);
  for (const command of start)
    await run(command).catch((error: unknown) => {
      throw new Refusal(
        "unavailable",
        `${file} is written, but \`${command.join(" ")}\` failed (${messageOf(error)}). Run that in a session of your own.`,
      );
    });
  return lines(
    `Installed ${file}, and started it. \`drover status\` shows how it is, and \`drover open\` signs you in.`,
    saved.length > 0 && `It has ${listed(saved)} from ${home.secrets}.`,
    advice,
  );
}

export async function uninstall(): Promise<string> {
  const { file, stop } = manager();
  if (!existsSync(file)) throw new Refusal("not_found", `No service is installed: there is no ${file}.`);
  for (const command of stop) await orNothing(run(command));
  rmSync(file);
  return `Stopped it, and removed ${file}. Its home is as it was.`;
}

/** Those of this shell that are Drover's own, or that the settings name. */
function variablesNeeded(home: Home, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const { models, providers, mcpServers } = readConfigFile(home.config).config;
  const references = `${JSON.stringify(mcpServers)}${readHomeFile(home.mcp)}`.matchAll(/\$\{(?:env:)?(\w+)/g);
  const named = [
    ...Object.values(providers).map(({ keyVariable }) => keyVariable),
    ...references.map(([, name]) => name),
  ];
  const inUse = [env.DROVER_MODEL, ...Object.values(models)].map((id) => String(id).split("/")[0]);
  const patterns = Object.entries(OF_CLOUD).flatMap(([cloud, pattern]) => (inUse.includes(cloud) ? pattern : []));
  const isNeeded = (name: string): boolean =>
    isOwnSecret(name) || named.includes(name) || [ALSO_NEEDED, ...patterns].some((pattern) => pattern.test(name));
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => isNeeded(name) && !/^DROVER_(HOME|LOG)$/.test(name)),
  );
}
