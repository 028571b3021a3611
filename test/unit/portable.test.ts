// Any transcript must be acceptable to any provider, as after a fallback.

import { afterAll, beforeAll, expect, test } from "vitest";
import { textIn } from "../../src/context/window/window.ts";
import { chooseModels } from "../../src/model/lineup.ts";
import { portable } from "../../src/model/portable.ts";
import { NO_USAGE, priceOf } from "../../src/model/prices.ts";
import { PROVIDERS } from "../../src/model/providers.ts";
import { reasoningIn, replayFor, withoutReasoning } from "../../src/model/reasoning.ts";
import { Conversation } from "../support/conversation.ts";
import * as fc from "../support/fast-check.ts";
import { STAND_INS } from "../support/providers/index.ts";
import { bash, ScriptedModel, together } from "../support/scripted-model.ts";
import { configFileOf } from "../support/temporary.ts";

const servers = {};
beforeAll(async () => {
  for (const name of STAND_INS) servers[name] = await ScriptedModel.start(name);
  servers.local = await ScriptedModel.start();
});
afterAll(() => Object.values(servers).forEach((server) => void server.close()));

async function modelOf(provider, answer, name = PROVIDERS[provider]?.defaultModel ?? "kimi-k2") {
  servers[provider].intercept = () => answer;
  const file = configFileOf(`providers: { ${provider}: { url: "${servers[provider].url}", keyVariable: KEY } }`);
  return (await chooseModels(file, { DROVER_MODEL: `${provider}/${name}`, KEY: "a-key-for-a-stand-in" })).roles
    .router[0];
}

const THOUGHTFUL = { ...together(...Array(5).fill(bash("ls"))), reasoning: "I look around." };
const ODD = {
  text: " \n",
  reasoning: "Nobody signed this.",
  calls: [
    { id: "functions.bash:0", name: "bash", args: { command: "ls" } },
    { id: "functions.bash:1", name: "functions.bash<|channel|>", args: '{"command": "l' },
    { id: "x".repeat(200), name: "7".repeat(200), args: "[1]" },
    { id: "call_0", name: "bash", args: "null" },
  ],
};

test.each(STAND_INS)("%s takes what every other model has written, between its own answers", async (provider) => {
  const conversation = new Conversation();
  const own = await modelOf(provider, THOUGHTFUL);
  for (const other of ["local", "local", ...STAND_INS.filter((name) => name !== provider)]) {
    const model = await modelOf(other, other === "local" ? ODD : THOUGHTFUL);
    expect(await conversation.ask(model, "")).toMatchObject({ kind: "answer" });
    expect(await conversation.ask(own, "half a pair: \ud83d")).toMatchObject({ kind: "answer" });
  }
  const { refusals, usage, requests } = servers[provider];
  expect([refusals, usage.droppedBlocks]).toEqual([[], 0]);
  expect(JSON.stringify(requests.at(-1).body)).not.toContain("Nobody signed this.");
});

test("a compatible server gets its own ids and reasoning back", async () => {
  const [conversation, model] = [new Conversation(), await modelOf("local", ODD)];
  await conversation.ask(model);
  await conversation.ask(model);
  const answer = servers.local.requests.at(-1).body.messages.find(({ role }) => role === "assistant");
  expect([answer.tool_calls[0].id, answer.reasoning_content]).toEqual(["functions.bash:0", "Nobody signed this."]);
});

