// What Drover needs of a provider.

import type { EmbeddingModel, LanguageModelMiddleware, ModelMessage, wrapLanguageModel } from "ai";
import type { Config, Effort } from "../core/config-file.ts";
import type { Refusal } from "../core/errors.ts";
import { watchedFetch } from "./watched-fetch.ts";

export type ProviderOptions = NonNullable<ModelMessage["providerOptions"]>;

export interface Connection {
  apiKey?: string;
  baseURL?: string;
  settings?: Config["providers"][string];
  env: NodeJS.ProcessEnv;
  /** Takes the end of a sentence about the model, such as "needs a region". */
  fault(problem: string): Refusal;
}

export interface Habits {
  /** It is known to take no images. */
  isBlind?: boolean;
  /** It refuses its own reasoning once anything before that has changed. */
  bindsReasoning?: boolean;
  /** Its reasoning may come in the answer's text. */
  mayThinkAloud?: boolean;
  /** Its own call ids go back as they came, however odd. */
  needsOwnIds?: boolean;
}

export interface Client extends Habits {
  client: ReturnType<typeof wrapLanguageModel>;
  /** Gives nothing if the model takes no effort. */
  askForEffort?(effort: Effort): LanguageModelMiddleware | undefined;
  /** Nothing says whether it takes an effort, so it is asked only for one that the user has set. */
  isEffortUncertain?: boolean;
  /** If Ollama may be what serves it. */
  ollama?: { readonly windowTokens?: number; caveats(): string[]; inspect(signal: AbortSignal): Promise<void> };
}

/** A place in the price table. */
export interface Listing {
  name: string;
  providerId?: string;
  providerApiUrl?: string;
}

export interface Provider {
  keyVariables: string[];
  /** It can do without a key. */
  hasOtherLogins?: boolean;
  defaultModel?: string;
  url?: string;
  /** An address of this form is its OpenAI-compatible server. */
  compatibleAt?: RegExp;
  /** Where to look for a model's price, in order, if not under the provider's own name. */
  listings?(model: string): Listing[];
  /** Loads the provider's package only when it is used, which keeps the start quick and the memory small. */
  connect(connection: Connection, model: string, knownAs: string): Promise<Client>;
  connectEmbedding?(connection: Connection, model: string): Promise<EmbeddingModel>;
  options?: ProviderOptions;
}

/** What every provider's package takes. */
export function accessOf({ apiKey, baseURL }: Connection) {
  return { apiKey, baseURL, fetch: watchedFetch };
}

export function firstSet(env: NodeJS.ProcessEnv, variables: string[]): string | undefined {
  return variables.map((variable) => env[variable]?.trim()).find(Boolean);
}
