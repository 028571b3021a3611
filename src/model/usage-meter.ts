// Reads an answer as it passes, in any provider's format, streamed or not: what it has used, and how it ended.

import { createParser } from "eventsource-parser";
import { Output } from "./output.ts";
import { NO_USAGE, type Usage } from "./prices.ts";

/** The fields that hold a model's own words. Signatures and padding come beside them, and are no output. */
const WORDS = /^(delta|text|thinking|partial_json|content|reasoning|reasoning_content|refusal|arguments)$/;
const LAST_EVENTS = ["message_stop", "response.completed", "response.incomplete"];

export interface StreamError {
  type?: unknown;
  code?: unknown;
}

/** What is read of the events of Anthropic, OpenAI's Responses, chat completions and Gemini. */
interface Event {
  type?: string;
  error?: StreamError;
  usage?: unknown;
  usageMetadata?: unknown;
  message?: { usage?: unknown };
  response?: { usage?: unknown; error?: StreamError };
  delta?: unknown;
  choices?: { delta?: unknown; finish_reason?: unknown }[];
  candidates?: { content?: unknown; finishReason?: unknown }[];
  promptFeedback?: { blockReason?: unknown };
}

export class UsageMeter {
  readonly #counts = new Map<string, number>();
  readonly #decoder = new TextDecoder();
  readonly #events = createParser({ onEvent: ({ data }) => this.#read(data) });
  #document = "";
  /** The words that have come so far. */
  readonly output: Output;
  /** It comes as events, and not as one document. */
  readonly isStream: boolean;
  /** The provider has said that the answer is whole. */
  isComplete = false;
  /** What the provider sent in place of the rest. */
  error: StreamError | undefined;

  constructor(contentType: string | null, limitTokens: number) {
    this.output = new Output(limitTokens);
    this.isStream = Boolean(contentType?.includes("event-stream"));
  }

  add(chunk: Uint8Array): void {
    this.output.receive(chunk);
    const text = this.#decoder.decode(chunk, { stream: true });
    if (this.isStream) this.#events.feed(text);
    else {
      this.#document += text;
      this.output.add(text);
    }
  }

  end(): void {
    if (this.isStream) this.#events.feed("\n\n");
    else this.isComplete = this.#read(this.#document) && !this.error;
  }

  /** Estimates whatever the provider has not counted. */
  usage(sentTokens: number): { usage: Usage; isEstimate: boolean } {
    const most = (...names: string[]): number => Math.max(...names.map((name) => this.#counts.get(name) ?? 0));
    // Anthropic alone leaves its cache out of the input.
    const [read, written] = [most("cache_read_input_tokens"), most("cache_creation_input_tokens")];
    const inputTokens = most("prompt_tokens", "input_tokens", "promptTokenCount") + read + written;
    const counted = most("completion_tokens", "output_tokens", "candidatesTokenCount") + most("thoughtsTokenCount");
    const isEstimate = inputTokens === 0 || !this.isComplete;
    const outputTokens = isEstimate ? Math.max(counted, this.output.tokens) : counted;
    if (inputTokens === 0) return { usage: { ...NO_USAGE, inputTokens: sentTokens, outputTokens }, isEstimate };
    const cachedTokens = read + most("cached_tokens", "prompt_cache_hit_tokens", "cachedContentTokenCount");
    const cacheWriteTokens = written + most("cache_write_tokens");
    return { usage: { inputTokens, cachedTokens, cacheWriteTokens, outputTokens }, isEstimate };
  }

  /** Returns whether it was JSON. */
  #read(data: string): boolean {
    if (data === "[DONE]") this.isComplete = !this.error;
    try {
      // Unless it is asked for events, Gemini streams one list.
      for (const event of [JSON.parse(data)].flat()) this.#hear(event);
      return true;
    } catch {
      return false;
    }
  }

  #hear(event: Event): void {
    const { type = "", choices = [], candidates = [], response } = event;
    this.#count(event.usage ?? event.usageMetadata ?? event.message?.usage ?? response?.usage);
    this.error ??= event.error ?? response?.error ?? (type === "error" ? event : undefined);
    const isLast =
      LAST_EVENTS.includes(type) ||
      choices.some((choice) => choice.finish_reason) ||
      candidates.some((candidate) => candidate.finishReason) ||
      Boolean(event.promptFeedback?.blockReason);
    this.isComplete = (this.isComplete || isLast) && !this.error;
    if (!this.isStream) return;
    const news = [{ delta: event.delta }, choices.map(({ delta }) => delta), candidates.map(({ content }) => content)];
    const words = wordsIn(news);
    if (words) this.output.add(words);
  }

  #count(usage: unknown): void {
    for (const [name, value] of Object.entries(usage ?? {})) {
      if (typeof value === "number") this.#counts.set(name, Math.max(this.#counts.get(name) ?? 0, value));
      else if (typeof value === "object") this.#count(value);
    }
  }
}

function wordsIn(value: unknown, field = ""): string {
  // Gemini sends a call's arguments as an object.
  if (field === "functionCall") return JSON.stringify(value);
  if (typeof value === "string") return WORDS.test(field) ? value : "";
  return Object.entries(value ?? {})
    .map(([name, inner]) => wordsIn(inner, name))
    .join("");
}
