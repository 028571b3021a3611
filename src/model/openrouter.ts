// OpenRouter: many makers' models, named `maker/model` or `maker/model:variant`.

import { type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import { EFFORTS } from "../core/config-file.ts";
import { effortsOfClaude, nearestOf, withOptions } from "./families.ts";
import { accessOf, type Provider } from "./provider.ts";

/** The others cache by themselves. For Gemini a mark would buy a new cache with every request. */
const NEEDS_MARKS = /^~?(anthropic|qwen)\//;

export const OPENROUTER: Provider = {
  keyVariables: ["OPENROUTER_API_KEY"],
  defaultModel: "anthropic/claude-sonnet-5.5",
  url: "https://openrouter.ai/api/v1",
  listings(name) {
    if (name.endsWith(":free")) return [{ name, providerId: "openrouter" }];
    const plain = name.replace(/:.*/, "");
    return [
      { name, providerId: "openrouter" },
      { name: plain, providerId: "openrouter" },
      // The maker's own price, for a model that the table lacks here.
      { name: plain.replace(/.*\//, "") },
    ];
  },
  async connect(connection, name, knownAs) {
    const { createOpenRouter } = await import("@openrouter/ai-sdk-provider");
    const model = createOpenRouter({ ...accessOf(connection), compatibility: "strict" }).chat(name);
    const isClaude = /claude/.test(knownAs);
    // OpenRouter maps an effort to what a model has. For an older Claude that would turn thinking on.
    const efforts = isClaude ? await effortsOfClaude(knownAs) : EFFORTS;
    return {
      client: NEEDS_MARKS.test(knownAs) ? model : wrapLanguageModel({ model, middleware: withoutMarks }),
      askForEffort: nearestOf(efforts, (effort) => withOptions({ openrouter: { reasoning: { effort } } })),
      mayThinkAloud: !isClaude,
      needsOwnIds: /kimi/.test(knownAs),
    };
  },
  connectEmbedding: async (connection, model) =>
    (await import("@openrouter/ai-sdk-provider")).createOpenRouter(accessOf(connection)).textEmbeddingModel(model),
};

const withoutMarks: LanguageModelMiddleware = {
  async transformParams({ params }) {
    const prompt = params.prompt.map((message) => {
      if (message.role === "assistant") return message;
      if (message.role !== "tool") return { ...message, providerOptions: undefined };
      return { role: message.role, content: message.content.map((part) => ({ ...part, providerOptions: undefined })) };
    });
    return { ...params, prompt };
  },
};
