import { calcPrice, type PriceCalculationResult } from "@pydantic/genai-prices";
import type { ModelName } from "./lineup.ts";
import type { Listing } from "./provider.ts";
import { builtIn } from "./providers.ts";

export interface Usage {
  /** Includes the cached tokens. */
  inputTokens: number;
  cachedTokens: number;
  cacheWriteTokens: number;
  outputTokens: number;
  /** What the provider says that it charged. */
  usd?: number;
}

export const NO_USAGE: Usage = { inputTokens: 0, cachedTokens: 0, cacheWriteTokens: 0, outputTokens: 0 };

/** Null when the model has no known price. */
export function priceOf(model: ModelName, usage: Usage): number | null {
  if (model.isLocal) return null;
  // OpenRouter gives the cost with each answer, so the caps on money hold even where nothing is known beforehand.
  return usage.usd ?? lookUp(model, usage)?.total_price ?? (model.provider === "openrouter" ? 0 : null);
}

export function knownWindowOf(model: ModelName): number | undefined {
  return model.ollama?.windowTokens ?? lookUp(model, NO_USAGE)?.model.context_window;
}

/** Bytes rather than characters, so that Chinese is not undercounted. */
export function estimateTokens(value: unknown): number {
  return Math.ceil(Buffer.byteLength(JSON.stringify(value)) / 4);
}

function lookUp(model: ModelName, usage: Usage): PriceCalculationResult {
  const counts = {
    // A server that miscounts must not make the price library throw.
    input_tokens: Math.max(usage.inputTokens, usage.cachedTokens + usage.cacheWriteTokens),
    cache_read_tokens: usage.cachedTokens,
    cache_write_tokens: usage.cacheWriteTokens,
    output_tokens: usage.outputTokens,
  };
  const name = model.knownAs ?? model.name;
  const provider = builtIn(model.provider);
  const listings: Listing[] = provider
    ? (provider.listings?.(name) ?? [{ name, providerId: model.provider }])
    : [{ name, providerApiUrl: model.endpoint?.url }, { name }];
  for (const { name: listed, ...where } of listings) {
    const price = calcPrice(counts, listed, where);
    if (price) return price;
  }
  return null;
}
