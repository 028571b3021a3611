// All that the trial's Drover takes over from the user's: the models, and how the sandbox is set.

import { type ConfigFile, readConfigFile } from "../../core/config-file.ts";
import { Refusal } from "../../core/errors.ts";
import type { Home } from "../../core/home.ts";
import { keepSecretsOf } from "../../core/secrets.ts";
import { chooseModels } from "../../model/lineup.ts";

/** Gives the model that was connected in the console, as it is stored. */
export type SavedModel = () => Promise<string | undefined>;

export interface TrialSettings {
  /** The Router's and the Worker's, each named once. */
  models: string[];
  config: Pick<ConfigFile["config"], "models" | "providers" | "sandbox">;
  env: NodeJS.ProcessEnv;
}

export async function namesModel(home: Home): Promise<boolean> {
  return (await modelsIn(readConfigFile(home.config), process.env)).length > 0;
}

export async function settingsForTrial(home: Home, savedModel: SavedModel): Promise<TrialSettings> {
  const file = readConfigFile(home.config);
  const saved = (await namesModel(home)) ? {} : JSON.parse((await savedModel()) ?? "{}");
  const env: NodeJS.ProcessEnv = { ...process.env, ...saved };
  keepSecretsOf(env);
  const models = await modelsIn(file, env);
  if (models.length === 0) throw new Refusal("not_found", "No model is connected.");

  const { providers, sandbox } = file.config;
  // A fallback would hide that the first choice does not work.
  const { fallback: _, embedding: __, ...ownModels } = file.config.models;
  const keys = Object.values(providers).map(({ keyVariable }) => keyVariable);
  // Drover's other variables lead to the user's database, home, port and channels.
  const passed = Object.entries(env).filter(([name]) => !/^DROVER_(?!MODEL)/.test(name) || keys.includes(name));
  return { models, config: { models: ownModels, providers, sandbox }, env: Object.fromEntries(passed) };
}

async function modelsIn(file: ConfigFile, env: NodeJS.ProcessEnv): Promise<string[]> {
  const { router, worker } = (await chooseModels(file, env)).roles;
  return [...new Set([router[0], worker[0]].flatMap((model) => model?.id ?? []))];
}
