// A model that is connected while Drover runs. It is kept as the variables that would have chosen it.
import { renameSync, writeFileSync } from "node:fs";
import { z } from "zod";
import type { Agent } from "../core/agents.ts";
import type { ConfigFile } from "../core/config-file.ts";
import { Refusal } from "../core/errors.ts";
import { type Home, readHomeFile } from "../core/home.ts";
import { chooseModels, type Lineup } from "./lineup.ts";
import type { Models } from "./models.ts";
import { PROVIDERS } from "./providers.ts";

export interface ModelChoice {
  provider: string;
  key?: string;
  url?: string;
  model?: string;
}

/** The environment and the settings come first. What was saved serves only when they name no model. */
export async function loadLineup(file: ConfigFile, env: NodeJS.ProcessEnv, home: Home): Promise<Lineup> {
  const given = await chooseModels(file, env);
  const saved = given.roles.router.length === 0 && readHomeFile(home.model);
  return saved ? chooseModels(file, { ...env, ...parseSaved(saved, home) }) : given;
}

/** Saves nothing unless the model has answered. Returns its id. */
export async function connectModel(
  choice: ModelChoice,
  {
    file,
    env,
    home,
    models,
    router,
  }: { file: ConfigFile; env: NodeJS.ProcessEnv; home: Home; models: Models; router: Agent },
): Promise<string> {
  if ((await chooseModels(file, env)).roles.router.length > 0) {
    throw new Refusal("conflict", "The model is set in Drover's environment or in config.yaml. Change it there.");
  }
  const variables = variablesFor(choice);
  const lineup = await chooseModels(file, { ...env, ...variables });
  const [model] = lineup.roles.router;
  const problem = model ? await models.probe(router, model) : "no model was named";
  if (!model || problem)
    throw new Refusal("invalid", `That did not work (${problem}). Check the key, the address and the model's name.`);
  writeFileSync(`${home.model}.new`, JSON.stringify(variables), { mode: 0o600, flush: true });
  renameSync(`${home.model}.new`, home.model);
  models.use(lineup);
  return model.id;
}

function variablesFor(choice: ModelChoice): Record<string, string | undefined> {
  const [key, url, model] = [choice.key?.trim(), choice.url?.trim(), choice.model?.trim()];
  if (key && !/^[!-~]+$/.test(key))
    throw new Refusal("invalid", "That key has spaces or odd characters in it. Copy it again.");
  if (choice.provider === "server") {
    if (!/^https?:\/\/./.test(url ?? ""))
      throw new Refusal("invalid", "Give the server's URL, such as http://127.0.0.1:8080/v1.");
    return { DROVER_MODEL_URL: url, DROVER_MODEL: model, DROVER_MODEL_KEY: key };
  }
  const provider = Object.hasOwn(PROVIDERS, choice.provider) ? PROVIDERS[choice.provider] : undefined;
  if (!provider)
    throw new Refusal("invalid", `The provider must be one of ${Object.keys(PROVIDERS).join(", ")}, or server.`);
  if (!key) throw new Refusal("invalid", "Give the provider's API key.");
  return {
    DROVER_MODEL: `${choice.provider}/${model || provider.defaultModel}`,
    [provider.keyVariables[0] ?? ""]: key,
  };
}

function parseSaved(text: string, home: Home): Record<string, string> {
  try {
    return z.record(z.string(), z.string()).parse(JSON.parse(text));
  } catch {
    throw new Refusal("invalid", `${home.model} is damaged. Delete it, and connect the model again in the console.`);
  }
}
