// What a model is asked. All pure.

import type { ModelMessage, ToolSet } from "ai";
import { estimateTokens } from "./prices.ts";

export interface ModelRequest {
  instructions: string;
  tools: ToolSet;
  messages: ModelMessage[];
}

export const TOKENS_PER_PICTURE = 1600;
const CANNOT_SEE = "[You cannot see the attached image. If it matters, say so and ask what it shows.]";
const CACHE_MARK = { anthropic: { cacheControl: { type: "ephemeral" } } };

export const PROBE: ModelRequest = {
  instructions: "This tests a connection.",
  tools: {},
  messages: [{ role: "user", content: "Say OK." }],
};

export function countPictures({ messages }: ModelRequest): number {
  return messages.flatMap(({ role, content }) =>
    role === "user" && Array.isArray(content) ? content.filter(({ type }) => type === "file") : [],
  ).length;
}

/** A note stands in each picture's own place, so these requests only grow too. */
export function withoutPictures(request: ModelRequest): ModelRequest {
  const messages = request.messages.map((message) =>
    message.role === "user" && Array.isArray(message.content)
      ? {
          ...message,
          content: message.content.map((part) => (part.type === "text" ? part.text : CANNOT_SEE)).join("\n\n"),
        }
      : message,
  );
  return { ...request, messages };
}

export function sizeOf(request: ModelRequest): number {
  return estimateTokens(withoutPictures(request)) + TOKENS_PER_PICTURE * countPictures(request);
}

/**
 * Marks the prompt, the end of this request and the end of the one before it. Anthropic looks only 20 blocks back from
 * a mark, and one answer with its results can be longer than that.
 */
export function withCacheMarks({ instructions, tools, messages }: ModelRequest) {
  const ends = [messages.length - 1, messages.findLastIndex(({ role }) => role === "assistant") - 1];
  return {
    instructions: { role: "system", content: instructions, providerOptions: CACHE_MARK } as const,
    tools,
    messages: messages.map((message, index) => (ends.includes(index) ? marked(message) : message)),
  };
}

/** OpenRouter's client copies a message's mark to each of its results, and Claude takes only four marks. */
function marked(message: ModelMessage): ModelMessage {
  if (message.role !== "tool") return { ...message, providerOptions: { ...message.providerOptions, ...CACHE_MARK } };
  const last = message.content.at(-1);
  const content = message.content.map((part) => (part === last ? { ...part, providerOptions: CACHE_MARK } : part));
  return { ...message, content };
}
