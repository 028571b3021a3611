// What the gateway books and passes on, for each provider's format and each way that an answer can end.
import { describe, expect, onTestFinished, test } from "vitest";
import { passed, relay } from "../../src/roles/coding-agents/relay.ts";
import { serveProvider } from "../support/providers/index.ts";

const messages = [{ role: "user", content: "Count them." }];
const REQUESTS = {
  anthropic: ["/messages", { model: "claude-sonnet-5-5", max_tokens: 1000, stream: true, messages }],
  openai: ["/responses", { model: "gpt-6.1-sol", stream: true, input: messages }],
  deepseek: [
    "/chat/completions",
    { model: "deepseek-v4-pro", stream: true, stream_options: { include_usage: true }, messages },
  ],
  google: [
    "/models/gemini-3.8-flash:streamGenerateContent?alt=sse",
    { contents: [{ role: "user", parts: [{ text: "Count them." }] }] },
  ],
};
const HEADERS = { authorization: "Bearer k", "x-goog-api-key": "k", "anthropic-version": "2023-06-01" };

function start(send, more) {
  const ended = Promise.withResolvers();
  const onEnd = async (ending, usage, isEstimate) => ended.resolve({ ending, usage, isEstimate });
  const call = {
    send,
    signal: new AbortController().signal,
    sentTokens: 7,
    maxOutputTokens: 5000,
    mayGoOn: async () => true,
    ...more,
  };
  return { response: relay({ ...call, onProgress: () => {}, onEnd }), ended: ended.promise };
}

const events = (...all) =>
  new Response(all.map((each) => `data: ${JSON.stringify(each)}\n\n`).join(""), {
    headers: { "content-type": "text/event-stream" },
  });

describe.each(Object.keys(REQUESTS))("%s", (provider) => {
  async function ask(answer, signal = new AbortController().signal) {
    const server = await serveProvider(provider, () => answer);
    onTestFinished(server.close);
    const [path, body] = REQUESTS[provider];
    const init = { method: "POST", headers: HEADERS, body: JSON.stringify(body), signal };
    return start(() => fetch(server.url + path, init), { signal });
  }

  test("a whole answer is booked at the provider's counts, whatever the model writes", async () => {
    const { response, ended } = await ask({
      calls: [{ name: "note", args: { output_tokens: 999_999, usage: { input_tokens: 999_999 } } }],
      usage: { prompt_tokens: 900, prompt_tokens_details: { cached_tokens: 600 }, completion_tokens: 40 },
    });
    expect(await (await response).text()).toContain("note");
    expect(await ended).toEqual({
      ending: { kind: "answer" },
      usage: { inputTokens: 900, cachedTokens: 600, cacheWriteTokens: 0, outputTokens: 40 },
      isEstimate: false,
    });
  });

  test("an answer that breaks off is an outage, and what came of it is booked", async () => {
    const { ending, usage, isEstimate } = await (await ask({ text: "word".repeat(1000), breakOff: true })).ended;
    expect([ending.kind, isEstimate]).toEqual(["unavailable", true]);
    expect(usage.outputTokens).toBeCloseTo(1000, -2);
    expect(usage.inputTokens).toBeGreaterThan(0);
  });

  test("what has come is booked when the agent hangs up", async () => {
    const agent = new AbortController();
    const { response, ended } = await ask({ text: "word".repeat(400), hang: true }, agent.signal);
    await response;
    agent.abort();
    expect(await ended).toMatchObject({
      ending: { kind: "aborted" },
      usage: { outputTokens: expect.closeTo(400, -2) },
    });
  });

  test("an answer that runs past the limit is cut off and booked", async () => {
    const { response, ended } = await ask({ text: "word".repeat(6000), hang: true });
    await (await response).text();
    const { ending, usage } = await ended;
    expect(ending.kind).toBe("cut-off");
    expect(usage.outputTokens).toBeGreaterThan(5000);
  });
});

test.each([
  {
    type: "response.completed",
    response: { usage: { input_tokens: 900, input_tokens_details: { cache_write_tokens: 300 } } },
  },
  {
    choices: [{ finish_reason: "stop" }],
    usage: { prompt_tokens: 900, prompt_tokens_details: { cache_write_tokens: 300 } },
  },
])("OpenAI's cache writes are counted, as part of the input", async (event) => {
  expect((await start(async () => events(event)).ended).usage).toMatchObject({
    inputTokens: 900,
    cacheWriteTokens: 300,
  });
});

test("an answer is booked as it streams, and stopped at a cap", async () => {
  const booked = [];
  const mayGoOn = async ({ outputTokens }) => booked.push(outputTokens) === 0;
  const { ended } = start(async () => events({ delta: "word".repeat(1500) }), { mayGoOn });
  expect(await ended).toMatchObject({ ending: { kind: "cap" }, usage: { outputTokens: 1500 } });
  expect(booked).toEqual([1500]);
});

test("an answer that is not streamed is counted too", async () => {
  const message = { type: "message", usage: { input_tokens: 10, cache_creation_input_tokens: 300, output_tokens: 5 } };
  const { response, ended } = start(async () => Response.json(message));
  expect(await (await response).json()).toEqual(message);
  expect((await ended).usage).toEqual({ inputTokens: 310, cachedTokens: 0, cacheWriteTokens: 300, outputTokens: 5 });
});

test.each([
  ["no credit", () => Response.json({ error: { message: "Your credit balance is too low." } }, { status: 400 })],
  [
    "no credit, said within a stream",
    () =>
      events(
        { type: "response.created" },
        { type: "response.failed", response: { error: { code: "insufficient_quota" } } },
      ),
  ],
  ["an overload within a stream", () => events({ type: "error", error: { type: "overloaded_error" } })],
  ["a stream that ends before its first word", () => events({ type: "message_start" })],
  ["no connection", () => Promise.reject(new Error("fetch failed"))],
])("the agent sees nothing of %s, so that its request can be sent again", async (_, send) => {
  const { response, ended } = start(async () => send());
  expect(await response).toBeUndefined();
  expect(await ended).toMatchObject({ ending: { kind: "unavailable" }, usage: { inputTokens: 0 } });
});

test.each([
  [400, "prompt is too long"],
  [400, "tools.0: Field required"],
  [404, "Not found"],
])("the agent hears a refusal of its own request: %i %s", async (status, message) => {
  const { response, ended } = start(async () => Response.json({ error: { message } }, { status }));
  expect((await response).status).toBe(status);
  expect((await ended).usage.inputTokens).toBe(0);
});

test("headers that give the format pass, and those that choose an account do not", () => {
  const format = { "anthropic-beta": "effort", "x-openai-internal-codex-responses-lite": "true" };
  expect(passed(new Headers({ ...format, "openai-organization": "other", cookie: "a=b" }))).toEqual(format);
});
