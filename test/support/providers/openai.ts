// OpenAI's Responses API. Pages are under developers.openai.com/api/docs.
import { prefixesOf } from "./cache.ts";
import { checkRequest, errorBody, isCall, isOutput, itemsOf, toolsOf } from "./openai-rules.ts";
import {
  chatCall,
  chatTool,
  chatTurn,
  imagePart,
  namedEvent,
  newId,
  partsIn,
  piecesOf,
  Refusal,
  seal,
  textPart,
} from "./wire.ts";

const INCOMPLETE_REASONS = { length: "max_output_tokens", content_filter: "content_filter" };

export const openai = {
  basePath: "/v1",
  callPrefix: "call_",
  ping: namedEvent({ type: "keepalive", sequence_number: 0 }),
  pingMs: 5000,
  routeOf: (path) => ({ "/v1/responses": "generate", "/v1/responses/input_tokens": "count" })[path],
  errorBody,
  errorEvent: (body) => namedEvent({ type: "error", sequence_number: 0, ...body }),

  accept({ body, headers }) {
    if (!headers.authorization) throw new Refusal("key", "You didn't provide an API key.", { status: 401 });
    checkRequest(body);
    const head = {
      id: newId("resp_"),
      object: "response",
      created_at: Math.floor(Date.now() / 1000),
      model: body.model,
    };
    const blocks = [body.tools ?? [], body.instructions ?? "", ...itemsOf(body)];
    const prefixes = prefixesOf([body.model, body.prompt_cache_key, body.reasoning?.effort], blocks.map(unmarked));
    const inputTokens = prefixes.at(-1).tokens;
    let sequence = 0;
    const send = (events) => events.map((event) => namedEvent({ ...event, sequence_number: sequence++ })).join("");
    const whole = (reply) => {
      const reason = INCOMPLETE_REASONS[reply.finish];
      return {
        ...head,
        status: reason ? "incomplete" : "completed",
        incomplete_details: reason ? { reason } : null,
        output: outputOf(body, reply),
        usage: usageOf(reply.usage),
      };
    };

    return {
      chat: asChat(body),
      isStream: body.stream === true,
      bill: (cache) => ({ inputTokens, ...billOf(cache, body, blocks, prefixes) }),
      count: () => ({ object: "response.input_tokens", input_tokens: inputTokens }),
      // guides/streaming-responses
      opening() {
        const response = { ...head, status: "in_progress", output: [] };
        return send(["response.created", "response.in_progress"].map((type) => ({ type, response })));
      },
      stream(reply) {
        const response = whole(reply);
        return {
          content: send(response.output.flatMap(eventsOf)),
          ending: send([{ type: `response.${response.status}`, response }]),
        };
      },
      whole,
    };
  },
};

const unmarked = (block) =>
  JSON.parse(JSON.stringify(block, (key, value) => (key === "prompt_cache_breakpoint" ? undefined : value)));

/**
 * guides/prompt-caching. From GPT-5.6 on, a request writes at its explicit marks and at the end of its last user message
 * or run of results, and looks back over 20 such ends. Earlier models read any shared beginning, in steps of 128 tokens.
 */
function billOf(cache, body, blocks, prefixes) {
  if (Number(/^gpt-(\d+(\.\d+)?)/.exec(body.model)?.[1]) < 5.6)
    return cache.billSharedPrefix(prefixes, { minimum: 1024, step: 128, minutes: 5 });
  const isImplicit = body.prompt_cache_options?.mode !== "explicit";
  const isMarked = (block) => partsIn(block.content ?? block.output).some((part) => part.prompt_cache_breakpoint);
  const isEnd = (block, index) => block.role === "user" || (isOutput(block) && !isOutput(blocks[index + 1] ?? {}));
  const last = blocks.findLastIndex(isEnd);
  const positions = blocks.flatMap((block, index) => {
    if (isMarked(block) || (isImplicit && index === last)) return { ...prefixes[index], minutes: 30 };
    return isImplicit && isEnd(block, index) ? prefixes[index] : [];
  });
  return cache.billAtMarks(positions, { minimum: 1024, reach: 21 });
}

