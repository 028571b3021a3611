// What Anthropic's Messages API refuses. Pages are under platform.claude.com/docs/en.
import { anthropicModelCapabilities } from "@ai-sdk/anthropic";
import { tokensIn } from "./cache.ts";
import { firstRepeated, hasLoneSurrogate, isObject, partsIn, Refusal } from "./wire.ts";

export const BINDING_BETA = "thinking-binding-controls-2026-08-01";
const IMAGE_STARTS = { "image/png": "iVBOR", "image/jpeg": "/9j/", "image/gif": "R0lG", "image/webp": "UklG" };
const MAX_IMAGE_BYTES = 5 * 1024 * 1024;

export const isThinking = ({ type }) => type === "thinking" || type === "redacted_thinking";

/** From the catalogue in @ai-sdk/anthropic. A model that it lacks behaves as Drover's default does. */
export function capabilitiesOf(model) {
  const entry =
    anthropicModelCapabilities(model.replace(/-\d{8}$/, "")) ?? anthropicModelCapabilities("claude-sonnet-5-5");
  return entry.endpoints.messages.capabilities;
}

/** Every block of the messages, with its role and the path by which errors name it. */
export const blocksOf = (messages) =>
  messages.flatMap(({ role, content }, i) =>
    partsIn(content).map((block, j) => ({ role, block, path: `messages.${i}.content.${j}` })),
  );

/** api/messages: consecutive messages of one role are combined into one turn. */
export function turnsOf(messages) {
  const turns = [];
  for (const [index, { role, content }] of messages.entries()) {
    if (turns.at(-1)?.role !== role) turns.push({ role, index, blocks: [] });
    turns.at(-1).blocks.push(...partsIn(content));
  }
  return turns;
}

export function checkRequest(body, { betas, isCount }) {
  // api/errors
  if (hasLoneSurrogate(body))
    throw new Refusal("lone-surrogate", "The request body is not valid JSON: no low surrogate in string");
  // api/messages
  for (const field of ["model", "messages", ...(isCount ? [] : ["max_tokens"])])
    if (body[field] === undefined) throw new Refusal("required-field", `${field}: Field required`);
  if (body.messages.length === 0) throw new Refusal("no-messages", "messages: at least one message is required");
  checkSizes(body, isCount);
  checkOptions(body, betas);
  checkTools(body.tools ?? []);
  for (const [index, { role, content }] of body.messages.entries())
    if (content.length === 0 && role !== "system")
      throw new Refusal(
        "empty-message",
        `messages.${index}: all messages must have non-empty content except for the optional final assistant message`,
      );
  for (const block of partsIn(body.system || [])) checkBlock(block, "system");
  for (const { block, path } of blocksOf(body.messages)) checkBlock(block, path);
  checkPairs(body.messages);
  checkMarks(body);
}

/** about-claude/models/overview, and build-with-claude/context-windows */
function checkSizes(body, isCount) {
  const [window, output] = /-4-5/.test(body.model) ? [200_000, 64_000] : [1_000_000, 128_000];
  if (body.max_tokens > output)
    throw new Refusal(
      "max-tokens",
      `max_tokens: ${body.max_tokens} > ${output}, which is the maximum allowed number of output tokens for ${body.model}`,
    );
  if (!isCount && tokensIn(body) > window)
    throw new Refusal("window", `prompt is too long: ${tokensIn(body)} tokens > ${window} maximum`);
}

/** build-with-claude/thinking/reference/configuration, and the catalogue */
function checkOptions(body, betas) {
  const { reasoning, sampling, tools } = capabilitiesOf(body.model);
  const { type, budget_tokens: budget, block_binding: binding } = body.thinking ?? {};
  const modes = {
    adaptive: reasoning.adaptive,
    enabled: reasoning.budget,
    disabled: reasoning.canDisable,
    between_tools: reasoning.betweenTools,
  };
  if (type && !modes[type])
    throw new Refusal("thinking-mode", `"thinking.type.${type}" is not supported for this model.`);
  if (type === "enabled" && !(budget >= 1024))
    throw new Refusal(
      "thinking-budget",
      "thinking.enabled.budget_tokens: Input should be greater than or equal to 1024",
    );
  // build-with-claude/preserved-thinking
  if (binding && (!betas.includes(BINDING_BETA) || ["disabled", "between_tools"].includes(type)))
    throw new Refusal("binding-beta", `thinking.${type ?? "adaptive"}.block_binding: Extra inputs are not permitted`);
  // build-with-claude/effort
  const effort = body.output_config?.effort;
  if (effort && !reasoning.efforts.includes(effort))
    throw new Refusal("effort", `This model does not support effort level '${effort}'.`);
  const tuned = (body.temperature ?? 1) !== 1 ? "temperature" : ["top_p", "top_k"].find((name) => name in body);
  if (tuned && !sampling.temperature) throw new Refusal("sampling", `\`${tuned}\` is deprecated for this model.`);
  if (["any", "tool"].includes(body.tool_choice?.type) && !tools.forcedChoice)
    throw new Refusal("forced-tool", 'tool_choice: type "tool" and "any" are not supported for this model.');
  // api/errors, "Prefill not supported"
  if (body.messages.at(-1).role === "assistant" && reasoning.adaptive)
    throw new Refusal(
      "prefill",
      "This model does not support assistant message prefill. The conversation must end with a user message.",
    );
}

