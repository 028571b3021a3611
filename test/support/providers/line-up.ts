// A scripted model behind every stand-in, and the settings that connect Drover to them.
import { PROVIDERS } from "../../../src/model/providers.ts";
import { ScriptedModel } from "../scripted-model.ts";
import { STAND_INS } from "./index.ts";

/** `local` is a plain compatible server. */
export const SERVERS = [...STAND_INS, "local"];

export const defaultModelOf = (name) => `${name}/${PROVIDERS[name]?.defaultModel ?? "kimi-k2"}`;

export async function startLineUp() {
  const models = {};
  for (const name of SERVERS) models[name] = await ScriptedModel.start(name === "local" ? undefined : name);
  const all = Object.entries(models);
  return {
    models,
    providers: Object.fromEntries(all.map(([name, { url }]) => [name, { url }])),
    keys: Object.fromEntries(
      STAND_INS.map((name) => [PROVIDERS[name].keyVariables[0], `key-for-the-${name}-stand-in`]),
    ),
    refusals: () => all.flatMap(([provider, { refusals }]) => refusals.map((refusal) => ({ provider, ...refusal }))),
    droppedBlocks: () => all.reduce((sum, [, { usage }]) => sum + usage.droppedBlocks, 0),
    close() {
      for (const [, model] of all) model.close();
    },
  };
}