const usageOf = ({ inputTokens, cachedTokens, cacheWriteTokens, outputTokens }) => ({
  input_tokens: inputTokens,
  input_tokens_details: { cached_tokens: cachedTokens, cache_write_tokens: cacheWriteTokens },
  output_tokens: outputTokens,
  output_tokens_details: { reasoning_tokens: 0 },
  total_tokens: inputTokens + outputTokens,
});

function outputOf(body, { reasoning, text, calls }) {
  const id = newId("rs_");
  const thought = { type: "reasoning", id, summary: reasoning ? [{ type: "summary_text", text: reasoning }] : [] };
  if (body.include?.includes("reasoning.encrypted_content")) thought.encrypted_content = seal("openai", { id });
  const content = [{ type: "output_text", text, annotations: [] }];
  const callOf = ({ id, name, args }) => {
    const tool = toolsOf(body).find((each) => each.name === name);
    const common = { call_id: id, name, namespace: tool?.namespace, status: "completed" };
    return tool?.type === "custom"
      ? { type: "custom_tool_call", id: newId("ctc_"), input: args, ...common }
      : { type: "function_call", id: newId("fc_"), arguments: args, ...common };
  };
  return [
    ...(body.reasoning?.effort === "none" ? [] : [thought]),
    ...(text ? [{ type: "message", id: newId("msg_"), role: "assistant", status: "completed", content }] : []),
    ...calls.map(callOf),
  ];
}

function eventsOf(item, output_index) {
  const event = (name, fields) => ({ type: `response.${name}`, item_id: item.id, output_index, ...fields });
  const streamed = (name, field, text, place) => [
    ...piecesOf(text).map((delta) => event(`${name}.delta`, { ...place, delta })),
    event(`${name}.done`, { ...place, [field]: text }),
  ];
  const parts = (list, partName, textName, indexName) =>
    list.flatMap((part, index) => [
      event(`${partName}.added`, { [indexName]: index, part: { ...part, text: "" } }),
      ...streamed(textName, "text", part.text, { [indexName]: index }),
      event(`${partName}.done`, { [indexName]: index, part }),
    ]);
  const [empty, middle] = {
    reasoning: () => [
      { summary: [] },
      parts(item.summary, "reasoning_summary_part", "reasoning_summary_text", "summary_index"),
    ],
    message: () => [{ content: [] }, parts(item.content, "content_part", "output_text", "content_index")],
    function_call: () => [{ arguments: "" }, streamed("function_call_arguments", "arguments", item.arguments)],
    custom_tool_call: () => [{ input: "" }, streamed("custom_tool_call_input", "input", item.input)],
  }[item.type]();
  return [
    {
      type: "response.output_item.added",
      output_index,
      item: { ...item, ...empty, status: item.status && "in_progress" },
    },
    ...middle,
    { type: "response.output_item.done", output_index, item },
  ];
}

function asChat(body) {
  const partsOf = (content) =>
    partsIn(content).map(({ text = "", image_url: url }) => (url ? imagePart(url) : textPart(text)));
  const turns = [{ role: "system", parts: partsOf(body.instructions) }];
  for (const item of itemsOf(body)) {
    if (item.type !== "message" && !isCall(item) && !isOutput(item)) continue;
    const speaker = item.role ?? (isCall(item) ? "assistant" : "user");
    const role = speaker === "developer" ? "system" : speaker;
    if (turns.length === 1 || turns.at(-1).role !== role) turns.push({ role, parts: [], calls: [], results: [] });
    const { parts, calls, results } = turns.at(-1);
    if (isCall(item)) calls.push(chatCall(item.call_id, item.name, item.arguments ?? item.input));
    else if (isOutput(item)) results.push({ id: item.call_id, content: partsOf(item.output) });
    else parts.push(...partsOf(item.content));
  }
  return {
    messages: turns.flatMap((turn) => chatTurn(turn.role, turn)),
    tools: toolsOf(body).map(({ type, name = type, description, parameters }) =>
      chatTool(name, description, parameters),
    ),
  };
}
