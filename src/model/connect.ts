// A model that is connected while Drover runs. It is kept as the variables that would have chosen it.

import type { Agent } from "../core/agents.ts";
import type { ConfigFile } from "../core/config-file.ts";
import { Refusal } from "../core/errors.ts";
import type { Store } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import { chooseModels, type Lineup, modelsIn } from "./lineup.ts";
import type { Models } from "./models.ts";
import { PROVIDERS } from "./providers.ts";

export interface ModelChoice {
  provider: string;
  key?: string;
  url?: string;
  model?: string;
}

interface Parts {
  store: Store;
  vault: Vault;
  file: ConfigFile;
  env: NodeJS.ProcessEnv;
  models: Models;
  /** The one that `models` starts with. */
  lineup: Lineup;
}

/** The environment and the settings come first. What was saved serves only when they name no model. */
export class ModelConnection {
  readonly #parts: Parts;
  readonly #isGiven: boolean;
  #adopted: string | undefined;
  #lineup: Lineup;
  #problem: string | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#isGiven = parts.models.nameFor("router") !== undefined;
    this.#lineup = parts.lineup;
  }

  /** What requests have shown of the models in use, and their owner should know. */
  caveats(): string[] {
    return modelsIn(this.#lineup).flatMap(({ ollama }) => ollama?.caveats() ?? []);
  }

  /** Why the saved model cannot be read, if it cannot. */
  problem(): string | undefined {
    return this.#problem;
  }

  /** Its variables, as JSON. */
  readSaved(): Promise<string | undefined> {
    return this.#parts.store.transact("dispatch", (tx) => this.#parts.vault.read(tx, "model"));
  }

  /** Takes up what has been saved on any node. Returns whether that was news. */
  async adopt(): Promise<boolean> {
    if (this.#isGiven) return false;
    const { file, env } = this.#parts;
    const saved = await this.readSaved().catch((error: unknown) => {
      if (error instanceof Refusal && error.code === "unauthorized") return error;
      throw error;
    });
    this.#problem = saved instanceof Refusal ? saved.message : undefined;
    if (typeof saved !== "string" || saved === this.#adopted) return false;
    this.#use(await chooseModels(file, { ...env, ...JSON.parse(saved) }));
    this.#adopted = saved;
    return true;
  }

  /** Saves nothing unless the model has answered. Returns its id. */
  async connect(choice: ModelChoice, router: Agent): Promise<string> {
    const { store, vault, file, env, models } = this.#parts;
    if (this.#isGiven)
      throw new Refusal("conflict", "The model is set in Drover's environment or in config.yaml. Change it there.");
    const variables = variablesFor(choice);
    const lineup = await chooseModels(file, { ...env, ...variables });
    const [model] = lineup.roles.router;
    const problem = model ? await models.probe(router, model) : "no model was named";
    if (!model || problem)
      throw new Refusal("invalid", `That did not work (${problem}). Check the key, the address and the model's name.`);
    await store.transact("conversation", (tx) => vault.save(tx, "model", JSON.stringify(variables)));
    this.#problem = undefined;
    this.#use(lineup);
    return model.id;
  }

  #use(lineup: Lineup): void {
    this.#lineup = lineup;
    this.#parts.models.use(lineup);
  }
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
