// Any server that speaks OpenAI's chat completions.

import { APICallError, type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import type { Effort } from "../core/config-file.ts";
import { isPrivateAddress } from "../core/private-addresses.ts";
import { Ollama } from "./ollama.ts";
import { accessOf, type Connection, type Provider } from "./provider.ts";

const PRIVATE_NAME = /^[^.:]+$|\.(localhost|local|lan|internal|home\.arpa|ts\.net)$/;
/** Names of hosted services. A private address that answers to one is a proxy, and somebody pays. */
const HOSTED_ONLY =
  /^([\w.-]+[/.])?(claude-|gpt-\d|o\d\b|gemini-|grok-|text-embedding-(3|ada)|deepseek-(chat|reasoner|flash|v4-(pro|flash))$)/;
/** They refuse a call with no reasoning beside it, as another model's is. */
const WANTS_REASONING = /^api\.(deepseek\.com|moonshot\.(ai|cn))$/;
const REFUSES_EFFORT = /reasoning.?effort|not support (thinking|reasoning)/i;

export const COMPATIBLE: Provider = {
  keyVariables: [],
  async connect(connection, name) {
    const url = new URL(connection.baseURL ?? "");
    const ollama = isPrivate(url) || Ollama.isLikely(url, name) ? new Ollama(url, name, connection.apiKey) : undefined;
    const model = (await serverOf(connection, ollama?.notice))(name);
    const middleware = [ollama?.guard ?? [], WANTS_REASONING.test(url.hostname) ? withSomeReasoning : []].flat();
    return {
      client: wrapLanguageModel({ model, middleware }),
      ollama,
      askForEffort: tryEffort,
      isEffortUncertain: true,
      mayThinkAloud: true,
      needsOwnIds: true,
    };
  },
  connectEmbedding: async (connection, model) => (await serverOf(connection)).embeddingModel(model),
};

export function runsLocally(baseURL: string | undefined, model: string): boolean {
  const url = URL.parse(baseURL ?? "");
  return url !== null && isPrivate(url) && !HOSTED_ONLY.test(model);
}

function isPrivate({ hostname }: URL): boolean {
  const address = hostname.replace(/^\[|\]$/g, "");
  return PRIVATE_NAME.test(address) || isPrivateAddress(address);
}

async function serverOf(connection: Connection, processChunk: (chunk: unknown) => void = () => {}) {
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  return createOpenAICompatible({
    ...accessOf(connection),
    name: "compatible",
    baseURL: connection.baseURL ?? "",
    includeUsage: true,
    metadataExtractor: {
      extractMetadata: async () => undefined,
      createStreamExtractor: () => ({ processChunk, buildMetadata: () => undefined }),
    },
  });
}

/** A server that refuses the effort is asked again without it, and never with it again. */
function tryEffort(reasoning: Effort): LanguageModelMiddleware {
  let isRefused = false;
  return {
    async wrapStream({ doStream, model, params }) {
      if (isRefused) return doStream();
      try {
        return await model.doStream({ ...params, reasoning });
      } catch (error) {
        const isInvalid = APICallError.isInstance(error) && [400, 422].includes(error.statusCode ?? 0);
        if (!isInvalid || !REFUSES_EFFORT.test(`${error.message} ${error.responseBody}`)) throw error;
        isRefused = true;
        return doStream();
      }
    },
  };
}

const withSomeReasoning: LanguageModelMiddleware = {
  async transformParams({ params }) {
    const prompt = params.prompt.map((message) =>
      message.role === "assistant" && !message.content.some((part) => part.type === "reasoning" && part.text)
        ? { ...message, content: [{ type: "reasoning", text: " " } as const, ...message.content] }
        : message,
    );
    return { ...params, prompt };
  },
};
