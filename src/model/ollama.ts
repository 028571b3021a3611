// Ollama cuts a request down to its window and says nothing, and its compatible API cannot ask for a larger one.
// So Drover asks its own API what the window is, and sends nothing that is longer.

import { APICallError, type LanguageModelMiddleware } from "ai";
import { z } from "zod";
import { estimateTokens } from "./prices.ts";
import { TOKENS_PER_PICTURE } from "./request.ts";

type Params = Parameters<NonNullable<LanguageModelMiddleware["wrapStream"]>>[0]["params"];

/** What Ollama's documents advise for agents. */
const ADVISED_TOKENS = 64_000;
/** The least that a prompt and its tools must leave for the conversation and the answer. */
const LEAST_ROOM = 1000;
const REMEDY = `Start Ollama with OLLAMA_CONTEXT_LENGTH=${ADVISED_TOKENS}, or move the slider in its app's settings.`;

const running = z.object({ models: z.array(z.object({ name: z.string(), context_length: z.number().optional() })) });
const signed = z.object({ system_fingerprint: z.literal("fp_ollama") });

export class Ollama {
  readonly #url: URL;
  readonly #model: string;
  readonly #key: string | undefined;
  /** Other servers are not troubled with questions before each request. */
  #isLikely: boolean;
  #loaded: { context_length?: number } | undefined;

  /** By its port, or by a name such as `qwen3:8b`. */
  static isLikely(url: URL, model: string): boolean {
    return url.port === "11434" || /^[\w.-]+:[\w.-]+$/.test(model);
  }

  constructor(url: URL, model: string, key?: string) {
    this.#url = url;
    this.#model = model;
    this.#key = key;
    this.#isLikely = Ollama.isLikely(url, model);
  }

  get windowTokens(): number | undefined {
    return this.#loaded?.context_length || undefined;
  }

  /** By what was last found out. */
  caveats(): string[] {
    const tokens = this.windowTokens;
    if (!this.#loaded || (tokens && tokens >= ADVISED_TOKENS)) return [];
    return [
      tokens
        ? `Ollama gives ${this.#model} a window of only ${tokens} tokens, and silently cuts what is longer. Drover keeps within it, but needs more to work well. ${REMEDY}`
        : `This Ollama does not say what window it gives ${this.#model}, and silently cuts what is longer. Update it. ${REMEDY}`,
    ];
  }

  /** Finds nothing if the server is not Ollama, or is down. */
  async inspect(signal?: AbortSignal): Promise<void> {
    const names = [this.#model, `${this.#model}:latest`].map((name) => name.toLowerCase());
    const list = async () => running.safeParse(await this.#ask("ps", signal)).data?.models;
    const own = (models: Awaited<ReturnType<typeof list>>) =>
      models?.find(({ name }) => names.includes(name.toLowerCase()));
    let models = await list();
    if (!models) return;
    this.#isLikely = true;
    if (!own(models) && !/[:-]cloud$/.test(this.#model)) {
      // The window is settled when the model is loaded, which a request with no prompt does.
      await this.#ask("generate", signal, { model: this.#model, stream: false });
      models = await list();
    }
    this.#loaded = own(models) ?? this.#loaded;
  }

  /** Takes each chunk of an answer. */
  readonly notice = (chunk: unknown): void => {
    this.#isLikely ||= signed.safeParse(chunk).success;
  };

  readonly guard: LanguageModelMiddleware = {
    wrapStream: async ({ doStream, params }) => {
      if (this.#isLikely) {
        const problem = await this.#problemWith(params);
        if (problem) throw problem;
        return doStream();
      }
      const { stream, ...rest } = await doStream();
      const checked = new TransformStream({
        // If only this answer has shown it to be Ollama, it may be the answer to a request that was cut.
        transform: async (part, controller) => {
          const error = part.type === "finish" && this.#isLikely && (await this.#problemWith(params));
          if (error) controller.enqueue({ type: "error", error });
          controller.enqueue(part);
        },
      });
      return { ...rest, stream: stream.pipeThrough(checked) };
    },
  };

  async #problemWith({ prompt, tools, abortSignal }: Params): Promise<APICallError | undefined> {
    await this.inspect(abortSignal);
    const window = this.windowTokens ?? Infinity;
    const request = { url: this.#url.href, requestBodyValues: {} };
    // No shorter transcript would help, so this is an outage, and the work waits for the remedy.
    if (estimateTokens([prompt[0], tools]) + LEAST_ROOM > window) {
      const message = `Ollama gives it ${window} tokens, too few for Drover's instructions. ${REMEDY}`;
      return new APICallError({ ...request, message, isRetryable: true });
    }
    const parts = prompt.flatMap((message): { type: string }[] => (message.role === "system" ? [] : message.content));
    const words = parts.filter(({ type }) => type !== "file");
    if (estimateTokens([prompt[0], tools, words]) + TOKENS_PER_PICTURE * (parts.length - words.length) <= window)
      return undefined;
    return new APICallError({ ...request, message: `It is longer than Ollama's ${window} tokens.`, statusCode: 413 });
  }

  async #ask(path: string, signal?: AbortSignal, body?: object): Promise<unknown> {
    const url = new URL(`${this.#url.pathname.replace(/(\/v1)?\/?$/, "")}/api/${path}`, this.#url);
    const headers: Record<string, string> = this.#key ? { authorization: `Bearer ${this.#key}` } : {};
    const request = body ? { method: "POST", body: JSON.stringify(body) } : {};
    return fetch(url, { ...request, headers, signal, redirect: "error" })
      .then((response) => response.json())
      .catch(() => undefined);
  }
}