test("mended calls have distinct ids, keep their results, and never change as the transcript grows", () => {
  const id = fc.oneof(fc.constantFrom("", "call_0", "functions.bash:0"), fc.string({ maxLength: 80 }));
  const steps = fc.array(fc.array(fc.tuple(id, fc.string(), fc.jsonValue()), { minLength: 1, maxLength: 4 }));
  return fc.assert(
    fc.property(steps, fc.boolean(), fc.nat(20), (answers, isOwn, cut) => {
      const output = { type: "text", value: "ok" };
      const messages = answers.flatMap((calls) => [
        {
          role: "assistant",
          content: calls.map(([toolCallId, toolName, input]) => ({ type: "tool-call", toolCallId, toolName, input })),
        },
        {
          role: "tool",
          content: calls.map(([toolCallId, toolName]) => ({ type: "tool-result", toolCallId, toolName, output })),
        },
      ]);
      const mended = portable(messages, { wrote: () => isOwn });
      const namesIn = (role) =>
        mended.flatMap((each) =>
          each.role === role ? each.content.map((part) => [part.toolCallId, part.toolName]) : [],
        );
      const calls = namesIn("assistant");
      expect(namesIn("tool")).toEqual(calls);
      expect(new Set(calls.map(([each]) => each)).size).toBe(calls.length);
      for (const call of calls) expect(call.join(" ")).toMatch(/^[\w-]{1,40} [a-z_][\w-]{0,63}$/i);
      expect(portable(messages.slice(0, cut), { wrote: () => isOwn })).toEqual(mended.slice(0, cut));
    }),
  );
});

test.each([true, false])("a fresh start holds for later requests (reasoning is bound: %s)", (bindsReasoning) => {
  const request = { instructions: "", tools: {}, messages: [] };
  const step = (text, options) => {
    request.messages.push({ role: "user", content: "Go on" });
    const replay = replayFor({ id: "a/b", bindsReasoning }, request, options);
    request.messages.push(
      replay.bind({
        role: "assistant",
        content: [
          { type: "reasoning", text },
          { type: "text", text },
        ],
      }),
    );
    return replay.request.messages.flatMap((each) => (each.role === "assistant" ? reasoningIn(each) : []));
  };
  expect([step("1"), step("2"), step("3", { isFreshStart: true }), step("4")]).toEqual([[], ["1"], [], ["3"]]);
  // Forgetting takes the reasoning out of a stored answer, but not the mark.
  request.messages[5] = withoutReasoning(request.messages[5]);
  expect(step("5")).not.toContain("1");
});

test.each([
  ["<think>Hm, `a.</think>\n\nIt is `b`.", "It is `b`."],
  ["The template opened it.\n</think>\nIt is b.", "It is b."],
  ["<think>a</think><thinking>b</thinking>It is <think>really?</think>b.", "It is b."],
  ["It is b. <think>Or is", "It is b."],
  ["It wraps that in <think> tags, and drops </think>.", "It wraps that in <think> tags, and drops </think>."],
  ["Strip `<think>` and\n```\n</think>\n```\n", "Strip `<think>` and\n```\n</think>\n```\n"],
])("of a compatible server's %j, the answer is %j", async (text, spoken) => {
  const { message } = await new Conversation().ask(await modelOf("local", { text }));
  expect(textIn(message)).toBe(spoken);
});

test("thoughts alone are no answer", async () => {
  const model = await modelOf("local", { text: "<think>Let me" });
  expect((await new Conversation().ask(model)).kind).toBe("empty");
});

test.each([
  ["anthropic/claude-sonnet-5.5", 3],
  ["google/gemini-3.8-flash", 0],
])("OpenRouter's %s gets its reasoning back, and %i cache marks", async (name, marks) => {
  const [conversation, model] = [new Conversation(), await modelOf("openrouter", THOUGHTFUL, name)];
  servers.openrouter.intercept = ({ step }) => ({ ...THOUGHTFUL, reasoning: `Step ${step}.` });
  conversation.instructions = "Be brief. ".repeat(2000);
  await conversation.ask(model);
  await conversation.ask(model);
  const { usage } = await conversation.ask(model);
  const { body } = servers.openrouter.requests.at(-1);
  expect(usage.cachedTokens / usage.inputTokens).toBeGreaterThan(0.85);
  expect(body.messages.flatMap((message) => message.reasoning_details ?? [])).toHaveLength(2);
  expect(JSON.stringify(body).split("cache_control")).toHaveLength(marks + 1);
});

test("a model of OpenRouter's that is in no price table costs what OpenRouter says", async () => {
  const model = await modelOf("openrouter", { text: "Hello." }, "somebody/brand-new");
  const { usage } = await new Conversation().ask(model);
  expect([priceOf(model, NO_USAGE), priceOf(model, usage) > 0]).toEqual([0, true]);
});