/** agents-and-tools/tool-use/define-tools */
function checkTools(tools) {
  if (firstRepeated(tools.map(({ name }) => name))) throw new Refusal("tool-name", "tools: Tool names must be unique.");
  for (const [index, { type = "custom", name, input_schema: schema }] of tools.entries()) {
    if (type !== "custom") continue;
    const path = `tools.${index}.custom`;
    if (!/^[\w-]{1,128}$/.test(name))
      throw new Refusal("tool-name", `${path}.name: String should match pattern '^[a-zA-Z0-9_-]{1,128}$'`);
    if (schema?.oneOf || schema?.allOf || schema?.anyOf)
      throw new Refusal(
        "tool-schema",
        `${path}.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level`,
      );
    if (schema?.type !== "object")
      throw new Refusal("tool-schema", `${path}.input_schema.type: Input should be 'object'`);
  }
}

/** api/messages, the schemas of content blocks */
function checkBlock(block, path) {
  const checkId = (field) => {
    if (!/^[\w-]+$/.test(block[field] ?? ""))
      throw new Refusal("call-id", `${path}.${block.type}.${field}: String should match pattern '^[a-zA-Z0-9_-]+$'`);
  };
  if (block.type === "text" && !block.text.trim()) {
    const demand = block.text ? "contain non-whitespace text" : "be non-empty";
    throw new Refusal("empty-text", `${path.split(".")[0]}: text content blocks must ${demand}`);
  }
  if (block.type === "image" && block.source.type === "base64") checkImage(block.source, `${path}.image.source.base64`);
  if (block.type === "tool_use") {
    checkId("id");
    if (!isObject(block.input))
      throw new Refusal("call-input", `${path}.tool_use.input: Input should be a valid dictionary`);
  }
  if (block.type === "tool_result") {
    checkId("tool_use_id");
    if (block.is_error && !block.content?.length)
      throw new Refusal("empty-error", `${path}.tool_result: content cannot be empty if \`is_error\` is true`);
    if (Array.isArray(block.content))
      for (const inner of block.content) checkBlock(inner, `${path}.tool_result.content`);
  }
  if (isThinking(block) && block.cache_control)
    throw new Refusal("mark-on-thinking", `${path}.${block.type}.cache_control: Extra inputs are not permitted`);
}

/** build-with-claude/vision */
function checkImage({ media_type: type, data }, path) {
  if (!IMAGE_STARTS[type])
    throw new Refusal(
      "image-type",
      `${path}.media_type: Input should be 'image/jpeg', 'image/png', 'image/gif' or 'image/webp'`,
    );
  if (!data.startsWith(IMAGE_STARTS[type]))
    throw new Refusal("image-type", `${path}.data: Image does not match the provided media type ${type}`);
  if (data.length > MAX_IMAGE_BYTES)
    throw new Refusal(
      "image-size",
      `${path}: image exceeds 5 MB maximum: ${data.length} bytes > ${MAX_IMAGE_BYTES} bytes`,
    );
}

/** agents-and-tools/tool-use/handle-tool-calls: the next turn begins with a result for each call. */
function checkPairs(messages) {
  const calls = blocksOf(messages).filter(({ block }) => block.type === "tool_use");
  const repeated = firstRepeated(calls.map(({ block }) => block.id));
  if (repeated) {
    const { path } = calls.findLast(({ block }) => block.id === repeated);
    throw new Refusal("repeated-call-id", `${path}: \`tool_use\` ids must be unique`);
  }
  let open = [];
  for (const { index, blocks } of [...turnsOf(messages), { index: messages.length, blocks: [] }]) {
    const results = blocks.filter(({ type }) => type === "tool_result").map((block) => block.tool_use_id);
    const stray = results.find((id) => !open.includes(id)) ?? firstRepeated(results);
    if (stray)
      throw new Refusal(
        "result-without-call",
        `messages.${index}.content.0: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${stray}. Each \`tool_result\` block must have a corresponding \`tool_use\` block in the previous message.`,
      );
    const missing = open.filter((id) => !blocks.slice(0, results.length).some((block) => block.tool_use_id === id));
    if (missing.length > 0)
      throw new Refusal(
        "call-without-result",
        `messages.${index - 1}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${missing.join(", ")}. Each \`tool_use\` block must have a corresponding \`tool_result\` block in the next message.`,
      );
    open = blocks.filter(({ type }) => type === "tool_use").map(({ id }) => id);
  }
}

/** build-with-claude/prompt-caching. The request's own mark takes one of the four. */
function checkMarks(body) {
  const blocks = [...(body.tools ?? []), ...partsIn(body.system), ...blocksOf(body.messages).map(({ block }) => block)];
  const marks = [...blocks, body].filter((each) => each.cache_control).length;
  if (marks > 4)
    throw new Refusal("cache-marks", `A maximum of 4 blocks with cache_control may be provided. Found ${marks}.`);
}
