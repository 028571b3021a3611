// Claude binds its reasoning to all that came before it, and refuses a request in which that has changed. So an answer
// is stored with a digest of the request that it answered, and its reasoning goes back only after that very request.
// This holds whatever changed the earlier text: a smaller window, forgetting, a new prompt or tool, or another model.

import { createHash, type Hash } from "node:crypto";
import type { AssistantModelMessage, ModelMessage } from "ai";
import type { ModelRequest } from "./request.ts";

interface Binding {
  digest?: string;
  /** It was given with no earlier reasoning before it, so none of that may come back. */
  isFreshStart?: boolean;
}

export interface Replay {
  /** With only the reasoning that the model will accept. */
  request: ModelRequest;
  /** Gives the answer as it is to be stored. */
  bind(answer: AssistantModelMessage): AssistantModelMessage;
}

export function replayFor(
  model: { id: string; bindsReasoning?: boolean },
  request: ModelRequest,
  { isFreshStart = false } = {},
): Replay {
  if (!model.bindsReasoning && !isFreshStart) return { request, bind: (answer) => answer };
  const { instructions, tools } = request;
  const start = isFreshStart ? Infinity : request.messages.findLastIndex((message) => bindingOf(message).isFreshStart);
  const prefix = createHash("sha256").update(JSON.stringify([model.id, instructions, tools]));
  const messages = request.messages.map((message, index) => {
    const isStale =
      message.role === "assistant" && (index < start || bindingOf(message).digest !== digestOf(prefix, message));
    const sent = isStale ? withoutReasoning(message) : message;
    prefix.update(JSON.stringify([sent.role, sent.content]));
    return sent;
  });
  return {
    request: { instructions, tools, messages },
    bind: (answer) => ({
      ...answer,
      providerOptions: { ...answer.providerOptions, drover: { digest: digestOf(prefix, answer), isFreshStart } },
    }),
  };
}

/** Also without the signatures and item ids that providers put on the other parts. */
export function withoutReasoning({ role, content }: AssistantModelMessage): AssistantModelMessage {
  if (typeof content === "string") return { role, content };
  return {
    role,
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
