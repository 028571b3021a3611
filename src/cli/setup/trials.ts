// Each tries one part of the settings for real. It returns what it found, or refuses with the remedy.

import { parse } from "shell-quote";
import { cloneUrlOf, gitLoginFor } from "../../channels/forge-access.ts";
import { type Channels, connectChannels } from "../../channels/registry.ts";
import type { ConfigFile } from "../../core/config-file.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { FORGE_NAMES } from "../../core/forge.ts";
import type { Home } from "../../core/home.ts";
import { listed } from "../../core/text.ts";
import { findDeclaredRepos } from "../../hosts/declared-repos.ts";
import { userGit } from "../../hosts/git/git.ts";
import { runProgram } from "../../hosts/program.ts";
import { callModel } from "../../model/call.ts";
import { chooseModels, HOW_TO_CONNECT } from "../../model/lineup.ts";
import { NO_USAGE, priceOf } from "../../model/prices.ts";
import { PROBE } from "../../model/request.ts";
import type { CodingAgents } from "../../roles/coding-agents/agents.ts";

export interface Settings {
  file: ConfigFile;
  home: Home;
  env: NodeJS.ProcessEnv;
}

const PATIENCE_MS = 30_000;

export async function tryModels({ file, env }: Settings): Promise<string> {
  const { roles, specialists, vision, timeoutMs } = await chooseModels(file, env);
  const all = [...Object.values(roles), ...Object.values(specialists), vision ?? []].flat();
  const models = new Map(all.map((model) => [model.id, model]));
  if (models.size === 0) throw new Refusal("not_found", `No model is set. Run \`drover init\`. ${HOW_TO_CONNECT}`);
  for (const [id, model] of models) {
    const reply = await callModel(model, PROBE, Math.min(timeoutMs, PATIENCE_MS), new AbortController().signal);
    if (reply.kind === "answer" || reply.kind === "cut-off") continue;
    const reason = "reason" in reply ? reply.reason : "no usable answer came";
    throw new Refusal("invalid", `${id} does not work (${reason}). Check the key, the address and the model's name.`);
  }
  return `${listed([...models.keys()])} answered.${caveatOnPrices([...models.keys()])}`;
}

/** Empty if all have a price. */
export function caveatOnPrices(ids: string[]): string {
  const unpriced = ids.filter((id) => {
    const [provider = "", ...name] = id.split("/");
    return priceOf({ id, provider, name: name.join("/") }, NO_USAGE) === null;
  });
  if (unpriced.length === 0) return "";
  return ` No price is known for ${listed(unpriced)}, so only the caps on tokens hold it: see \`budget\` in config.yaml.`;
}

export async function tryRepos(settings: Settings): Promise<string> {
  const { file, home } = settings;
  const channels = await connectOnly(FORGE_NAMES, settings);
  const repos = await findDeclaredRepos(file, home, {}, (on) => cloneUrlOf(channels, on));
  for (const { name, url, forge } of repos) {
    if (!url) continue;
    const login = forge ? await gitLoginFor(channels, forge) : [];
    await userGit(home.root, ["ls-remote", "--", url, "HEAD"], { settings: login }).catch((error: unknown) => {
      throw new Refusal("invalid", `Cannot read ${name} at ${url} (${messageOf(error)}). Check that you can clone it.`);
    });
  }
  return repos.length > 0 ? `Found ${listed(repos.map(({ name }) => name))}.` : "None is in config.yaml.";
}

export async function tryChannel(settings: Settings, name: string): Promise<string> {
  await inTime(name, (await connectOnly([name], settings))[name]?.signIn?.());
  return "Signed in.";
}

export async function tryAgent({ file, env }: Settings, agents: CodingAgents, name: string): Promise<string> {
  agents.requireFittingModels(await chooseModels(file, env), [name]);
  const words = parse(agents.commandOf(name), env).filter((word) => typeof word === "string");
  const program = words.find((word) => !/^\w+=/.test(word))?.replace(/^~(?=\/)/, env.HOME ?? "~") ?? "";
  const path = await runProgram("sh", ["-c", 'command -v -- "$0"', program], { env }).catch(() => {
    throw new Refusal("not_found", `\`${program}\` is not on the PATH. Install it, or set \`agents.${name}.command\`.`);
  });
  return `Found ${path}.`;
}

/** So that a fault in another channel's settings fails no trial but its own. */
function connectOnly(names: readonly string[], { file, env }: Settings): Promise<Channels> {
  const isOwn = (variable: string): boolean =>
    names.some((name) => variable.startsWith(`DROVER_${name.toUpperCase()}_`));
  return connectChannels(
    file.config.channels,
    Object.fromEntries(Object.entries(env).filter(([variable]) => isOwn(variable))),
    [],
  );
}

export function inTime<Result>(what: string, trial: Result): Promise<Awaited<Result>> {
  const late = new Refusal("unavailable", `${what} gave no answer. Check its address, and the network or proxy.`);
  return Promise.race([trial, new Promise<never>((_, reject) => setTimeout(reject, PATIENCE_MS, late).unref())]);
}
