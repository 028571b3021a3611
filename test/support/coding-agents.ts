import { onTestFinished } from "vitest";
import { PROVIDERS } from "../../src/model/providers.ts";
import { MODEL_KEY } from "./drover.ts";
import { prepareDrover } from "./fixtures.ts";
import { ScriptedModel } from "./scripted-model.ts";

/** A Drover that is not started yet. Its repository's agent alone has its model behind a provider's strict stand-in. */
export async function prepareWithAgent(agent, provider, { repo, settings, config, ...options } = {}) {
  const model = await ScriptedModel.start(provider);
  onTestFinished(() => model.close());
  const { defaultModel, keyVariables } = PROVIDERS[provider];
  const env = { DROVER_MODEL_URL: undefined, DROVER_MODEL: undefined, [keyVariables[0]]: MODEL_KEY };
  const drover = await prepareDrover({ ...options, repo: { agent, ...repo }, env });
  drover.configure({
    providers: { plain: { url: drover.model.url }, [provider]: { url: model.url } },
    models: { default: "plain/scripted" },
    agents: { [agent]: { model: `${provider}/${defaultModel}`, ...settings } },
    ...config,
  });
  return { drover, model };
}
