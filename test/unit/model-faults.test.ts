// How a call ends, through each provider's real client. The errors are worded as providers word them.
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { describe, expect, onTestFinished, test } from "vitest";
import { declare } from "../../src/agent/tool.ts";
import { callModel } from "../../src/model/call.ts";
import { Health } from "../../src/model/health.ts";
import { priceOf } from "../../src/model/prices.ts";
import { PROBE } from "../../src/model/request.ts";
import { workspaceTools } from "../../src/roles/worker/workspace-tools.ts";
import { STAND_INS, serveProvider } from "../support/providers/index.ts";
import { namedEvent } from "../support/providers/wire.ts";
import { begin, CLIENTS, chatDelta, KEY, lineupAt, refuse, serveRaw, streamForEver } from "../support/raw-model.ts";
import { bash } from "../support/scripted-model.ts";

const REQUEST = { ...PROBE, tools: declare(workspaceTools({})) };

async function ask(client, url, { timeoutMs = 30_000, signal = new AbortController().signal, ...options } = {}) {
  const [model] = (await lineupAt(client, url)).roles.worker;
  return { model, ...(await callModel(model, REQUEST, timeoutMs, signal, options)) };
}

async function standIn(name, answer, options) {
  const server = await serveProvider(name, answer, options);
  onTestFinished(server.close);
  return server.url;
}

const answerAfterPings =
  (count, answer) =>
  (_, { afterPings }) =>
    afterPings(count).then(() => answer);

