// Each tries one part of the settings for real. It returns what it found, or refuses with the remedy.

import { parse } from "shell-quote";
import { cloneUrlOf, gitLoginFor } from "../../channels/forge-access.ts";
import { type Channels, connectChannels } from "../../channels/registry.ts";
import type { ConfigFile } from "../../core/config-file.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { FORGE_NAMES, type ForgeRef } from "../../core/forge.ts";
import type { Home } from "../../core/home.ts";
import { listed } from "../../core/text.ts";
import { openTrialSession } from "../../hosts/agents/trial.ts";
import { findDeclaredRepos } from "../../hosts/declared-repos.ts";
import { userGit } from "../../hosts/git/git.ts";
import { runProgram } from "../../hosts/system/program.ts";
import { callModel } from "../../model/call.ts";
import { caveatsOn } from "../../model/caveats.ts";
import { chooseModels, HOW_TO_CONNECT, type ModelName, modelsIn } from "../../model/lineup.ts";
import { NO_USAGE, priceOf } from "../../model/prices.ts";
import { PROVIDERS } from "../../model/providers.ts";
import { PROBE } from "../../model/request.ts";
import { type CodingAgents, modelOfAgent } from "../../roles/coding-agents/agents.ts";
import { presetOf } from "../../roles/coding-agents/presets.ts";

export interface Settings {
  file: ConfigFile;
  home: Home;
  env: NodeJS.ProcessEnv;
  /** The platforms whose logins only the running server has. */
  serversOwn?: string[];
}

const PATIENCE_MS = 30_000;

export async function tryModels({ file, env }: Settings): Promise<string> {
  const lineup = await chooseModels(file, env);
  const models = modelsIn(lineup);
  if (models.length === 0) throw new Refusal("not_found", `No model is set. Run \`drover init\`. ${HOW_TO_CONNECT}`);
  // A local model may take minutes to load, and the variable is how to say so.
  const timeoutMs = env.DROVER_MODEL_TIMEOUT ? lineup.timeoutMs : Math.min(lineup.timeoutMs, PATIENCE_MS);
  for (const model of models) {
    const reply = await callModel(model, PROBE, timeoutMs, new AbortController().signal);
    if (reply.kind === "answer" || reply.kind === "cut-off") continue;
    const reason = "reason" in reply ? reply.reason : "no usable answer came";
    const remedy = ("remedy" in reply && reply.remedy) || "Check the key, the address and the model's name.";
    throw new Refusal("invalid", `${model.id} does not work (${reason}). ${remedy}`);
  }
  const caveats = (await Promise.all(models.map(caveatsOn))).flat();
  return [`${listed(models.map(({ id }) => id))} answered.${caveatOnPrices(models)}`, ...caveats].join(" ");
}

/** Empty if all have a price. A model that only the server knows is given by its id. */
export function caveatOnPrices(models: (ModelName | string)[]): string {
  const unpriced = models
    .map((model) => (typeof model === "string" ? nameIn(model) : model))
    .filter((model) => priceOf(model, NO_USAGE) === null)
    .map(({ id }) => id);
  if (unpriced.length === 0) return "";
  return ` No price is known for ${listed(unpriced)}, so only the caps on tokens hold it: see \`budget\` in config.yaml.`;
}

function nameIn(id: string): ModelName {
  const [provider = "", ...name] = id.split("/");
  return { id, provider, name: name.join("/") };
}

export async function tryRepos(settings: Settings): Promise<string> {
  const { file, home, serversOwn = [] } = settings;
  const channels = await connectOnly(FORGE_NAMES, settings);
  const isServers = (on?: ForgeRef | null): boolean => serversOwn.includes(on?.channel ?? "");
  const repos = await findDeclaredRepos(file, home, {}, (on) =>
    isServers(on)
      ? `${file.config.channels[on.channel].url ?? "https://github.com"}/${on.room}.git`
      : cloneUrlOf(channels, on),
  );
  const untried = repos.filter(({ url, forge }) => url && isServers(forge)).map(({ name }) => name);
  for (const { name, url, forge } of repos) {
    if (!url || untried.includes(name)) continue;
    const login = forge ? await gitLoginFor(channels, forge) : [];
    await userGit(home.root, ["ls-remote", "--", url, "HEAD"], { settings: login }).catch((error: unknown) => {
      throw new Refusal("invalid", `Cannot read ${name} at ${url} (${messageOf(error)}). Check that you can clone it.`);
    });
  }
  if (repos.length === 0) return "None is in config.yaml.";
  const caveat =
    untried.length > 0
      ? ` Only the running server can read ${listed(untried)}, since this shell has no login for that.`
      : "";
  return `Found ${listed(repos.map(({ name }) => name))}.${caveat}`;
}

export async function tryChannel(settings: Settings, name: string): Promise<string> {
  await inTime(name, (await connectOnly([name], settings))[name]?.signIn?.());
  return "Signed in.";
}

export async function tryAgent({ file, home, env }: Settings, agents: CodingAgents, name: string): Promise<string> {
  const preset = presetOf(name);
  const words = parse(agents.commandOf(name), env).filter((word) => typeof word === "string");
  const program = words.find((word) => !/^\w+=/.test(word))?.replace(/^~(?=\/)/, env.HOME ?? "~") ?? "";
  const path = await runProgram("sh", ["-c", 'command -v -- "$0"', program], { env }).catch(() => {
    const install = preset ? `Run \`npm install --global ${preset.package}\`` : "Install it";
    throw new Refusal("not_found", `\`${program}\` is not on the PATH. ${install}, or set \`agents.${name}.command\`.`);
  });
  // A model that was connected in the console is not known here.
  const provider = preset?.speaks ?? "openai";
  const usual = PROVIDERS[provider]?.defaultModel ?? "";
  const model = modelOfAgent(await chooseModels(file, env), name) ?? {
    id: `${provider}/${usual}`,
    provider,
    name: usual,
  };
  const title = await openTrialSession({ ...file.config.sandbox, home }, (url) =>
    agents.programOf(name, { url, key: "none", model }),
  );
  return `${title ?? "It"} opened a session in the sandbox, from ${path}.`;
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
