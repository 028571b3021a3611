// The strict stand-ins themselves: tests that pass through them mean something only if they can refuse, and miss the cache.
import { describe, expect, onTestFinished, test } from "vitest";
import { BINDING_BETA } from "../support/providers/anthropic-rules.ts";
import { STAND_INS, serveProvider } from "../support/providers/index.ts";
import { bash } from "../support/scripted-model.ts";

const SCHEMA = { type: "object", properties: { command: { type: "string" } } };
const MARK = { cache_control: { type: "ephemeral" } };
const LONG = "Be careful. ".repeat(2000);
const HALF_AN_EMOJI = "😀".slice(0, 1);
const HEADERS = { authorization: "Bearer k", "anthropic-version": "2023-06-01", "x-goog-api-key": "k" };

const text = (words, more) => ({ type: "text", text: words, ...more });
const user = (content) => ({ role: "user", content });
const image = (url) => ({ type: "image_url", image_url: { url } });

const chat = (model) => ({
  path: "/chat/completions",
  first: () => ({
    model,
    tools: [{ type: "function", function: { name: "bash", parameters: SCHEMA } }],
    messages: [user([text(LONG)])],
  }),
  grow: ({ messages }, { choices: [{ message }] }) =>
    messages.push(message, { role: "tool", tool_call_id: message.tool_calls[0].id, content: "a.txt" }),
});

/** `first` gives an opening request, and `grow` adds the answer to it, with its call's result. */
const CLIENTS = {
  anthropic: {
    path: "/messages",
    first: () => ({
      model: "claude-sonnet-5-5",
      max_tokens: 1000,
      system: "Be brief.",
      tools: [{ name: "bash", input_schema: { ...SCHEMA } }],
      messages: [user([text(LONG)])],
    }),
    grow: ({ messages }, { content }) =>
      messages.push(
        { role: "assistant", content },
        user([{ type: "tool_result", tool_use_id: content.at(-1).id, content: "a.txt" }]),
      ),
  },
  openai: {
    path: "/responses",
    first: () => ({
      model: "gpt-6.1-sol",
      store: false,
      include: ["reasoning.encrypted_content"],
      tools: [{ type: "function", name: "bash", parameters: SCHEMA }],
      input: [user(LONG)],
    }),
    grow: ({ input }, { output }) =>
      input.push(...output, { type: "function_call_output", call_id: output.at(-1).call_id, output: "a.txt" }),
  },
  google: {
    path: "/models/gemini-3.8-flash:generateContent",
    first: () => ({
      tools: [{ functionDeclarations: [{ name: "bash", parameters: { ...SCHEMA } }] }],
      contents: [{ role: "user", parts: [{ text: LONG }] }],
    }),
    grow({ contents }, { candidates: [{ content }] }) {
      const { id, name } = content.parts[0].functionCall;
      contents.push(content, {
        role: "user",
        parts: [{ functionResponse: { id, name, response: { output: "a.txt" } } }],
      });
    },
  },
  deepseek: chat("deepseek-v4-pro"),
  openrouter: chat("anthropic/claude-sonnet-5.5"),
};

async function converseWith(name, answer = () => bash("ls"), options = undefined) {
  const requests = [];
  const server = await serveProvider(
    name,
    (request, stream) => requests.push(request) && answer(request, stream),
    options,
  );
  onTestFinished(server.close);
  const { path: usual, first, grow } = CLIENTS[name];
  const body = first();
  const send = ({ path = usual, headers } = {}) =>
    fetch(server.url + path, { method: "POST", headers: { ...HEADERS, ...headers }, body: JSON.stringify(body) });
  const step = async (times = 1) => {
    for (let count = 0; count < times; count++) grow(body, await (await send()).json());
  };
  const usage = async () => (await (await send()).json()) && requests.at(-1).usage;
  return { server, requests, body, send, step, usage };
}

