// All that a run takes over from the user's Drover: the Worker's model, the caps, and how agents are started.
import { readSavedModel } from "../../src/cli/trial/command.ts";
import { readConfigFile } from "../../src/core/config-file.ts";
import { messageOf, Refusal } from "../../src/core/errors.ts";
import { listed } from "../../src/core/text.ts";
import { PRESETS } from "../../src/roles/coding-agents/presets.ts";
import { settingsForTrial } from "../../src/server/trial/settings.ts";

export const OWN_WORKER = "drover";
const HOW_TO_NAME_ONE = "Set a provider's key, or DROVER_MODEL_URL and DROVER_MODEL.";

export async function settingsOf(home, { agent, modelTimeout }) {
  const { agents, budget } = readConfigFile(home.config).config;
  const known = [...new Set([OWN_WORKER, ...Object.keys(PRESETS), ...Object.keys(agents)])];
  if (!known.includes(agent)) throw new Refusal("invalid", `--agent must be ${listed(known, "disjunction")}.`);
  const savedModel = () =>
    readSavedModel(home).catch((error) => {
      throw new Refusal("unavailable", `The saved model cannot be read. ${messageOf(error)} ${HOW_TO_NAME_ONE}`);
    });
  const trial = await settingsForTrial(home, savedModel).catch((error) => {
    throw error.code === "not_found" ? new Refusal("not_found", `${error.message} ${HOW_TO_NAME_ONE}`) : error;
  });
  const model = trial.models.at(-1);
  const { effort, timeoutSeconds, windowTokens, vision } = trial.config.models;
  // These two would give the Router that model as well.
  const { DROVER_MODEL: _, DROVER_MODEL_URL: url, ...env } = trial.env;
  const server = url?.trim() && { url: url.trim(), keyVariable: env.DROVER_MODEL_KEY ? "DROVER_MODEL_KEY" : undefined };
  return {
    model,
    agent: agent === OWN_WORKER ? undefined : agent,
    env: { ...env, ...(modelTimeout && { DROVER_MODEL_TIMEOUT: String(modelTimeout) }) },
    config: {
      providers: { ...trial.config.providers, ...(server && { server }) },
      models: { worker: model, effort, timeoutSeconds, windowTokens, vision },
      // On a model of its own, an agent could not be compared.
      agents: agents[agent] ? { [agent]: { ...agents[agent], model: undefined } } : {},
      sandbox: { readable: trial.config.sandbox.readable },
      budget,
    },
  };
}
