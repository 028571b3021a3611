// Chat completions, as any OpenAI-compatible server speaks them. DeepSeek and OpenRouter build on this.
import { chatCall, dataEvent, newId, piecesOf, Refusal, textIn } from "./wire.ts";

/** platform.openai.com/docs/guides/function-calling: each call is answered at once, by its id. */
export function checkPairs(messages) {
  let open = [];
  for (const message of [...messages, { role: "user" }]) {
    if (message.role === "tool" && message.tool_call_id !== open.shift())
      throw new Refusal(
        "result-without-call",
        "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'",
      );
    if (message.role !== "tool" && open.length > 0)
      throw new Refusal(
        "call-without-result",
        "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. (insufficient tool messages following tool_calls message)",
      );
    if (message.role === "assistant") open = (message.tool_calls ?? []).map(({ id }) => id);
  }
}

export const chatUsage = ({ inputTokens, cachedTokens, cacheWriteTokens, outputTokens }) => ({
  prompt_tokens: inputTokens,
  completion_tokens: outputTokens,
  total_tokens: inputTokens + outputTokens,
  prompt_tokens_details: { cached_tokens: cachedTokens, cache_write_tokens: cacheWriteTokens },
});

/** `reasoningOf(reply)` gives the fields that carry reasoning, and `usageOf(usage)` the provider's form of usage. */
export function chatExchange(body, { reasoningOf, usageOf = chatUsage }) {
  const head = { id: newId("chatcmpl-"), created: Math.floor(Date.now() / 1000), model: body.model };
  const chunk = (delta, finish_reason = null, usage = undefined) =>
    dataEvent({ ...head, object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }], usage });
  return {
    chat: body,
    isStream: body.stream === true,
    stream(reply) {
      const deltas = [
        { role: "assistant", content: "", ...reasoningOf(reply) },
        ...piecesOf(reply.text).map((content) => ({ content })),
        ...reply.calls.flatMap(({ id, name, args }, index) => [
          { tool_calls: [{ index, ...chatCall(id, name, "") }] },
          ...piecesOf(args).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
        ]),
      ];
      return {
        content: deltas.map((delta) => chunk(delta)).join(""),
        ending: `${chunk({}, reply.finish, usageOf(reply.usage))}data: [DONE]\n\n`,
      };
    },
    whole(reply) {
      const calls = reply.calls.map(({ id, name, args }) => chatCall(id, name, args));
      const message = { role: "assistant", content: reply.text, ...reasoningOf(reply) };
      if (calls.length > 0) message.tool_calls = calls;
      const choices = [{ index: 0, message, finish_reason: reply.finish }];
      return { ...head, object: "chat.completion", choices, usage: usageOf(reply.usage) };
    },
  };
}

export const compatible = {
  basePath: "/v1",
  callPrefix: "call_",
  outputTokens: 20,
  routeOf: (path) => path.endsWith("/chat/completions") && "generate",
  errorBody: (_, message) => ({ error: { message } }),
  errorEvent: dataEvent,
  accept({ body }) {
    checkPairs(body.messages);
    const text = body.messages.map(({ content }) => textIn(content)).join("\n");
    return {
      ...chatExchange(body, { reasoningOf: ({ reasoning }) => ({ reasoning_content: reasoning }) }),
      bill: () => ({ inputTokens: Math.ceil(text.length / 4) }),
    };
  },
};
