// Which model serves which role, from the environment and the settings.

import type { LanguageModel } from "ai";
import { ROLE_NAMES, type RoleName } from "../core/agents.ts";
import type { ConfigFile } from "../core/config-file.ts";
import { Refusal } from "../core/errors.ts";
import { ARCHITECT, CRITIC } from "../core/pipelines.ts";
import { keepSecret } from "../core/secrets.ts";
import { COMPATIBLE, type Connection, PROVIDERS, type Provider, type ProviderOptions } from "./providers.ts";

export const HOW_TO_CONNECT =
  "Connect one in the console (`drover open`). Or set DEEPSEEK_API_KEY, ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or set DROVER_MODEL_URL and " +
  "DROVER_MODEL for any OpenAI-compatible server, and start Drover again.";

export interface ModelName {
  /** `provider/name`, as people write it. */
  id: string;
  provider: string;
  name: string;
}

export interface Model extends ModelName {
  client: LanguageModel;
  options?: ProviderOptions;
  /** It is known to take no images. */
  isBlind?: boolean;
  /** It refuses its own reasoning once anything before that has changed. */
  bindsReasoning?: boolean;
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
  const roles: Lineup["roles"] = { router: [], worker: [], subagent: [], speculation: [], watchdog: [], triage: [] };
  for (const role of ROLE_NAMES) {
    const inherited = role === "subagent" || role === "speculation" ? roles.worker[0] : standard;
    roles[role] = [server ?? (await configured(role)) ?? inherited, fallback].filter((model) => model !== undefined);
  }
  const specialists: Lineup["specialists"] = {};
  for (const [name, id] of server ? [] : Object.entries(file.specialistModels ?? {})) {
    const model = await connect(
      id,
      file,
      env,
      (problem) => new Refusal("invalid", `The model of the role ${name} ${problem}`),
    );
    specialists[name] = [model, ...(fallback ? [fallback] : [])];
  }
  // The critic has no fallback, so that a review is never less independent than it says.
  const [architect] = specialists[ARCHITECT] ?? roles.worker;
  const others = [fallback, ...Object.values(roles).flat(), ...Object.values(specialists).flat()];
  const critic = specialists[CRITIC]?.[0] ?? others.find((model) => model && model.provider !== architect?.provider);
  if (critic) specialists[CRITIC] = [critic];
  return {
    roles,
    specialists,
    vision: await configured("vision"),
    timeoutMs: timeoutSecondsOf(file, env) * 1000,
    windowTokens: models.windowTokens,
  };
}

async function serverFromEnv(env: NodeJS.ProcessEnv): Promise<Model | undefined> {
  const baseURL = env.DROVER_MODEL_URL?.trim();
  if (!baseURL) return undefined;
  if (!/^https?:$/.test(URL.parse(baseURL)?.protocol ?? "")) {
    throw new Refusal("invalid", "DROVER_MODEL_URL must be a URL such as http://127.0.0.1:8080/v1.");
  }
  const name = env.DROVER_MODEL?.trim() || "default";
  return build("server", COMPATIBLE, name, { baseURL, apiKey: env.DROVER_MODEL_KEY?.trim() });
}

function modelFromEnv(file: ConfigFile, env: NodeJS.ProcessEnv): Promise<Model> | undefined {
  const id = env.DROVER_MODEL?.trim();
  return id ? connect(id, file, env, (problem) => new Refusal("invalid", `DROVER_MODEL ${problem}`)) : undefined;
}

function modelFromKey(file: ConfigFile, env: NodeJS.ProcessEnv): Promise<Model> | undefined {
  const [name, provider] = Object.entries(PROVIDERS).find(([, each]) => keyIn(env, each.keyVariables)) ?? [];
  return (
    provider && connect(`${name}/${provider.defaultModel}`, file, env, (problem) => new Refusal("invalid", problem))
  );
}

function connect(id: string, file: ConfigFile, env: NodeJS.ProcessEnv, fault: Fault): Promise<Model> {
  const { providerName, provider, name, connection } = locate(id, file, env, fault);
  return build(providerName, provider, name, connection);
}

/** Who serves `provider/model`, and how to reach them. */
export function locate(id: string, { config }: ConfigFile, env: NodeJS.ProcessEnv, fault: Fault) {
  const [, providerName = "", name = ""] = /^([^/]+)\/(.+)$/.exec(id) ?? [];
  const known = new Set([...Object.keys(PROVIDERS), ...Object.keys(config.providers)]);
  if (!known.has(providerName)) {
    throw fault(`is "${id}". Write provider/model, where the provider is one of ${[...known].join(", ")}.`);
  }
  const custom = config.providers[providerName];
  const provider = PROVIDERS[providerName] ?? COMPATIBLE;
  const keyVariables = custom?.keyVariable ? [custom.keyVariable] : provider.keyVariables;
  const apiKey = keyIn(env, keyVariables);
  if (!apiKey && keyVariables.length > 0) throw fault(`names ${id}, which needs a key. Set ${keyVariables[0]}.`);
  keepSecret(apiKey);
  return { providerName, provider, name, connection: { apiKey, baseURL: custom?.url } };
}

async function build(providerName: string, provider: Provider, name: string, connection: Connection): Promise<Model> {
  keepSecret(connection.apiKey);
  const client = await provider.connect(connection, name);
  return {
    id: `${providerName}/${name}`,
    provider: providerName,
    name,
    client,
    options: provider.options,
    isBlind: provider.isBlind?.(name),
    bindsReasoning: providerName === "anthropic" || /claude/i.test(name),
    endpoint: { url: connection.baseURL ?? provider.url ?? "", key: connection.apiKey },
  };
}

function keyIn(env: NodeJS.ProcessEnv, variables: string[]): string | undefined {
  return variables.map((variable) => env[variable]?.trim()).find(Boolean);
}

function timeoutSecondsOf({ config }: ConfigFile, env: NodeJS.ProcessEnv): number {
  const seconds = Number(env.DROVER_MODEL_TIMEOUT || config.models.timeoutSeconds);
  if (seconds > 0 && seconds <= 86_400) return seconds;
  throw new Refusal("invalid", `DROVER_MODEL_TIMEOUT is "${env.DROVER_MODEL_TIMEOUT}". Set it to a number of seconds.`);
}
