// What Drover tries after a fault, and what it books. These need a database, but no server.
import { expect, onTestFinished, test, vi } from "vitest";
import { Models } from "../../src/model/models.ts";
import { PROBE } from "../../src/model/request.ts";
import { spentOn } from "../../src/model/spending.ts";
import { chatDelta, lineupAt, serveRaw, streamForEver } from "../support/raw-model.ts";
import { ScriptedModel } from "../support/scripted-model.ts";
import { emptyStore } from "../support/store.ts";

const WORKER = { id: "agt_worker", role: "worker", work: "wrk_0123456789", person: null };

async function modelsAt(client, url, caps) {
  const store = await emptyStore();
  const budget = { dayUsd: 20, workUsd: 5, dayTokens: 5e7, workTokens: 1e7, guessShare: 0, ...caps };
  const told = [];
  const models = new Models({
    store,
    budget,
    lineup: await lineupAt(client, url),
    onOutage: (news) => told.push(news),
  });
  const ask = (request = PROBE, id = WORKER.id) =>
    models.ask({ ...WORKER, id }, request, "work", new AbortController().signal);
  return { models, ask, told, spent: () => store.transact("work", (tx) => spentOn(tx, WORKER.work)) };
}

async function scripted(provider, intercept, caps) {
  const model = await ScriptedModel.start(provider);
  onTestFinished(model.close);
  model.intercept = intercept;
  return { requests: model.requests, ...(await modelsAt(provider ?? "compatible", model.url, caps)) };
}

test.each([
  ["tokens", { workTokens: 6000 }, 6000, 4500],
  ["usd", { workUsd: 0.02 }, 0.02, 0.02],
])("endless streams side by side stop at the cap on %s", async (unit, caps, cap, margin) => {
  const url = await serveRaw((response) =>
    streamForEver(response, (at) => chatDelta({ content: `word ${at} `.repeat(20) })),
  );
  const { ask, spent } = await modelsAt("deepseek", url, caps);
  const outcomes = await Promise.all(["agt_a", "agt_b", "agt_c"].map((id) => ask(PROBE, id)));
  expect(outcomes).toMatchObject(Array(3).fill({ kind: "cap", unit }));
  expect((await spent())[unit]).toBeGreaterThan(cap);
  expect((await spent())[unit]).toBeLessThan(cap + margin);
});

test("hidden reasoning is held to the cap by the request, and then waits at that cap", async () => {
  const usageOf = (body) => ({ prompt_tokens: 100, completion_tokens: body.max_output_tokens });
  const thinkOn = ({ body }) => ({ finish: "length", usage: usageOf(body) });
  const { ask, spent } = await scripted("openai", thinkOn, { workTokens: 10_000 });
  expect((await ask()).kind).toBe("cap");
  expect((await spent()).tokens).toBeCloseTo(10_000, -3);
});

test.each([
  "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
  "This model's maximum context length is 8192 tokens. However, you requested 32020 tokens (20 in the messages, 32000 in the completion).",
])("a model that says %j is asked without a limit from then on", async (message) => {
  const { ask, requests } = await scripted(undefined, ({ body }) => body.max_tokens && { status: 400, message });
  expect([(await ask()).kind, (await ask()).kind]).toEqual(["answer", "answer"]);
  expect(requests.map(({ body }) => body.max_tokens)).toEqual([32_000, undefined, undefined]);
});

test("a small allowance a minute lowers the output that is asked for, and the window", async () => {
  const message = "Request too large for gpt on tokens per min (TPM): Limit 30000, Requested 32020.";
  const refuseLarge = ({ body }) => body.max_output_tokens > 30_000 && { status: 429, message };
  const { ask, models } = await scripted("openai", refuseLarge);
  expect([(await ask()).kind, models.windowOf(WORKER)]).toEqual(["answer", 30_000]);
});

test.each([
  ["anthropic", "messages.1.content.0: Invalid `signature` in `thinking` block."],
  ["openai", "The encrypted content for item rs_1 could not be verified."],
  ["google", "Corrupted thought signature."],
  ["openrouter", "messages.1.content.0: Invalid `signature` in `thinking` block."],
])("reasoning that %s refuses is left out, and is refused only once", async (provider, message) => {
  const messages = [];
  let refusals = 0;
  const { ask } = await scripted(provider, ({ body, step }) => {
    const first = JSON.stringify(messages[1] ?? {}).match(/(?:ignature|EncryptedContent)":"([^"]+)/)?.[1];
    if (first && JSON.stringify(body).includes(first) && ++refusals) return { status: 400, message };
    return { text: `Answer ${step}.`, reasoning: `Thought ${step}.` };
  });
  for (const content of ["One", "Two", "Three", "Four"]) {
    messages.push({ role: "user", content });
    const outcome = await ask({ ...PROBE, messages });
    expect(outcome.kind).toBe("answer");
    messages.push(outcome.message);
  }
  expect(refusals).toBe(1);
});

test.each([
  ["only waits while every request breaks", () => true, "unavailable", 12],
  ["fails once the model answers others", ({ text }) => text.includes("Poison"), "rejected", 8],
])("a request that always breaks %s, and the owner is told", async (_, breaks, kind, rounds) => {
  const { ask, told } = await scripted(undefined, (request) => breaks(request) && { text: "Half", breakOff: true });
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const kinds = [];
  for (let round = 0; round < rounds; round++) {
    kinds.push((await ask({ ...PROBE, instructions: "Poison" })).kind);
    vi.setSystemTime(Date.now() + 61_000);
  }
  expect(kinds).toEqual([...Array(rounds - 1).fill("unavailable"), kind]);
  expect(told).toMatchObject([{ reason: "its answer broke off" }]);
});
