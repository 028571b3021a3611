// What the Gemini API refuses. Pages are under ai.google.dev.
import { googleModelCapabilities } from "@ai-sdk/google";
import { tokensIn } from "./cache.ts";
import { firstRepeated, isObject, Refusal, unseal } from "./wire.ts";

/** gemini-api/docs/thought-signatures, FAQ: for calls that another model made. */
const STAND_IN_SIGNATURES = ["skip_thought_signature_validator", "context_engineering_is_the_way_to_go"];
/** api/caching#Schema: `parameters` is a subset of OpenAPI. Only `parametersJsonSchema` takes any JSON Schema. */
const SCHEMA_FIELDS =
  /^(type|format|title|description|nullable|enum|(min|max)(Items|Properties|Length|imum)|properties|required|pattern|example|anyOf|propertyOrdering|default|items)$/;
/** gemini-api/docs/models */
const MAX_INPUT_TOKENS = 1_048_576;
const MAX_OUTPUT_TOKENS = 65_536;

export const declarationsOf = (body) => (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []);
const allOf = (field, content) => content?.parts.filter((part) => part[field]) ?? [];

export function checkRequest(body, model) {
  // api/generate-content
  if (!body.contents?.length)
    throw new Refusal("no-messages", "* GenerateContentRequest.contents: contents is not specified");
  checkOptions(body.generationConfig ?? {}, model);
  checkTools(declarationsOf(body));
  for (const [index, content] of body.contents.entries())
    checkContent(content, `* GenerateContentRequest.contents[${index}]`);
  checkPairs(body.contents);
  if (body.contents.at(-1).role === "model")
    throw new Refusal("prefill", "Requests ending with a model turn are not supported.");
  if (!/^gemini-[12]/.test(model)) checkSignatures(body.contents);
  if (tokensIn(body) > MAX_INPUT_TOKENS)
    throw new Refusal(
      "window",
      `The input token count (${tokensIn(body)}) exceeds the maximum number of tokens allowed (${MAX_INPUT_TOKENS}).`,
    );
}

/** gemini-api/docs/thinking, and the catalogue in @ai-sdk/google */
function checkOptions(
  { thinkingConfig: { thinkingLevel: level, thinkingBudget: budget } = {}, maxOutputTokens },
  model,
) {
  const efforts = googleModelCapabilities(model)?.endpoints.generateContent?.capabilities.reasoning?.efforts;
  if (level && budget !== undefined)
    throw new Refusal("thinking-mode", "You can only set only one of thinking budget and thinking level.");
  if (level && efforts && !efforts.includes(level.toLowerCase()))
    throw new Refusal("effort", `Thinking level ${level.toUpperCase()} is not supported for this model.`);
  if (maxOutputTokens > MAX_OUTPUT_TOKENS)
    throw new Refusal(
      "max-tokens",
      `Unable to submit request because it has a maxOutputTokens value of ${maxOutputTokens} but the supported range is from 1 (inclusive) to ${MAX_OUTPUT_TOKENS + 1} (exclusive).`,
    );
}

/** api/caching#FunctionDeclaration */
function checkTools(declarations) {
  const repeated = firstRepeated(declarations.map(({ name }) => name));
  if (repeated) throw new Refusal("tool-name", `Duplicate function declaration found: ${repeated}`);
  for (const [index, { name, parameters }] of declarations.entries()) {
    const path = `tools[0].function_declarations[${index}]`;
    if (!/^[a-zA-Z_][\w.:-]{0,127}$/.test(name))
      throw new Refusal("tool-name", `* GenerateContentRequest.${path}.name: Invalid function name.`);
    if (parameters) checkSchema(parameters, `${path}.parameters`);
  }
}

function checkSchema(schema, path) {
  const unknown = Object.keys(schema).find((key) => !SCHEMA_FIELDS.test(key));
  if (unknown)
    throw new Refusal(
      "tool-schema",
      `Invalid JSON payload received. Unknown name "${unknown}" at '${path}': Cannot find field.`,
    );
  const inner = [...Object.values(schema.properties ?? {}), schema.items, ...(schema.anyOf ?? [])];
  for (const each of inner.filter(isObject)) checkSchema(each, path);
}

/** api/caching#Content, and gemini-api/docs/image-understanding */
function checkContent({ role = "user", parts }, path) {
  if (role !== "user" && role !== "model") throw new Refusal("role", "Please use a valid role: user, model.");
  if (!parts?.length) throw new Refusal("empty-message", `${path}.parts: contents.parts must not be empty.`);
  for (const { functionCall: call, inlineData } of parts) {
    if (call && !isObject(call.args ?? {}))
      throw new Refusal(
        "call-input",
        `Invalid value at '${path}.parts.function_call.args' (type.googleapis.com/google.protobuf.Struct)`,
      );
    if (/^image\/(?!png|jpeg|webp|heic|heif)/.test(inlineData?.mimeType))
      throw new Refusal("image-type", `Unsupported MIME type: ${inlineData.mimeType}`);
  }
}

/** gemini-api/docs/function-calling: all the responses to a turn's calls come in the next turn, by name and id. */
function checkPairs(contents) {
  for (const [index, content] of [...contents, undefined].entries()) {
    const calls = allOf("functionCall", contents[index - 1]).map((part) => part.functionCall);
    const responses = allOf("functionResponse", content).map((part) => part.functionResponse);
    if (allOf("functionCall", content).length > 0 && (index === 0 || contents[index - 1].role === "model"))
      throw new Refusal(
        "turn-order",
        "Please ensure that function call turn comes immediately after a user turn or after a function response turn.",
      );
    if (responses.some(({ id, name }) => !calls.some((call) => call.name === name && (call.id ?? id) === id)))
      throw new Refusal(
        "result-without-call",
        "Please ensure that function response turn comes immediately after a function call turn.",
      );
    if (responses.length !== calls.length)
      throw new Refusal(
        "call-without-result",
        "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.",
      );
  }
}

/** gemini-api/docs/thought-signatures: since the user last spoke, the first call of each step needs its signature. */
function checkSignatures(contents) {
  const turn = contents.findLastIndex(
    (content) => content.role !== "model" && allOf("functionResponse", content).length === 0,
  );
  for (const [index, content] of contents.entries()) {
    for (const { thoughtSignature: signature } of allOf("thoughtSignature", content))
      if (!STAND_IN_SIGNATURES.includes(signature) && !unseal("google", signature))
        throw new Refusal("signature", "Corrupted thought signature.");
    const [first] = allOf("functionCall", content);
    if (index > turn && first && !first.thoughtSignature)
      throw new Refusal(
        "missing-signature",
        `Function call \`${first.functionCall.name}\` in the \`${index}.\` content block is missing a \`thought_signature\`.`,
      );
  }
}
