// OpenRouter's chat completions. Pages are under openrouter.ai/docs.
// A request for Claude is translated and held to Anthropic's rules. No page says that OpenRouter mends one, so this does not.

import { anthropic } from "./anthropic.ts";
import { capabilitiesOf } from "./anthropic-rules.ts";
import { prefixesOf } from "./cache.ts";
import { chatExchange, chatUsage, checkPairs, compatible } from "./chat.ts";
import { readRequest } from "./claude.ts";
import { dataEvent, newId, parsed, partsIn, Refusal, seal, unseal } from "./wire.ts";

/** In dollars per million tokens. Tests need a cost to be reported, not a true one. */
const PRICES = { fresh: 2, cached: 0.2, written: 2.5, output: 10 };
const CLAUDE_FORMAT = "anthropic-claude-v1";

export const openrouter = {
  basePath: "/api/v1",
  callPrefix: "toolu_",
  // api/reference/streaming
  ping: ": OPENROUTER PROCESSING\n\n",
  pingMs: 5000,
  routeOf: compatible.routeOf,
  // api/reference/errors-and-debugging
  errorBody: (code, message) => ({ error: { code, message } }),
  errorEvent: (body) => dataEvent({ ...body, choices: [{ index: 0, delta: { content: "" }, finish_reason: "error" }] }),

  accept({ body, headers }) {
    if (!headers.authorization) throw new Refusal("key", "No auth credentials found", { status: 401 });
    if (!body.model?.includes("/")) throw new Refusal("model", `${body.model} is not a valid model ID`);
    if (!body.messages?.length) throw new Refusal("no-messages", 'Input required: specify "prompt" or "messages"');
    const { bill, reasoningOf } = body.model.startsWith("anthropic/") ? claudeBehind(body, headers) : otherBehind(body);
    return { ...chatExchange(body, { reasoningOf, usageOf }), bill, opening: () => openrouter.ping };
  },
};

/** guides/guides/usage-accounting */
function usageOf(usage) {
  const { inputTokens, cachedTokens: cached, cacheWriteTokens: written, outputTokens: output } = usage;
  const tokens = { fresh: inputTokens - cached - written, cached, written, output };
  const cost = Object.entries(tokens).reduce((sum, [kind, amount]) => sum + (PRICES[kind] * amount) / 1e6, 0);
  return { ...chatUsage(usage), cost };
}

/** api/reference/errors-and-debugging, "Provider errors": the provider's own words are only in the metadata. */
function passingOn(provider, errorBody, check) {
  try {
    return check();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const metadata = { raw: JSON.stringify(errorBody(error.status, error.message)), provider_name: provider };
    throw Object.assign(error, {
      body: { error: { code: error.status, message: "Provider returned error", metadata } },
    });
  }
}

/** guides/best-practices/reasoning-tokens, "Preserving reasoning": `reasoning_details` must come back unchanged. */
function claudeBehind(body, headers) {
  const betas = headers["x-anthropic-beta"]?.split(/,\s*/);
  const reading = passingOn("Anthropic", anthropic.errorBody, () => readRequest(asMessages(body), { betas }));
  return {
    bill: reading.bill,
    reasoningOf({ reasoning = "I consider the next step." }) {
      const block = reading.think(reasoning);
      const detail = {
        type: "reasoning.text",
        text: reasoning,
        signature: block?.signature,
        format: CLAUDE_FORMAT,
        index: 0,
      };
      return block && { reasoning, reasoning_details: [detail] };
    },
  };
}

/** guides/best-practices/prompt-caching: the other large providers cache with no marks. */
function otherBehind({ model, messages, tools = [] }) {
  passingOn(model.split("/")[0], compatible.errorBody, () => {
    checkPairs(messages);
    for (const { type, data } of messages.flatMap((message) => message.reasoning_details ?? []))
      if (type === "reasoning.encrypted" && !unseal("openrouter", data))
        throw new Refusal("encrypted-reasoning", "The encrypted content could not be verified.");
  });
  const blocks = messages.flatMap(({ content, ...message }) => [message, ...partsIn(content)]);
  const prefixes = prefixesOf(model, [tools, ...blocks.map(({ cache_control: _, ...block }) => block)]);
  return {
    bill: (cache) => ({
      inputTokens: prefixes.at(-1).tokens,
      ...cache.billSharedPrefix(prefixes, { minimum: 1024, step: 128, minutes: 5 }),
    }),
    reasoningOf: ({ reasoning }) => ({
      reasoning,
      reasoning_details: [
        { type: "reasoning.encrypted", data: seal("openrouter", { id: newId("") }), format: "unknown", index: 0 },
      ],
    }),
  };
}

function asMessages({ model: slug, messages, tools, reasoning, cache_control, max_tokens = 64_000 }) {
  const model = slug.replace("anthropic/", "").replace(/:.*/, "").replaceAll(".", "-");
  const turns = messages.map((message) => ({
    role: message.role === "tool" ? "user" : message.role,
    content: blocksIn(message),
  }));
  const effort = reasoning?.effort;
  const { efforts, adaptive } = capabilitiesOf(model).reasoning;
  return {
    model,
    max_tokens,
    cache_control,
    system: turns.filter(({ role }) => role === "system").flatMap(({ content }) => content),
    messages: turns.filter(({ role }) => role !== "system"),
    tools: tools?.map(({ function: { name, description, parameters }, cache_control }) => ({
      name,
      description,
      input_schema: parameters,
      cache_control,
    })),
    // guides/best-practices/reasoning-tokens: an effort is mapped to what the model has.
    ...(effort &&
      effort !== "none" && { thinking: adaptive ? { type: "adaptive" } : { type: "enabled", budget_tokens: 1024 } }),
    ...(efforts.includes(effort) && { output_config: { effort } }),
  };
}

/** A message's own mark goes on its last block. */
function blocksIn({ role, content, tool_call_id, tool_calls = [], reasoning_details = [], cache_control }) {
  const parts = partsIn(content || []).map(({ image_url: image, ...part }) => {
    if (!image) return part;
    const [, media_type, data] = /^data:(.*?);base64,(.*)/s.exec(image.url) ?? [];
    return {
      ...part,
      type: "image",
      source: data ? { type: "base64", media_type, data } : { type: "url", url: image.url },
    };
  });
  const blocks =
    role === "tool"
      ? [{ type: "tool_result", tool_use_id: tool_call_id, content: parts }]
      : [
          ...reasoning_details
            .filter(({ format = CLAUDE_FORMAT }) => format === CLAUDE_FORMAT)
            .map(({ text = "", signature }) => ({ type: "thinking", thinking: text, signature })),
          ...parts,
          ...tool_calls.map(({ id, function: call }) => ({
            type: "tool_use",
            id,
            name: call.name,
            input: parsed(call.arguments),
          })),
        ];
  const mark = cache_control ?? (role === "tool" ? parts.find((part) => part.cache_control)?.cache_control : undefined);
  return mark && blocks.length > 0 ? blocks.with(-1, { ...blocks.at(-1), cache_control: mark }) : blocks;
}
