import { wrapLanguageModel } from "ai";
import { CLOUDS } from "./clouds.ts";
import { claude, gemini, gpt, nearestOf, OPENAI_OPTIONS, withOptions, withReasoning } from "./families.ts";
import { OPENROUTER } from "./openrouter.ts";
import { accessOf, type Provider } from "./provider.ts";

/** Other models refuse the field. */
const CAN_DROP_THINKING = /^claude-(fable-5-[12]|(opus|sonnet)-5-5)\b/;
const DROP_THINKING = { type: "adaptive", blockBinding: { prefixMismatchBehavior: "drop_block" } };

/** Those that a key alone chooses, in the order in which their keys are looked for. */
export const PROVIDERS: Record<string, Provider> = {
  deepseek: {
    keyVariables: ["DEEPSEEK_API_KEY"],
    defaultModel: "deepseek-v4-pro",
    url: "https://api.deepseek.com",
    async connect(connection, model, knownAs) {
      const { createDeepSeek, deepSeekModelCapabilities } = await import("@ai-sdk/deepseek");
      const efforts = deepSeekModelCapabilities(knownAs)?.endpoints.chat?.capabilities.reasoning?.efforts;
      return {
        client: createDeepSeek(accessOf(connection))(model),
        askForEffort: nearestOf(efforts, withReasoning),
        // V4.1 Flash sees, and answers to every name with "flash" in it. The SDK's catalogue does not know that.
        isBlind: !/flash|vision/.test(knownAs),
      };
    },
  },
  anthropic: {
    keyVariables: ["ANTHROPIC_API_KEY"],
    defaultModel: "claude-sonnet-5-5",
    url: "https://api.anthropic.com/v1",
    async connect(connection, name, knownAs) {
      const model = (await import("@ai-sdk/anthropic")).createAnthropic(accessOf(connection))(name);
      const middleware = CAN_DROP_THINKING.test(knownAs) ? withOptions({ anthropic: { thinking: DROP_THINKING } }) : [];
      return claude(wrapLanguageModel({ model, middleware }), knownAs);
    },
  },
  openai: {
    keyVariables: ["OPENAI_API_KEY"],
    defaultModel: "gpt-6.1-sol",
    url: "https://api.openai.com/v1",
    connect: async (connection, model, knownAs) =>
      gpt((await import("@ai-sdk/openai")).createOpenAI(accessOf(connection))(model), knownAs),
    connectEmbedding: async (connection, model) =>
      (await import("@ai-sdk/openai")).createOpenAI(accessOf(connection)).embeddingModel(model),
    options: OPENAI_OPTIONS,
  },
  google: {
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
    defaultModel: "gemini-3.8-flash",
    url: "https://generativelanguage.googleapis.com/v1beta",
    connect: async (connection, model, knownAs) =>
      gemini((await import("@ai-sdk/google")).createGoogle(accessOf(connection))(model), knownAs),
    connectEmbedding: async (connection, model) =>
      (await import("@ai-sdk/google")).createGoogle(accessOf(connection)).embeddingModel(model),
  },
  openrouter: OPENROUTER,
};

export const BUILT_IN = { ...PROVIDERS, ...CLOUDS };

/** Any other provider is an OpenAI-compatible server. */
export function builtIn(name: string): Provider | undefined {
  return Object.hasOwn(BUILT_IN, name) ? BUILT_IN[name] : undefined;
}
