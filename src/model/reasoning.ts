// Reasoning goes back only to the model that wrote it, so an answer is stored with that model's id.
// Claude also binds its reasoning to all that came before it, and refuses a request in which that has changed. So its
// answer is stored with a digest of the request that it answered, and its reasoning goes back only after that very
// request. This holds whatever changed the earlier text: a smaller window, forgetting, or a new prompt or tool.

import { createHash, type Hash } from "node:crypto";
import type { AssistantModelMessage, ModelMessage } from "ai";
import { portable } from "./portable.ts";
import type { Habits } from "./provider.ts";
import type { ModelRequest } from "./request.ts";
import { withoutThoughts } from "./thinking-aloud.ts";

interface Binding {
  model?: string;
  digest?: string;
  /** It was given with no earlier reasoning before it, so none of that may come back. */
  isFreshStart?: boolean;
}

export interface Replay {
  /** As the model will accept it. */
  request: ModelRequest;
  /** Gives the answer as it is to be stored. */
  bind(answer: AssistantModelMessage): AssistantModelMessage;
}

export function replayFor(
  model: Habits & { id: string },
  request: ModelRequest,
  { isFreshStart = false } = {},
): Replay {
  const { instructions, tools } = request;
  const wrote = (message: ModelMessage): boolean => bindingOf(message).model === model.id;
  const start = isFreshStart
    ? Infinity
    : request.messages.findLastIndex((message) => wrote(message) && bindingOf(message).isFreshStart);
  const prefix = model.bindsReasoning
    ? createHash("sha256").update(JSON.stringify([model.id, instructions, tools]))
    : undefined;
  const messages = request.messages.map((message, index) => {
    const isStale =
      message.role === "assistant" &&
      (index < start || !wrote(message) || (prefix && bindingOf(message).digest !== digestOf(prefix, message)));
    const sent = isStale ? withoutReasoning(message) : message;
    prefix?.update(JSON.stringify([sent.role, sent.content]));
    return sent;
  });
  return {
    request: { instructions, tools, messages: portable(messages, { wrote, needsOwnIds: model.needsOwnIds }) },
    bind(answer) {
      const drover = {
        model: model.id,
        ...(prefix && { digest: digestOf(prefix, answer) }),
        ...(isFreshStart && { isFreshStart }),
      };
      const spoken = model.mayThinkAloud ? withoutThoughts(answer) : answer;
      return { ...spoken, providerOptions: { ...answer.providerOptions, drover } };
    },
  };
}

/** Also without the signatures, item ids and copies of the reasoning that providers put on the other parts. */
export function withoutReasoning({ role, content, providerOptions }: AssistantModelMessage): AssistantModelMessage {
  const kept = { role, ...(providerOptions?.drover && { providerOptions: { drover: providerOptions.drover } }) };
  if (typeof content === "string") return { ...kept, content };
  return {
    ...kept,
    content: content.flatMap((part) => (part.type === "reasoning" ? [] : { ...part, providerOptions: undefined })),
  };
}

export function reasoningIn({ content }: AssistantModelMessage): string[] {
  return typeof content === "string" ? [] : content.flatMap((part) => (part.type === "reasoning" ? part.text : []));
}

/** It covers the reasoning's own words, since the store takes secrets out of those, which breaks their signature. */
function digestOf(prefix: Hash, answer: AssistantModelMessage): string {
  return prefix
    .copy()
    .update(JSON.stringify(reasoningIn(answer)))
    .digest("base64url")
    .slice(0, 16);
}

function bindingOf({ providerOptions }: ModelMessage): Binding {
  return providerOptions?.drover ?? {};
}
