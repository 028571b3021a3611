// DeepSeek's chat completions. Pages are under api-docs.deepseek.com.
import { deepSeekModelCapabilities } from "@ai-sdk/deepseek";
import { prefixesOf, tokensIn } from "./cache.ts";
import { chatExchange, chatUsage, checkPairs, compatible } from "./chat.ts";
import { firstRepeated, hasLoneSurrogate, partsIn, Refusal } from "./wire.ts";

/** quick_start/pricing */
const WINDOW_TOKENS = 1_048_576;
const MAX_OUTPUT_TOKENS = 393_216;
/** guides/kv_cache: "a few hours to a few days" */
const CACHE_MINUTES = 120;

export const deepseek = {
  basePath: "",
  callPrefix: "call_00_",
  // quick_start/rate_limit
  ping: ": keep-alive\n\n",
  pingMs: 5000,
  routeOf: compatible.routeOf,
  errorEvent: compatible.errorEvent,
  errorBody: (status, message) => ({
    error: {
      message,
      type: { 400: "invalid_request_error", 401: "authentication_error" }[status] ?? "unknown_error",
      param: null,
      code: "invalid_request_error",
    },
  }),

  accept({ body, headers }) {
    if (!headers.authorization) throw new Refusal("key", "Authentication Fails (governor)", { status: 401 });
    const isThinking = body.thinking?.type !== "disabled";
    checkRequest(body);
    checkPairs(body.messages);
    if (isThinking) checkThinking(body);
    return {
      ...chatExchange(body, {
        reasoningOf: ({ reasoning = "I consider the next step." }) => isThinking && { reasoning_content: reasoning },
        usageOf: (usage) => ({
          ...chatUsage(usage),
          prompt_cache_hit_tokens: usage.cachedTokens,
          prompt_cache_miss_tokens: usage.inputTokens - usage.cachedTokens,
        }),
      }),
      bill: (cache) => billOf(cache, prefixesOf(body.model, [body.tools ?? [], ...body.messages])),
    };
  },
};

/** api/create-chat-completion, and the catalogue in @ai-sdk/deepseek */
function checkRequest(body) {
  const { model, messages, tools = [], max_tokens: output = 0 } = body;
  if (hasLoneSurrogate(body))
    throw new Refusal("lone-surrogate", "Failed to parse the request body as JSON: unexpected end of hex escape");
  if (!messages?.length) throw new Refusal("no-messages", "Empty input messages");
  if (output > MAX_OUTPUT_TOKENS)
    throw new Refusal(
      "max-tokens",
      `Invalid max_tokens value, the valid range of max_tokens is [1, ${MAX_OUTPUT_TOKENS}]`,
    );
  if (tokensIn(body) + output > WINDOW_TOKENS)
    throw new Refusal(
      "window",
      `This model's maximum context length is ${WINDOW_TOKENS} tokens. However, you requested ${tokensIn(body) + output} tokens.`,
    );
  const names = tools.map((tool) => tool.function.name);
  if (firstRepeated(names)) throw new Refusal("tool-name", "Tool names must be unique.");
  const misnamed = names.findIndex((name) => !/^[\w-]{1,128}$/.test(name));
  if (misnamed >= 0)
    throw new Refusal("tool-name", `Invalid 'tools[${misnamed}].function.name': string does not match pattern.`);
  const takesImages = deepSeekModelCapabilities(model)?.endpoints.chat.capabilities.inputs.image;
  for (const { role, content, tool_calls: calls } of messages) {
    if (!takesImages && partsIn(content).some((part) => part.image_url))
      throw new Refusal("image", "This model does not support image");
    if (role === "assistant" && typeof content !== "string" && !calls?.length)
      throw new Refusal("empty-message", "Invalid assistant message: content or tool_calls must be set");
  }
}

/** guides/thinking_mode: in a request with tools, every earlier answer comes back with its reasoning, if only an empty one. */
function checkThinking({ messages, tools, tool_choice: choice }) {
  if (tools?.length && messages.some((each) => each.role === "assistant" && typeof each.reasoning_content !== "string"))
    throw new Refusal(
      "missing-reasoning",
      "The `reasoning_content` in the thinking mode must be passed back to the API.",
    );
  if (choice === "required" || choice?.function)
    throw new Refusal("forced-tool", "Thinking mode does not support this tool_choice");
}

/**
 * guides/kv_cache: only a whole unit is read. One ends where a request ended, or where two requests parted.
 * The real cache also ends one after each answer, and at intervals that it does not name, so it reads a little more.
 */
function billOf(cache, prefixes) {
  const cachedTokens = cache.read(prefixes);
  const seen = prefixes.map((prefix) => ({ ...prefix, hash: `seen ${prefix.hash}` }));
  const shared = cache.read(seen);
  cache.write([...seen, prefixes.at(-1), ...prefixes.filter(({ tokens }) => tokens === shared)], CACHE_MINUTES);
  return { inputTokens: prefixes.at(-1).tokens, cachedTokens };
}
