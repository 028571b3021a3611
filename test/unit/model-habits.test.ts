// What differs from model to model: effort, thinking, price, sight and window.
import { expect, onTestFinished, test } from "vitest";
import { caveatsOn } from "../../src/model/caveats.ts";
import { chooseModels } from "../../src/model/lineup.ts";
import { knownWindowOf, NO_USAGE, priceOf } from "../../src/model/prices.ts";
import { Conversation } from "../support/conversation.ts";
import { serveOllama } from "../support/fronts.ts";
import { STAND_INS } from "../support/providers/index.ts";
import { ScriptedModel } from "../support/scripted-model.ts";
import { configFileOf } from "../support/temporary.ts";

async function serve(provider) {
  const server = await ScriptedModel.start(STAND_INS.includes(provider) ? provider : undefined);
  onTestFinished(server.close);
  return server;
}

async function rolesOf(id, url, { models = "", more = "" } = {}) {
  const providers = `providers: { ${id.split("/")[0]}: { url: "${url}", keyVariable: KEY, ${more} } }`;
  return (await chooseModels(configFileOf(`${providers}\nmodels: { ${models} }`), { DROVER_MODEL: id, KEY: "fake" }))
    .roles;
}

const effortIn = (body) =>
  body.output_config?.effort ??
  body.reasoning?.effort ??
  body.reasoning_effort ??
  body.generationConfig?.thinkingConfig?.thinkingLevel ??
  "-";

test.each([
  ["anthropic/claude-sonnet-5-5", "low max max -"],
  ["anthropic/claude-opus-4-5-20251101", "low high high -"],
  ["anthropic/claude-haiku-4-5", "- - - -"],
  ["openai/gpt-6.1-sol", "low max max -"],
  ["openai/gpt-5-pro", "high high high -"],
  ["openai/gpt-4.1", "- - - -"],
  ["google/gemini-3.8-flash", "low high high -"],
  ["google/gemini-2.0-flash", "- - - -"],
  ["deepseek/deepseek-v4-pro", "low max max -"],
  ["openrouter/anthropic/claude-sonnet-5.5", "low max max -"],
  ["openrouter/anthropic/claude-haiku-4.5", "- - - -"],
  ["local/qwen", "- max max -"],
])("%s is asked for these efforts, as the Router, a Worker, a subagent and triage: %s", async (id, efforts) => {
  const server = await serve(id.split("/")[0]);
  server.intercept = () => ({ text: "OK" });
  const { router, worker, subagent, triage } = await rolesOf(id, server.url, {
    models: "effort: { worker: max, triage: default }",
  });
  for (const [model] of [router, worker, subagent, triage]) await new Conversation().ask(model);
  expect(server.refusals).toEqual([]);
  expect(server.requests.map(({ body }) => effortIn(body)).join(" ")).toBe(efforts);
  expect(server.requests[0].body.reasoning?.summary).toBeUndefined();
  expect(server.requests[0].body.thinking?.block_binding !== undefined).toBe(id === "anthropic/claude-sonnet-5-5");
});

test("a compatible server that refuses an effort answers without it, and is not asked for it again", async () => {
  const server = await serve();
  server.intercept = ({ body }) =>
    body.reasoning_effort ? { status: 400, message: '"qwen" does not support thinking' } : { text: "OK" };
  const [model] = (await rolesOf("local/qwen", server.url, { models: "effort: { worker: high }" })).worker;
  for (const _ of [1, 2]) expect((await new Conversation().ask(model)).kind).toBe("answer");
  expect(server.requests.map(({ body }) => effortIn(body))).toEqual(["high", "-", "-"]);
});

test.each([
  ["own/deepseek-r1", "http://localhost:8080/v1", "", false],
  ["own/gpt-oss-120b", "http://192.168.1.20:8000/v1", "", false],
  ["own/mistral-small-latest", "http://[::1]:8000/v1", "", false],
  ["own/deepseek-r1", "http://gpu-box:8000/v1", "", false],
  ["own/deepseek-r1", "https://models.example.com/v1", "", true],
  ["own/deepseek-r1", "https://models.example.com/v1", "local: true", false],
  ["own/deepseek-r1", "http://localhost:4000/v1", "local: false", true],
  ["own/claude-sonnet-5-5", "http://localhost:4000/v1", "", true],
  ["openrouter/moonshotai/kimi-k2", "http://localhost:4000/v1", "", true],
  ["openrouter/anthropic/claude-sonnet-5.5:nitro", "http://localhost:4000/v1", "", true],
])("%s at %s with %j has a price: %s", async (id, url, more, hasPrice) => {
  const [model] = (await rolesOf(id, url, { more })).worker;
  expect(priceOf(model, { ...NO_USAGE, inputTokens: 1000 }) > 0).toBe(hasPrice);
});

test("of DeepSeek's models, Flash takes images", async () => {
  const isBlind = async (name) => (await rolesOf(`deepseek/${name}`, "http://127.0.0.1:1")).worker[0].isBlind;
  expect(await Promise.all(["deepseek-flash", "deepseek-v4-flash", "deepseek-v4-pro"].map(isBlind))).toEqual([
    false,
    false,
    true,
  ]);
});

test("Ollama's window is found out and said, and nothing longer is sent", async () => {
  const behind = await serve();
  const ollama = await serveOllama(behind, "qwen3:latest", 8192);
  const [model] = (await rolesOf("own/qwen3", `${ollama.url}/v1`)).worker;
  expect(await caveatsOn(model)).toEqual([expect.stringMatching(/only 8192 tokens.*OLLAMA_CONTEXT_LENGTH=64000/)]);
  expect(knownWindowOf(model)).toBe(8192);

  const long = Object.assign(new Conversation(), { entries: [{ kind: "mail", text: "word ".repeat(8000) }] });
  expect((await long.ask(model)).kind).toBe("window-full");
  expect(behind.requests).toEqual([]);
  ollama.windowTokens = 64_000;
  expect((await long.ask(model)).kind).toBe("answer");
  expect(await caveatsOn(model)).toEqual([]);
});

test("the answer that first shows a server to be Ollama does not count if its request was cut", async () => {
  const ollama = await serveOllama(await serve(), "qwen3:latest", 8192);
  const [model] = (await rolesOf("own/qwen3", `${ollama.url}/v1`)).worker;
  const long = Object.assign(new Conversation(), { entries: [{ kind: "mail", text: "word ".repeat(8000) }] });
  expect((await long.ask(model)).kind).toBe("window-full");
});

test("another server has no caveat", async () => {
  const [model] = (await rolesOf("own/qwen3", (await serve()).url)).worker;
  expect(await caveatsOn(model)).toEqual([]);
});