const set = (pick, fields) => (body) => Object.assign(pick(body), fields);
const option = (fields) => set((body) => body, fields);
const block = (i, j, fields) => set(({ messages }) => messages[i].content[j], fields);
const message = (i, fields) => set(({ messages }) => messages[i], fields);
const item = (i, fields) => set(({ input }) => input[i], fields);
const part = (i, fields) => set(({ contents }) => contents[i].parts[0], fields);
const adding =
  (...more) =>
  (body) =>
    (body.messages ?? body.input ?? body.contents).push(...more);
const removing = (i) => (body) => (body.messages ?? body.input ?? body.contents).splice(i, 1);
const picture = (media_type, data) => adding(user([{ type: "image", source: { type: "base64", media_type, data } }]));

/** Each changes a request that holds three answers and their results. */
const BREACHES = {
  anthropic: [
    ["thinking-binding", "a changed system prompt", option({ system: "Be long." })],
    ["thinking-binding", "a changed tool", set(({ tools }) => tools[0], { description: "New" })],
    ["thinking-binding", "a shortened result", block(2, 0, { content: "a" })],
    ["thinking-binding", "text added to an earlier turn", ({ messages }) => messages[2].content.push(text("Board"))],
    ["thinking-binding", "thinking taken from the middle", ({ messages }) => messages[3].content.shift()],
    ["signature", "changed thinking", block(1, 0, { thinking: "Other" })],
    ["signature", "no signature", block(1, 0, { signature: "" })],
    [
      "binding-beta",
      "drop_block with no header",
      option({ thinking: { block_binding: { prefix_mismatch_behavior: "drop_block" } } }),
    ],
    ["call-id", "another provider's id", block(1, 1, { id: "functions.bash:0" })],
    ["repeated-call-id", "an id used twice", ({ messages }) => messages.push(messages[1], messages[2])],
    ["call-input", "arguments that are text", block(1, 1, { input: "{" })],
    ["call-without-result", "text before a result", ({ messages }) => messages[6].content.unshift(text("Wait"))],
    ["result-without-call", "a lost call", removing(1)],
    ["empty-text", "blank text", adding(user([text("\n")]))],
    ["empty-message", "no content", message(1, { content: [] })],
    ["empty-error", "an error with no words", block(6, 0, { is_error: true, content: "" })],
    ["lone-surrogate", "half an emoji", adding(user(HALF_AN_EMOJI))],
    ["malformed", "a message with no content", message(0, { content: undefined })],
    ["required-field", "no max_tokens", option({ max_tokens: undefined })],
    ["max-tokens", "too many", option({ max_tokens: 128_001 })],
    ["window", "too long a prompt", adding(user(LONG.repeat(200)))],
    ["thinking-mode", "thinking turned off", option({ thinking: { type: "disabled" } })],
    ["effort", "an unknown effort", option({ output_config: { effort: "minimal" } })],
    ["sampling", "a temperature", option({ temperature: 0 })],
    ["forced-tool", "a forced call", option({ tool_choice: { type: "any" } })],
    ["prefill", "a last word of the model's", adding({ role: "assistant", content: "So" })],
    ["tool-name", "a dot in a name", set(({ tools }) => tools[0], { name: "a.b" })],
    ["tool-schema", "a union", set(({ tools }) => tools[0].input_schema, { anyOf: [] })],
    ["cache-marks", "five marks", adding(user(Array(5).fill(text("a", MARK))))],
    ["mark-on-thinking", "a mark on thinking", block(1, 0, MARK)],
    ["image-type", "a GIF called PNG", picture("image/png", "R0lGODlh")],
    ["image-size", "a large image", picture("image/gif", "R0lG".repeat(1_400_000))],
  ],
  openai: [
    ["not-stored", "reasoning by its id alone", item(1, { encrypted_content: undefined })],
    ["encrypted-reasoning", "another provider's reasoning", item(1, { encrypted_content: "abcd" })],
    ["lone-reasoning", "reasoning with nothing after it", ({ input }) => input.push(input[1], user("Go on"))],
    ["item-id", "another provider's item", item(2, { id: "toolu_1" })],
    ["call-id", "a long id", item(2, { call_id: "x".repeat(65) })],
    ["call-without-result", "a lost result", removing(3)],
    ["result-without-call", "a result for another id", item(3, { call_id: "other" })],
    ["tool-name", "a call with a space in its name", item(2, { name: "run it" })],
    ["tool-schema", "a loose schema called strict", set(({ tools }) => tools[0], { strict: true })],
    ["effort", "no effort", option({ reasoning: { effort: "none" } })],
    ["sampling", "a temperature", option({ temperature: 0 })],
    ["max-tokens", "too few", option({ max_output_tokens: 1 })],
    ["image-type", "an SVG", adding(user([{ type: "input_image", image_url: "data:image/svg+xml;base64,AA" }]))],
    ["window", "too long a prompt", adding(user(LONG.repeat(200)))],
  ],
  google: [
    ["missing-signature", "an unsigned call in this turn", part(3, { thoughtSignature: undefined })],
    ["signature", "another provider's signature", part(3, { thoughtSignature: "abcd" })],
    ["call-without-result", "a lost result", removing(6)],
    ["result-without-call", "a lost call", removing(1)],
    ["turn-order", "a call that comes first", removing(0)],
    ["empty-message", "no parts", adding({ role: "user", parts: [] })],
    ["prefill", "a last word of the model's", adding({ role: "model", parts: [{ text: "So" }] })],
    [
      "tool-schema",
      "JSON Schema in parameters",
      set(({ tools }) => tools[0].functionDeclarations[0].parameters, { $schema: "x" }),
    ],
    ["effort", "minimal thinking", option({ generationConfig: { thinkingConfig: { thinkingLevel: "minimal" } } })],
    ["max-tokens", "too many", option({ generationConfig: { maxOutputTokens: 100_000 } })],
    [
      "image-type",
      "an SVG",
      adding({ role: "user", parts: [{ inlineData: { mimeType: "image/svg+xml", data: "AA" } }] }),
    ],
    ["window", "too long a prompt", part(0, { text: LONG.repeat(200) })],
  ],
  deepseek: [
    ["missing-reasoning", "reasoning left out", message(5, { reasoning_content: undefined })],
    ["image", "an image", adding(user([image("data:image/png;base64,iVBOR")]))],
    ["call-without-result", "a lost result", removing(2)],
    ["result-without-call", "a lost call", removing(1)],
    ["forced-tool", "a forced call", option({ tool_choice: "required" })],
    ["lone-surrogate", "half an emoji", adding(user(HALF_AN_EMOJI))],
    ["max-tokens", "too many", option({ max_tokens: 400_000 })],
  ],
  openrouter: [
    ["model", "a name with no maker", option({ model: "claude-sonnet-5-5" })],
    ["thinking-binding", "a shortened result", message(2, { content: "a" })],
    ["signature", "changed reasoning", set(({ messages }) => messages[1].reasoning_details[0], { text: "Other" })],
    ["call-id", "another provider's id", set(({ messages }) => messages[1].tool_calls[0], { id: "functions.bash:0" })],
    [
      "call-without-result",
      "a lost result, for another maker",
      (body) => option({ model: "openai/gpt-6.1-sol" })(body).messages.pop(),
    ],
  ],
};

