// Which model serves which role, from the environment and the settings.

import { type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import { ROLE_NAMES, type RoleName } from "../core/agents.ts";
import type { Config, ConfigFile, Effort } from "../core/config-file.ts";
import { Refusal } from "../core/errors.ts";
import { keepSecret } from "../core/secrets.ts";
import { COMPATIBLE, runsLocally } from "./compatible.ts";
import { type Client, type Connection, firstSet, type Provider, type ProviderOptions } from "./provider.ts";
import { BUILT_IN, builtIn, PROVIDERS } from "./providers.ts";

export const HOW_TO_CONNECT =
  "Connect one in the console (`drover open`). Or set DEEPSEEK_API_KEY, ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY, " +
  "or set DROVER_MODEL_URL and DROVER_MODEL for any OpenAI-compatible server, and start Drover again.";

/** They sort and pass on, and a person is waiting. */
const QUICK_ROLES: RoleName[] = ["router", "triage"];

export interface ModelName extends Pick<Client, "ollama"> {
  /** `provider/name`, as people write it. */
  id: string;
  provider: string;
  name: string;
  /** The model behind a name of the user's own, such as a deployment's. */
  knownAs?: string;
  /** It runs on the user's own machines, so no hosted price applies. */
  isLocal?: boolean;
  endpoint?: { url: string };
}

export interface Model extends ModelName, Client {
  options?: ProviderOptions;
  /** For passing on the requests of another coding agent. */
  endpoint: { url: string; key?: string };
}

export interface Lineup {
  /** The models to try for each role, in order. Empty when none is connected. */
  roles: Record<RoleName, Model[]>;
  /** For the specialists that do not have the Workers'. */
  specialists: Record<string, Model[]>;
  /** For requests with images, where their own model takes none. */
  vision?: Model;
  timeoutMs: number;
  windowTokens?: number;
}

type Fault = (problem: string) => Refusal;

export async function chooseModels(file: ConfigFile, env: NodeJS.ProcessEnv): Promise<Lineup> {
  const { models } = file.config;
  const configured = async (key: RoleName | "default" | "fallback" | "vision"): Promise<Model | undefined> =>
    models[key] ? connect(models[key], file, env, (problem) => file.faultAt(["models", key], problem)) : undefined;

  const server = await serverFromEnv(env);
  const standard =
    server ?? (await modelFromEnv(file, env)) ?? (await configured("default")) ?? (await modelFromKey(file, env));
  const fallback = await configured("fallback");
  const roles = {} as Lineup["roles"];
  for (const role of ROLE_NAMES) {
    const inherited = followsWorker(role) ? roles.worker[0] : standard;
    roles[role] = [server ?? (await configured(role)) ?? inherited, fallback].filter((model) => model !== undefined);
  }
  const specialists: Lineup["specialists"] = {};
  const wishes = Object.entries(file.specialistModels ?? {});
  for (const [name, { model: id }] of wishes) {
    if (server || !id) continue;
    const model = await connect(
      id,
      file,
      env,
      (problem) => new Refusal("invalid", `The model of the role ${name} ${problem}`),
    );
    specialists[name] = [model, ...(fallback ? [fallback] : [])];
  }
  // A judge has no fallback, so that a review is never less independent than it says.
  const all = [fallback, ...Object.values(roles).flat(), ...Object.values(specialists).flat()];
  const judgeOf = (maker: string): Model | undefined =>
    all.find((model) => model && model.provider !== (specialists[maker] ?? roles.worker)[0]?.provider);
  for (const [name, { unlike }] of wishes) {
    const judge = unlike && (specialists[name]?.[0] ?? judgeOf(unlike));
    if (judge) specialists[name] = [judge];
  }
  // A review of a change names the model that gave it, so it may fall back.
  const reviewer = !server && !models.reviewer && judgeOf("developer");
  if (reviewer) roles.reviewer = [reviewer, ...roles.worker.filter(({ id }) => id !== reviewer.id)];

  for (const role of ROLE_NAMES) roles[role] = roles[role].map((model) => withEffortOf(role, models.effort, model));
  for (const [name, own] of Object.entries(specialists))
    specialists[name] = own.map((model) => withEffortOf("worker", models.effort, model));
  return {
    roles,
    specialists,
    vision: await configured("vision"),
    timeoutMs: timeoutSecondsOf(file, env) * 1000,
    windowTokens: models.windowTokens,
  };
}

/** Each once, whatever roles it serves. */
export function modelsIn({ roles, specialists, vision }: Lineup): Model[] {
  const all = [...Object.values(roles), ...Object.values(specialists), vision ?? []].flat();
  return [...new Map(all.map((model) => [model.id, model])).values()];
}

function followsWorker(role: RoleName): boolean {
  return role === "subagent" || role === "speculation" || role === "reviewer";
}

function withEffortOf(role: RoleName, efforts: Config["models"]["effort"], model: Model): Model {
  const chosen = efforts[role] ?? (followsWorker(role) ? efforts.worker : undefined);
  const usual: Effort | undefined = QUICK_ROLES.includes(role) && !model.isEffortUncertain ? "low" : undefined;
  const effort = chosen ?? usual;
  const middleware: LanguageModelMiddleware | undefined =
    effort && effort !== "default" ? model.askForEffort?.(effort) : undefined;
  return middleware ? { ...model, client: wrapLanguageModel({ model: model.client, middleware }) } : model;
}

async function serverFromEnv(env: NodeJS.ProcessEnv): Promise<Model | undefined> {
  const baseURL = env.DROVER_MODEL_URL?.trim();
  if (!baseURL) return undefined;
  if (!/^https?:$/.test(URL.parse(baseURL)?.protocol ?? "")) {
    throw new Refusal("invalid", "DROVER_MODEL_URL must be a URL such as http://127.0.0.1:8080/v1.");
  }
  const name = env.DROVER_MODEL?.trim() || "default";
  return build("server", COMPATIBLE, name, {
    baseURL,
    apiKey: env.DROVER_MODEL_KEY?.trim(),
    env,
    fault: (problem) => new Refusal("invalid", problem),
  });
}

function modelFromEnv(file: ConfigFile, env: NodeJS.ProcessEnv): Promise<Model> | undefined {
  const id = env.DROVER_MODEL?.trim();
  return id ? connect(id, file, env, (problem) => new Refusal("invalid", `DROVER_MODEL ${problem}`)) : undefined;
}

function modelFromKey(file: ConfigFile, env: NodeJS.ProcessEnv): Promise<Model> | undefined {
  const [name, provider] = Object.entries(PROVIDERS).find(([, each]) => firstSet(env, each.keyVariables)) ?? [];
  return (
    provider && connect(`${name}/${provider.defaultModel}`, file, env, (problem) => new Refusal("invalid", problem))
  );
}

function connect(id: string, file: ConfigFile, env: NodeJS.ProcessEnv, fault: Fault): Promise<Model> {
  const { providerName, provider, name, connection } = locate(id, file, env, fault);
  return build(providerName, provider, name, connection);
}

/** Who serves `provider/model`, and how to reach them. */
export function locate(id: string, file: ConfigFile, env: NodeJS.ProcessEnv, fault: Fault) {
  const { providers } = file.config;
  const [, providerName = "", name = ""] = /^([^/]+)\/(.+)$/.exec(id) ?? [];
  const known = new Set([...Object.keys(BUILT_IN), ...Object.keys(providers)]);
  if (!known.has(providerName)) {
    throw fault(`is "${id}". Write provider/model, where the provider is one of ${[...known].join(", ")}.`);
  }
  const settings = providers[providerName];
  const own = builtIn(providerName);
  const provider = own && !own.compatibleAt?.test(settings?.url ?? "") ? own : COMPATIBLE;
  if (provider === COMPATIBLE && !settings?.url)
    throw file.faultAt(["providers", providerName], "needs a `url`, such as http://127.0.0.1:8080/v1.");
  const keyVariables = settings?.keyVariable ? [settings.keyVariable] : provider.keyVariables;
  const apiKey = firstSet(env, keyVariables);
  const needsKey = settings?.keyVariable || (keyVariables.length > 0 && !provider.hasOtherLogins);
  if (!apiKey && needsKey) throw fault(`names ${id}, which needs a key. Set ${keyVariables[0]}.`);
  keepSecret(apiKey);
  const connection: Connection = {
    apiKey,
    baseURL: settings?.url,
    settings,
    env,
    fault: (problem) => fault(`names ${id}, which ${problem}`),
  };
  return { providerName, provider, name, connection };
}

export function nameOf(providerName: string, provider: Provider, name: string, connection: Connection) {
  const { baseURL, apiKey, settings } = connection;
  const knownAs = settings && Object.hasOwn(settings.aliases, name) ? settings.aliases[name] : undefined;
  const mayBeLocal = provider === COMPATIBLE || providerName === "openai";
  return {
    id: `${providerName}/${name}`,
    provider: providerName,
    name,
    knownAs,
    isLocal: settings?.local ?? (mayBeLocal && runsLocally(baseURL, knownAs ?? name)),
    endpoint: { url: baseURL ?? provider.url ?? "", key: apiKey },
  } satisfies ModelName & Pick<Model, "endpoint">;
}

async function build(providerName: string, provider: Provider, name: string, connection: Connection): Promise<Model> {
  keepSecret(connection.apiKey);
  const named = nameOf(providerName, provider, name, connection);
  const knownAs = named.knownAs ?? name;
  return {
    ...named,
    options: provider.options,
    bindsReasoning: /claude/i.test(knownAs),
    ...(await provider.connect(connection, name, knownAs)),
  };
}

function timeoutSecondsOf({ config }: ConfigFile, env: NodeJS.ProcessEnv): number {
  const seconds = Number(env.DROVER_MODEL_TIMEOUT || config.models.timeoutSeconds);
  if (seconds > 0 && seconds <= 86_400) return seconds;
  throw new Refusal("invalid", `DROVER_MODEL_TIMEOUT is "${env.DROVER_MODEL_TIMEOUT}". Set it to a number of seconds.`);
}
