// Anthropic's Messages API. Pages are under platform.claude.com/docs/en.
import { BINDING_BETA, turnsOf } from "./anthropic-rules.ts";
import { readRequest } from "./claude.ts";
import {
  chatCall,
  chatTool,
  chatTurn,
  imagePart,
  namedEvent,
  newId,
  parsed,
  partsIn,
  piecesOf,
  Refusal,
  textPart,
} from "./wire.ts";

/** api/errors */
const ERROR_TYPES = {
  400: "invalid_request_error",
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};
const STOP_REASONS = { stop: "end_turn", tool_calls: "tool_use", length: "max_tokens", content_filter: "refusal" };
const PING = namedEvent({ type: "ping" });

export const anthropic = {
  basePath: "/v1",
  callPrefix: "toolu_",
  ping: PING,
  pingMs: 5000,
  routeOf: (path) => ({ "/v1/messages": "generate", "/v1/messages/count_tokens": "count" })[path],
  errorBody: (status, message) => ({
    type: "error",
    error: { type: ERROR_TYPES[status] ?? "api_error", message },
    request_id: newId("req_"),
  }),
  errorEvent: namedEvent,

  accept({ body, headers, route }) {
    // api/overview
    if (!headers["x-api-key"] && !headers.authorization)
      throw new Refusal("key", "x-api-key header is required", { status: 401 });
    if (!headers["anthropic-version"]) throw new Refusal("version", "anthropic-version: header is required");
    const betas = headers["anthropic-beta"]?.split(/,\s*/) ?? [];
    const reading = readRequest(body, { betas, isCount: route === "count" });
    const head = { id: newId("msg_"), type: "message", role: "assistant", model: body.model, stop_sequence: null };
    if (betas.includes(BINDING_BETA)) head.input_transformations = reading.dropped;
    const blocksIn = ({ reasoning, text, calls }) =>
      [
        reading.think(reasoning),
        text && textPart(text),
        ...calls.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: args })),
      ].filter(Boolean);
    const stopOf = ({ finish }) => STOP_REASONS[finish] ?? finish;

    return {
      chat: asChat(body),
      isStream: body.stream === true,
      bill: reading.bill,
      count: () => ({ input_tokens: reading.inputTokens }),
      // build-with-claude/streaming
      opening: (bill) =>
        namedEvent({
          type: "message_start",
          message: { ...head, content: [], stop_reason: null, usage: usageOf(bill) },
        }) + PING,
      stream: (reply) => ({
        content: blocksIn(reply).flatMap(eventsOf).map(namedEvent).join(""),
        ending: [
          {
            type: "message_delta",
            delta: { stop_reason: stopOf(reply), stop_sequence: null },
            usage: usageOf(reply.usage),
          },
          { type: "message_stop" },
        ]
          .map(namedEvent)
          .join(""),
      }),
      whole: (reply) => ({
        ...head,
        content: blocksIn(reply).map((block) => (block.input ? { ...block, input: parsed(block.input) ?? {} } : block)),
        stop_reason: stopOf(reply),
        usage: usageOf(reply.usage),
      }),
    };
  },
};

/** build-with-claude/prompt-caching: `input_tokens` is only what follows the last mark. */
function usageOf({ inputTokens, cachedTokens, cacheWriteTokens, outputTokens = 1 }) {
  return {
    input_tokens: inputTokens - cachedTokens - cacheWriteTokens,
    cache_read_input_tokens: cachedTokens,
    cache_creation_input_tokens: cacheWriteTokens,
    output_tokens: outputTokens,
  };
}

function eventsOf(block, index) {
  const [empty, type, field, text] = {
    thinking: [{ thinking: "", signature: "" }, "thinking_delta", "thinking", block.thinking],
    text: [{ text: "" }, "text_delta", "text", block.text],
    tool_use: [{ input: {} }, "input_json_delta", "partial_json", block.input],
  }[block.type];
  const deltas = piecesOf(text).map((piece) => ({ type, [field]: piece }));
  if (block.signature) deltas.push({ type: "signature_delta", signature: block.signature });
  return [
    { type: "content_block_start", index, content_block: { ...block, ...empty } },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}

function asChat({ system, messages, tools }) {
  const partsOf = (content) =>
    partsIn(content).flatMap(({ type, text, source }) => {
      if (type === "image") return imagePart(source.url ?? `data:${source.media_type};base64,${source.data}`);
      return type === "text" ? textPart(text) : [];
    });
  const turnOf = ({ role, blocks }) =>
    chatTurn(role, {
      parts: partsOf(blocks),
      calls: blocks
        .filter(({ type }) => type === "tool_use")
        .map(({ id, name, input }) => chatCall(id, name, JSON.stringify(input))),
      results: blocks
        .filter(({ type }) => type === "tool_result")
        .map((block) => ({ id: block.tool_use_id, content: partsOf(block.content) })),
    });
  return {
    messages: [{ role: "system", blocks: partsIn(system) }, ...turnsOf(messages)].flatMap(turnOf),
    tools: tools?.map(({ name, description, input_schema }) => chatTool(name, description, input_schema)),
  };
}