describe.each(STAND_INS)("%s", (name) => {
  test("accepts a request that only grows, and shows it to scripts as any other wire does", async () => {
    const { server, requests, step } = await converseWith(name);
    await step(3);
    expect(server.refusals).toEqual([]);
    expect(requests.at(-1)).toMatchObject({ role: "subagent", step: 2, results: ["a.txt"], news: "a.txt" });
  });

  test.each(BREACHES[name])("refuses by its rule %s: %s", async (rule, _, change) => {
    const { server, body, send, step } = await converseWith(name);
    await step(3);
    change(body);
    const response = await send();
    expect(response.status).toBe(rule === "not-stored" ? 404 : 400);
    expect(server.refusals).toMatchObject([{ rule }]);
    expect((await response.json()).error.message).toBeTruthy();
  });

  test("reads a request that has grown from the cache, but not one whose start has changed", async () => {
    const { body, requests, step, usage } = await converseWith(name);
    if (name === "anthropic" || name === "openrouter") Object.assign(body, MARK);
    await step(2);
    expect(requests.map((request) => request.usage.cachedTokens)).toEqual([0, requests[0].usage.inputTokens]);
    Object.assign(body, JSON.parse(JSON.stringify(CLIENTS[name].first()).replace("Be careful", "Be quick")));
    expect((await usage()).cachedTokens).toBe(0);
  });
});

