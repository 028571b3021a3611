// What OpenAI's Responses API refuses. Pages are under developers.openai.com/api/docs.
import { openaiModelCapabilities } from "@ai-sdk/openai";
import { tokensIn } from "./cache.ts";
import { hasLoneSurrogate, isObject, partsIn, Refusal, unseal } from "./wire.ts";

const ID_PREFIXES = { message: "msg", function_call: "fc", reasoning: "rs" };
/** models, for the default model */
const MAX_INPUT_TOKENS = 922_000;

export const isCall = ({ type }) => type === "function_call" || type === "custom_tool_call";
export const isOutput = ({ type }) => type === "function_call_output" || type === "custom_tool_call_output";

export const itemsOf = ({ input }) =>
  (typeof input === "string" ? [{ role: "user", content: input }] : input).map((item) => ({
    type: "message",
    ...item,
  }));

/** Codex declares tools in the input too, and in namespaces. */
export const toolsOf = (body) =>
  [...(body.tools ?? []), ...itemsOf(body).flatMap((item) => item.tools ?? [])].flatMap((tool) =>
    tool.type === "namespace" ? tool.tools.map((inner) => ({ ...inner, namespace: tool.name })) : tool,
  );

/** guides/error-codes */
export function errorBody(status, message, { param = null, code = null } = {}) {
  const kind = { 401: { code: "invalid_api_key" }, 429: { type: "tokens", code: "rate_limit_exceeded" } }[status];
  return { error: { message, type: status >= 500 ? "server_error" : "invalid_request_error", param, code, ...kind } };
}

const refusal = (rule, message, { status = 400, ...details } = {}) =>
  new Refusal(rule, message, { status, body: errorBody(status, message, details) });

export function checkRequest(body) {
  if (hasLoneSurrogate(body))
    throw refusal("lone-surrogate", "Invalid body: failed to parse JSON value.", { code: "invalid_json" });
  // api-reference/responses/create
  for (const param of ["model", "input"])
    if (!body[param]?.length)
      throw refusal("required-field", `Missing required parameter: '${param}'.`, {
        param,
        code: "missing_required_parameter",
      });
  checkOptions(body);
  for (const [index, tool] of toolsOf(body).entries()) if (tool.type === "function") checkTool(tool, `tools[${index}]`);
  const items = itemsOf(body);
  for (const [index, item] of items.entries()) checkItem(item, `input[${index}]`, items[index + 1]);
  checkPairs(items);
  if (tokensIn(body) > MAX_INPUT_TOKENS)
    throw refusal(
      "window",
      "Your input exceeds the context window of this model. Please adjust your input and try again.",
      {
        param: "input",
        code: "context_length_exceeded",
      },
    );
}

/** api-reference/responses/create, and the catalogue in @ai-sdk/openai */
function checkOptions(body) {
  const entry = openaiModelCapabilities(body.model) ?? openaiModelCapabilities("gpt-6.1-sol");
  const { reasoning, sampling } = entry.endpoints.responses.capabilities;
  const effort = body.reasoning?.effort;
  if (effort && !reasoning.efforts?.includes(effort))
    throw refusal("effort", `Unsupported value: '${effort}' is not supported with the '${body.model}' model.`, {
      param: "reasoning.effort",
      code: "unsupported_value",
    });
  const tuned = ["temperature", "top_p"].find((name) => (body[name] ?? 1) !== 1);
  if (tuned && !sampling.temperature)
    throw refusal("sampling", `Unsupported parameter: '${tuned}' is not supported with this model.`, { param: tuned });
  if ((body.max_output_tokens ?? 16) < 16)
    throw refusal(
      "max-tokens",
      `Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16, but got ${body.max_output_tokens} instead.`,
      { param: "max_output_tokens", code: "integer_below_min_value" },
    );
}

/** guides/function-calling, "Strict mode" */
function checkTool({ name, parameters, strict }, path) {
  checkName(name, `${path}.name`);
  const fault =
    parameters?.type === "object" ? strict && strictFault(parameters) : "schema must be of 'type: \"object\"'";
  if (parameters && fault)
    throw refusal("tool-schema", `Invalid schema for function '${name}': ${fault}.`, {
      param: `${path}.parameters`,
      code: "invalid_function_parameters",
    });
}

function strictFault(schema) {
  if (schema.type === "object" && schema.additionalProperties !== false)
    return "'additionalProperties' is required to be supplied and to be false";
  if (Object.keys(schema.properties ?? {}).some((key) => !schema.required?.includes(key)))
    return "'required' is required to be supplied and to be an array including every key in properties";
  const inner = [...Object.values(schema.properties ?? {}), schema.items, ...(schema.anyOf ?? [])];
  return inner.filter(isObject).map(strictFault).find(Boolean);
}

function checkName(name, param) {
  if (!/^[\w-]{1,128}$/.test(name))
    throw refusal(
      "tool-name",
      `Invalid '${param}': string does not match pattern. Expected a string that matches the pattern '^[a-zA-Z0-9_-]+$'.`,
      { param, code: "invalid_value" },
    );
}

/** api-reference/responses/create, and guides/reasoning, "Encrypted reasoning items". This server stores nothing. */
function checkItem(item, path, next) {
  const prefix = ID_PREFIXES[item.type];
  if (item.id && prefix && !item.id.startsWith(prefix))
    throw refusal("item-id", `Invalid '${path}.id': '${item.id}'. Expected an ID that begins with '${prefix}'.`, {
      param: `${path}.id`,
      code: "invalid_value",
    });
  if (item.type === "item_reference" || (item.type === "reasoning" && !item.encrypted_content))
    throw refusal(
      "not-stored",
      `Item with id '${item.id}' not found. Items are not persisted when \`store\` is set to false. Try again with \`store\` set to true, or remove this item from your input.`,
      { status: 404, param: "input" },
    );
  if (item.type === "reasoning") {
    const sealed = unseal("openai", item.encrypted_content);
    if (!sealed || (item.id && item.id !== sealed.id))
      throw refusal("encrypted-reasoning", `The encrypted content for item ${item.id} could not be verified.`, {
        code: "invalid_encrypted_content",
      });
    if (!next || !(isCall(next) || next.role === "assistant" || next.type === "reasoning"))
      throw refusal(
        "lone-reasoning",
        `Item '${item.id}' of type 'reasoning' was provided without its required following item.`,
        {
          param: "input",
        },
      );
  }
  if (item.type === "function_call") checkName(item.name, `${path}.name`);
  if ((isCall(item) || isOutput(item)) && !/^.{1,64}$/s.test(item.call_id ?? ""))
    throw refusal("call-id", `Invalid '${path}.call_id': expected a string with a length from 1 to 64.`, {
      param: `${path}.call_id`,
      code: item.call_id ? "string_above_max_length" : "empty_string",
    });
  // guides/images-vision
  for (const { image_url: url } of partsIn(item.content))
    if (/^data:(?!image\/(png|jpeg|gif|webp);)/.test(url))
      throw refusal("image-type", "The image data you provided does not represent a valid image.", {
        param: "input",
        code: "invalid_value",
      });
}

/** guides/function-calling */
function checkPairs(items) {
  const open = new Set();
  for (const item of items) {
    if (isCall(item)) open.add(item.call_id);
    if (isOutput(item) && !open.delete(item.call_id))
      throw refusal(
        "result-without-call",
        `No tool call found for function call output with call_id ${item.call_id}.`,
        {
          param: "input",
        },
      );
  }
  const [missing] = open;
  if (missing)
    throw refusal("call-without-result", `No tool output found for function call ${missing}.`, { param: "input" });
}