const anthropic = (type, message, more) => ({ type: "error", error: { type, message, ...more } });
const openai = (type, code, message) => ({ error: { message, type, param: null, code } });
const google = (code, status, message, ...details) => ({ error: { code, message, status, details } });
const openrouter = (code, message, metadata) => ({ error: { code, message, metadata } });
const invalid = (message) => anthropic("invalid_request_error", message);
const retryInfo = (retryDelay) => ({ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay });
const quota = (quotaId) => ({ "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId }] });

const needs = (words) => ({ kind: "unavailable", remedy: expect.stringContaining(words) });
const passes = (more) => ({ kind: "unavailable", remedy: undefined, ...more });
const suspects = (suspect) => ({ kind: "rejected", suspect });

const OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details.";
const TOO_LARGE =
  "Request too large for gpt-6.1-sol in organization org-1 on tokens per min (TPM): Limit 30000, Requested 36278. The input or output tokens must be reduced in order to run successfully.";
const UNBOUND = "messages.1.content.0: Invalid `signature` in `thinking` block.";

// biome-ignore format: a table
const ERRORS = [
  ["anthropic", 400, invalid("You have reached your specified API usage limits. You will regain access on 2027-02-01 at 00:00 UTC."), needs("spending limit")],
  ["anthropic", 400, invalid("You have reached your specified workspace API usage limits."), needs("spending limit")],
  ["anthropic", 400, invalid("Your credit balance is too low to access the Anthropic API."), needs("Add credit")],
  ["anthropic", 400, invalid(UNBOUND), suspects("reasoning")],
  ["anthropic", 400, invalid("max_tokens: 32000 > 8192, which is the maximum allowed"), suspects("output-limit")],
  ["anthropic", 400, invalid("prompt is too long: 213462 tokens > 200000 maximum"), { kind: "window-full" }],
  ["anthropic", 529, anthropic("overloaded_error", "Overloaded"), passes()],
  ["openai", 429, openai("insufficient_quota", "insufficient_quota", OVER_QUOTA), needs("Add credit")],
  ["openai", 429, openai("insufficient_quota", "project_spend_limit_exceeded", OVER_QUOTA), needs("spending limit")],
  ["openai", 429, openai("tokens", "rate_limit_exceeded", TOO_LARGE), { kind: "window-full", limitTokens: 30_000 }],
  ["openai", 429, openai("tokens", "rate_limit_exceeded", "Rate limit reached on tokens per min (TPM): Limit 30000, Used 29000, Requested 2000."), passes()],
  ["openai", 400, openai("invalid_request_error", "invalid_encrypted_content", "The encrypted content could not be verified."), suspects("reasoning")],
  ["google", 429, google(429, "RESOURCE_EXHAUSTED", OVER_QUOTA, quota("GenerateRequestsPerMinutePerProjectPerModel"), retryInfo("37.5s")), passes({ retryAfterMs: 37_500 })],
  ["google", 429, google(429, "RESOURCE_EXHAUSTED", OVER_QUOTA, quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier"), retryInfo("9s")), needs("quota")],
  ["google", 429, google(429, "RESOURCE_EXHAUSTED", "Your project has exceeded its monthly spending cap."), needs("spending limit")],
  ["google", 429, google(429, "RESOURCE_EXHAUSTED", OVER_QUOTA), needs("quota")],
  ["google", 400, google(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."), needs("key")],
  ["google", 400, google(400, "INVALID_ARGUMENT", "Corrupted thought signature."), suspects("reasoning")],
  ["deepseek", 402, openai("unknown_error", "invalid_request_error", "Insufficient Balance"), needs("Add credit")],
  ["openrouter", 402, openrouter(402, "This request requires more credits, or fewer max_tokens."), needs("Add credit")],
  ["openrouter", 403, openrouter(403, "Your input was flagged", { flagged_input: "my API key" }), { kind: "rejected" }],
  ["openrouter", 400, openrouter(400, "Provider returned error", { raw: JSON.stringify(invalid(UNBOUND)) }), suspects("reasoning")],
  ["openrouter", 404, openrouter(404, "No endpoints found that support image input"), { kind: "rejected" }],
  ["openrouter", 502, openrouter(502, "Provider returned error"), { kind: "unavailable" }],
];

// biome-ignore format: a table
const CLOUD_ERRORS = [
  ["bedrock", 429, { message: "Too many tokens per day, please wait before trying again." }, needs("quota")],
  ["bedrock", 429, { message: "Too many tokens, please wait before trying again." }, passes()],
  ["bedrock", 400, { message: "Input is too long for requested model." }, { kind: "window-full" }],
  ["bedrock", 400, { message: "The provided model identifier is invalid." }, needs("name")],
  ["bedrock", 403, { message: "The request signature we calculated does not match the signature you provided." }, needs("credentials")],
  ["nova", 400, { message: "The maximum tokens you requested exceeds the model limit of 10000." }, suspects("output-limit")],
  ["nova", 400, { message: "Your request exceeds the service quota." }, passes(), { "x-amzn-errortype": "ServiceQuotaExceededException" }],
  ["vertex", 429, [google(429, "RESOURCE_EXHAUSTED", "Resource exhausted. Please try again later.")], passes({ reason: "HTTP 429: Resource exhausted. Please try again later." })],
  ["vertex", 403, google(403, "PERMISSION_DENIED", "This API method requires billing to be enabled."), needs("Add credit")],
  ["azure", 429, { error: { code: "429", message: "Rate limit is exceeded." } }, passes({ retryAfterMs: 1500, limitTokens: 50_000 }), { "retry-after-ms": "1500", "x-ratelimit-limit-tokens": "50000" }],
  ["azure", 429, { error: { code: "429", message: "Requests have exceeded token rate limit. Please retry after 86400 seconds." } }, needs("quota")],
  ["azure", 404, { error: { code: "DeploymentNotFound", message: "The API deployment for this resource does not exist." } }, needs("name")],
  ["azure", 400, { error: { code: "content_filter", message: "The response was filtered." } }, { kind: "rejected" }],
];

describe("an error", () => {
  test.each([...ERRORS, ...CLOUD_ERRORS])("from %s, %i %j", async (client, status, body, fault, headers) => {
    const url = await serveRaw((response) => refuse(response, status, body, headers));
    expect(await ask(client, url)).toMatchObject({ ...fault, usage: { inputTokens: 0 } });
  });

  test.each(ERRORS)("within a stream from %s, %i %j", async (client, status, body, fault) => {
    const url = await standIn(client, answerAfterPings(1, { status, body }), { pingMs: 10 });
    expect(await ask(client, url)).toMatchObject(fault);
  });

  test("is not judged by the copy of the request that comes with it", async () => {
    const error = { code: "server_error", message: "Something went wrong." };
    const failed = { error, instructions: "Mind the context window, the spending cap and the API key." };
    const event = namedEvent({ type: "response.failed", sequence_number: 1, response: failed });
    const url = await serveRaw((response) => begin(response).end(event));
    const result = await ask("openai", url);
    expect([result.kind, result.remedy]).toEqual(["unavailable", undefined]);
  });

  test("does not repeat the key", async () => {
    const url = await serveRaw((response) => refuse(response, 401, { error: { message: `Wrong key: ${KEY}` } }));
    expect((await ask("compatible", url)).reason).toMatch(/^HTTP 401: Wrong key: (?!sk-)/);
  });
});

describe("a model that thinks", () => {
  test.concurrent.for(STAND_INS)("past the timeout is waited for while %s pings", async (name, { expect }) => {
    const server = await serveProvider(name, answerAfterPings(50, { text: "Done." }), { pingMs: 50 });
    expect(await ask(name, server.url, { timeoutMs: 2000 }).finally(server.close)).toMatchObject({ kind: "answer" });
  });

  test("in silence is given up, and its request is booked", async () => {
    const result = await ask("compatible", await serveRaw(() => {}), { timeoutMs: 200 });
    expect(result).toMatchObject({ kind: "unavailable", reason: "no answer for 0.2 s", isEstimate: true });
    expect(result.usage.inputTokens).toBeGreaterThan(100);
  });

  test("is not given up by the timeouts of Node's fetch", async () => {
    const before = getGlobalDispatcher();
    setGlobalDispatcher(new Agent({ headersTimeout: 1, bodyTimeout: 1 }));
    onTestFinished(() => setGlobalDispatcher(before));
    const silent = await serveRaw(() => {});
    const timeouts = [];
    const untilFetchGivesUp = () =>
      fetch(silent, { method: "POST", body: "{}" }).catch(({ cause }) => timeouts.push(cause.code));
    const url = await serveRaw(async (response) => {
      await untilFetchGivesUp();
      begin(response).write(chatDelta({ content: "Done." }));
      await untilFetchGivesUp();
      response.end(chatDelta({}, "stop"));
    });
    expect((await ask("compatible", url)).kind).toBe("answer");
    expect(timeouts).toEqual(["UND_ERR_HEADERS_TIMEOUT", "UND_ERR_HEADERS_TIMEOUT"]);
  });
});

describe("a stream that breaks", () => {
  const broken = { kind: "unavailable", isBroken: true };

  test.each(CLIENTS)("at once is an outage at %s, and costs nothing", async (client) => {
    for (const end of ["destroy", "end"]) {
      const url = await serveRaw((response) => {
        begin(response).flushHeaders();
        setTimeout(() => response[end](), 20);
      });
      expect(await ask(client, url)).toMatchObject({ ...broken, usage: { inputTokens: 0 } });
    }
  });

  test.each(STAND_INS)("late is no answer at %s, and what came is booked", async (name) => {
    for (const answer of [{ text: "word ".repeat(800) }, bash("word ".repeat(800))]) {
      expect((await ask(name, await standIn(name, () => answer))).kind).toBe("answer");
      const result = await ask(name, await standIn(name, () => ({ ...answer, breakOff: true })));
      expect(result).toMatchObject({ ...broken, isEstimate: true });
      expect(result.usage.outputTokens).toBeGreaterThanOrEqual(1000);
    }
  });
});

describe("a stream without end", () => {
  const call = (index, name, args) => ({
    tool_calls: [{ index, id: name && `call_${index}`, type: "function", function: { name, arguments: args } }],
  });

  test.each([
    ["text", (index) => ({ content: `word ${index} ` })],
    ["reasoning", (index) => ({ reasoning_content: `word ${index} ` })],
    ["arguments", (index) => (index === 0 ? call(0, "bash", '{"command":"') : call(0, undefined, `word ${index} `))],
    ["calls", (index) => call(index, "bash", `{"command":"echo ${index}"}`)],
  ])("of %s is cut off at the limit, and booked", async (_, deltaAt) => {
    const url = await serveRaw((response) => streamForEver(response, (index) => chatDelta(deltaAt(index))));
    const { kind, usage } = await ask("compatible", url, { outputLimit: 1000 });
    expect([kind, usage.outputTokens]).toEqual(["cut-off", expect.closeTo(1000, -2)]);
  });

  test("of one phrase is cut off long before the limit", async () => {
    const words = ["I ", "will ", "try ", "once ", "more. "];
    const url = await serveRaw((response) => streamForEver(response, (at) => chatDelta({ content: words[at % 5] })));
    const { kind, usage } = await ask("compatible", url, { outputLimit: 4000 });
    expect([kind, usage.outputTokens < 1000]).toEqual(["cut-off", true]);
  });

  test("of bytes that say nothing is cut off", async () => {
    const url = await serveRaw((response) => streamForEver(response, () => "x".repeat(50_000)));
    expect((await ask("compatible", url, { outputLimit: 100 })).kind).toBe("cut-off");
  });

  test("that comes in a flood leaves the rest of the process its turns", async () => {
    const url = await serveRaw((response) => begin(response).end(chatDelta({ content: "x".repeat(4000) }).repeat(40)));
    let turn = 0;
    const turns = new Set();
    const mayGoOn = async () => {
      setImmediate(() => turn++);
      return Boolean(turns.add(turn));
    };
    expect((await ask("compatible", url, { mayGoOn })).kind).toBe("cut-off");
    expect(turns.size).toBeGreaterThan(20);
  });

  test("that is stopped has its output booked", async () => {
    const url = await serveRaw((response) => streamForEver(response, (at) => chatDelta({ content: `word ${at} ` })));
    const stop = new AbortController();
    const mayGoOn = async () => !stop.abort();
    const { kind, usage } = await ask("compatible", url, { signal: stop.signal, mayGoOn });
    expect([kind, usage.outputTokens >= 1000]).toEqual(["aborted", true]);
  });
});

test.each(["openai", "openrouter"])("writes to the cache at %s are counted, and cost more", async (name) => {
  const usage = { prompt_tokens: 9000, prompt_tokens_details: { cache_write_tokens: 8000 }, completion_tokens: 5 };
  const result = await ask(name, await standIn(name, () => ({ text: "OK", usage })));
  expect(result.usage).toMatchObject({ inputTokens: 9000, cachedTokens: 0, cacheWriteTokens: 8000, outputTokens: 5 });
  const unwritten = priceOf(result.model, { ...result.usage, usd: undefined, cacheWriteTokens: 0 });
  expect(priceOf(result.model, { ...result.usage, usd: undefined })).toBeGreaterThan(unwritten);
});

describe("resting", () => {
  const [pro, flash] = ["pro", "flash"].map((name) => ({ id: `google/${name}`, provider: "google", name }));
  const fault = { kind: "unavailable", reason: "it failed" };

  test("one model's quota leaves its provider's other models free", () => {
    const health = new Health();
    health.failed(pro, { ...fault, retryAfterMs: 9000 }, 0, 0);
    expect([health.outageOf(pro, 1)?.until, health.outageOf(flash, 1)]).toEqual([9000, undefined]);
  });

  test("a request that keeps breaking holds up nobody else, and is told of although others succeed", () => {
    const health = new Health();
    const told = [1, 2, 3, 4, 5].map((at) => {
      health.succeeded(pro, "agt_other");
      return Boolean(health.failed(pro, { ...fault, rests: "request" }, at, at, "agt_unlucky"));
    });
    expect(told).toEqual([false, false, false, true, false]);
    expect(["agt_unlucky", "agt_other"].map((agent) => Boolean(health.outageOf(pro, 6, agent)))).toEqual([true, false]);
  });

  test("an owner who was told of an outage also hears when it needs them, and is not made to wait a day", () => {
    const health = new Health();
    health.failed(pro, { ...fault, retryAfterMs: 40_000 }, 0, 0);
    const news = health.failed(pro, { ...fault, remedy: "Pay.", retryAfterMs: 86_400_000 }, 1, 1);
    expect(news).toMatchObject({ remedy: "Pay.", until: 600_001 });
  });
});