describe("Anthropic's thinking", () => {
  test.each([
    ["from the start", [1]],
    ["from the end", [5]],
    ["altogether", [1, 3, 5]],
  ])("may be taken out %s", async (_, places) => {
    const { body, send, step } = await converseWith("anthropic");
    await step(3);
    for (const place of places) body.messages[place].content.shift();
    expect((await send()).status).toBe(200);
  });

  test("is dropped from the change on, and counted, if the request asks for that", async () => {
    const { server, body, send, step } = await converseWith("anthropic");
    await step(3);
    block(2, 0, { content: "a" })(body);
    body.thinking = { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } };
    const answer = await (await send({ headers: { "anthropic-beta": BINDING_BETA } })).json();
    expect(answer.input_transformations.map(({ path }) => path)).toEqual([
      "messages.3.content.0",
      "messages.5.content.0",
    ]);
    expect(server.usage.droppedBlocks).toBe(2);
  });
});

test.each([
  ["19 blocks after the last write", { first: [text(LONG, MARK)], added: 19 }, true],
  ["20 blocks after it", { first: [text(LONG, MARK)], added: 20 }, false],
  ["with no earlier mark", { first: [text(LONG)], added: 1 }, false],
  ["below the least length", { first: [text("Short", MARK)], added: 1 }, false],
])("Anthropic's cache, %s", async (_, { first, added }, isRead) => {
  const { body, usage } = await converseWith("anthropic");
  body.messages = [user(first)];
  await usage();
  body.messages = [user([text(first[0].text), ...Array(added - 1).fill(text("More")), text("Last", MARK)])];
  expect((await usage()).cachedTokens > 0).toBe(isRead);
});

test.each([
  ["openai", [false, false, false]],
  ["deepseek", [false, false, true]],
  ["google", [false, true, true]],
])("%s reads requests whose last message changes as %j", async (name, expected) => {
  const { body, usage } = await converseWith(name);
  const reads = [];
  for (const footer of ["One", "Two", "Three"]) {
    Object.assign(body, CLIENTS[name].first());
    adding(name === "google" ? { role: "user", parts: [{ text: footer }] } : user(footer))(body);
    reads.push((await usage()).cachedTokens > 0);
  }
  expect(reads).toEqual(expected);
});

test.each([
  ["anthropic", "event: ping"],
  ["openai", "event: keepalive"],
  ["deepseek", ": keep-alive"],
  ["openrouter", ": OPENROUTER PROCESSING"],
])("%s keeps a stream alive with %j, and reports a late fault inside it", async (name, ping) => {
  const late = (_, { afterPings }) => afterPings(1).then(() => ({ status: 529, message: "Overloaded" }));
  const { body, send } = await converseWith(name, late, { pingMs: 5 });
  body.stream = true;
  expect(await (await send()).text()).toMatch(new RegExp(`${ping}.*data: .*Overloaded`, "s"));
});

test.each([
  ["anthropic", "/messages/count_tokens", "input_tokens"],
  ["openai", "/responses/input_tokens", "input_tokens"],
  ["google", "/models/gemini-3.8-flash:countTokens", "totalTokens"],
])("%s counts tokens at %s as it bills them", async (name, path, field) => {
  const { send, usage } = await converseWith(name);
  expect((await (await send({ path })).json())[field]).toBe((await usage()).inputTokens);
});
