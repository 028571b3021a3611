// Which other coding agents there are, which work they get, and how each is started.

import type { Agent } from "../../core/agents.ts";
import type { AgentProgram } from "../../core/coding-agents.ts";
import type { ConfigFile } from "../../core/config-file.ts";
import { Refusal } from "../../core/errors.ts";
import type { SpecialistModel } from "../../core/specialists.ts";
import { listed } from "../../core/text.ts";
import type { AgentConfig } from "../../core/tool-config.ts";
import { isExposed, type Work } from "../../core/work.ts";
import type { Lineup, Model, ModelName } from "../../model/lineup.ts";
import { builtIn } from "../../model/providers.ts";
import type { Team } from "../team/team.ts";
import { type Access, PRESETS, presetOf } from "./presets.ts";

const DEVELOPER = "developer";

/** The providers whose requests the gateway can pass on, by the API that they speak. */
const API_OF: Record<string, string> = {
  anthropic: "anthropic",
  openai: "openai",
  google: "google",
  deepseek: "deepseek",
  openrouter: "openai",
};

/** With this `url`, Azure takes OpenAI's own requests and login. */
const AZURE_AS_OPENAI = /\/openai\/v1\/?$/;

export class CodingAgents {
  /** By the name of a repository, and of a role. */
  readonly #ofRepo: Map<string, string>;
  readonly #ofRole: Map<string, string>;
  readonly #configs: Record<string, AgentConfig>;

  constructor({ config, faultAt }: ConfigFile, team: Team) {
    this.#configs = config.agents;
    const known = [...new Set([...Object.keys(PRESETS), ...Object.keys(config.agents)])];
    const unknown = `must be ${listed(known, "disjunction")}, or another that is under \`agents\`.`;
    for (const [name, { command }] of Object.entries(config.agents))
      if (!command && !Object.hasOwn(PRESETS, name)) throw faultAt(["agents", name], "needs a `command`.");
    for (const [name, { agent, host }] of Object.entries(config.repos)) {
      if (agent && !known.includes(agent)) throw faultAt(["repos", name, "agent"], unknown);
      if (agent && host)
        throw faultAt(["repos", name, "agent"], "cannot run on a device, which has no way to a model. Remove it.");
    }
    for (const { name, agent, tools } of team.values()) {
      if (agent && !known.includes(agent)) throw new Refusal("invalid", `The agent of the role ${name} ${unknown}`);
      if (agent && !tools.includes("edit"))
        throw new Refusal(
          "invalid",
          `The role ${name} cannot have an \`agent\`: only one that edits can, since another agent gives no verdict.`,
        );
    }
    this.#ofRepo = new Map(Object.entries(config.repos).flatMap(([name, { agent }]) => (agent ? [[name, agent]] : [])));
    this.#ofRole = new Map([...team.values()].flatMap(({ name, agent }) => (agent ? [[name, agent]] : [])));
  }

  /** Those that a repository or a role names. */
  get inUse(): string[] {
    return [...new Set([...this.#ofRepo.values(), ...this.#ofRole.values()])];
  }

  requireFittingModels(lineup: Lineup): void {
    for (const name of this.inUse) {
      const model = modelOfAgent(lineup, name);
      if (model) requireFitting(name, model);
    }
  }

  commandOf(name: string): string {
    return this.#configs[name]?.command ?? presetOf(name)?.command ?? "";
  }

  /** A provider's own tools can reach the web, so work that may be following a stranger stays with Drover's Worker. */
  chosenFor(work: Work, { role, specialist }: Agent): string | undefined {
    if (role !== "worker" || isExposed(work)) return undefined;
    const ofRepo = (specialist ?? DEVELOPER) === DEVELOPER ? this.#ofRepo.get(work.repo?.name ?? "") : undefined;
    return ofRepo ?? this.#ofRole.get(specialist ?? DEVELOPER);
  }

  programOf(name: string, access: Access): AgentProgram {
    // A model from the console was not there at the start.
    requireFitting(name, access.model);
    const preset = presetOf(name);
    const { command, env = {} } = this.#configs[name] ?? {};
    const given: Record<string, string> = {
      MODEL_URL: access.url,
      MODEL_KEY: access.key,
      MODEL_NAME: access.model.name,
    };
    const own = Object.entries(env).map(([key, value]) => [
      key,
      value.replace(/\$\{(\w+)\}/g, (whole, each: string) => given[each] ?? whole),
    ]);
    return {
      command: this.commandOf(name),
      usesOwnNode: !command,
      env: (temporary) => ({ ...given, ...preset?.env(access, temporary), ...Object.fromEntries(own) }),
      files: preset?.files ?? {},
      mode: preset?.mode,
      port: Number(new URL(access.url).port),
    };
  }
}

export function modelOfAgent({ specialists, roles }: Lineup, name: string): Model | undefined {
  return (specialists[`agent ${name}`] ?? roles.worker)[0];
}

/** Undefined if the gateway cannot serve it. */
function apiOf({ provider, endpoint }: ModelName): string | undefined {
  const own = builtIn(provider);
  const compatibleAt = provider === "azure" ? AZURE_AS_OPENAI : own?.compatibleAt;
  return !own || compatibleAt?.test(endpoint?.url ?? "") ? "openai" : API_OF[provider];
}

function requireFitting(name: string, model: ModelName): void {
  const { id, provider } = model;
  const speaks = presetOf(name)?.speaks;
  const api = apiOf(model);
  if (!api)
    throw new Refusal(
      "invalid",
      `The agent ${name} would get ${id}, but Drover cannot pass an agent's requests on to ${provider}. ` +
        `Set \`agents.${name}.model\` to a model of ${speaks ?? listed(Object.keys(API_OF), "disjunction")}.`,
    );
  if (speaks && speaks !== api)
    throw new Refusal(
      "invalid",
      `The agent ${name} works only with a model of ${speaks}, and would get ${id}. ` +
        `Set \`agents.${name}.model\` to ${speaks}/MODEL, with no DROVER_MODEL_URL, or choose opencode.`,
    );
}

/** Under the names by which `Models` knows them. */
export function modelsOfAgents({ config }: ConfigFile): Record<string, SpecialistModel> {
  return Object.fromEntries(
    Object.entries(config.agents).flatMap(([name, { model }]) => (model ? [[`agent ${name}`, { model }]] : [])),
  );
}
