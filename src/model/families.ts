// What each family of models is asked with, whoever serves it. The efforts that a model takes come from the SDK's catalogues.

import { hash } from "node:crypto";
import { defaultSettingsMiddleware, type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import { EFFORTS, type Effort } from "../core/config-file.ts";
import type { Client, ProviderOptions } from "./provider.ts";

type Sdk = Client["client"];
type Ask = (effort: Effort) => LanguageModelMiddleware;

/** The transcript lives here, so reasoning must come back with the answer instead of staying on their side. */
export const OPENAI_OPTIONS = { openai: { store: false } };

export function withOptions(providerOptions: ProviderOptions): LanguageModelMiddleware {
  return defaultSettingsMiddleware({ settings: { providerOptions } });
}

/** The SDK's own setting, which each package puts into its provider's words. */
export const withReasoning: Ask = (reasoning) => ({
  transformParams: async ({ params }) => ({ ...params, reasoning }),
});

/** Asks for the effort nearest to the wanted one, of those that the model takes. */
export function nearestOf(taken: readonly string[] | undefined, ask: Ask): Client["askForEffort"] {
  return (wanted) => {
    const distance = (effort: Effort): number => Math.abs(EFFORTS.indexOf(effort) - EFFORTS.indexOf(wanted));
    const [nearest] = EFFORTS.filter((effort) => taken?.includes(effort)).sort(
      (a, b) => distance(a) - distance(b) || EFFORTS.indexOf(b) - EFFORTS.indexOf(a),
    );
    return nearest && ask(nearest);
  };
}

/** Takes any platform's name for it, such as `us.anthropic.claude-sonnet-4-5-20250929-v1:0` or `anthropic/claude-sonnet-4.5`. */
export async function effortsOfClaude(name: string): Promise<readonly string[] | undefined> {
  const { anthropicModelCapabilities } = await import("@ai-sdk/anthropic");
  const plain = /claude-[a-z]+-\d+(-\d\b)?/.exec(name.replaceAll(".", "-"))?.[0] ?? name;
  return Object.values(anthropicModelCapabilities(plain)?.endpoints ?? {})[0]?.capabilities.reasoning?.efforts;
}

export async function claude(client: Sdk, name: string): Promise<Client> {
  // The SDK's own setting would turn thinking on where it is off.
  const ask: Ask = (effort) => withOptions({ anthropic: { effort } });
  return { client, bindsReasoning: true, askForEffort: nearestOf(await effortsOfClaude(name), ask) };
}

export async function gpt(model: Sdk, name: string): Promise<Client> {
  const { openaiModelCapabilities } = await import("@ai-sdk/openai");
  const efforts = openaiModelCapabilities(name)?.endpoints.responses?.capabilities.reasoning?.efforts;
  // With an effort the SDK would ask for a summary, which OpenAI refuses to an organisation that it has not verified.
  const ask: Ask = (reasoningEffort) => withOptions({ openai: { reasoningEffort, reasoningSummary: null } });
  return { client: wrapLanguageModel({ model, middleware: withCacheKey }), askForEffort: nearestOf(efforts, ask) };
}

export async function gemini(client: Sdk, name: string): Promise<Client> {
  const { googleModelCapabilities } = await import("@ai-sdk/google");
  const efforts = googleModelCapabilities(name)?.endpoints.generateContent?.capabilities.reasoning?.efforts;
  return { client, askForEffort: nearestOf(efforts, withReasoning) };
}

/** OpenAI routes by this key, and spreads a busy one over cold machines. So each window has its own, made from its start. */
const withCacheKey: LanguageModelMiddleware = {
  async transformParams({ params }) {
    const start = params.prompt.slice(0, 2).map(({ content }) => {
      return typeof content === "string" ? content : content.map((part) => (part.type === "text" ? part.text : ""));
    });
    const promptCacheKey = hash("sha256", JSON.stringify(start)).slice(0, 32);
    const { providerOptions } = params;
    return {
      ...params,
      providerOptions: { ...providerOptions, openai: { ...providerOptions?.openai, promptCacheKey } },
    };
  },
};
