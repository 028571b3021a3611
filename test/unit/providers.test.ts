// Each provider's real client, against an emulator of its wire format.
import { LLMock } from "@copilotkit/aimock";
import { afterAll, beforeAll, expect, test } from "vitest";
import { declare } from "../../src/agent/tool.ts";
import { callsIn, messagesOf, textIn } from "../../src/context/window/window.ts";
import { callModel } from "../../src/model/call.ts";
import { chooseModels } from "../../src/model/lineup.ts";
import { knownWindowOf, NO_USAGE, priceOf } from "../../src/model/prices.ts";
import { workspaceTools } from "../../src/roles/worker/workspace-tools.ts";
import { configFileOf } from "../support/temporary.ts";

const emulator = new LLMock({ port: 0 });
beforeAll(async () => {
  emulator.on({ userMessage: "List the files", hasToolResult: true }, { content: "There is one file." });
  emulator.on({ userMessage: "List the files" }, { toolCalls: [{ name: "bash", arguments: '{"command":"ls"}' }] });
  await emulator.start();
});
afterAll(() => emulator.stop());

const idsOf = ({ roles }) => Object.values(roles).map((models) => models.map(({ id }) => id).join(" then "));

test.each([
  ["deepseek", "DEEPSEEK_API_KEY", "/v1"],
  ["anthropic", "ANTHROPIC_API_KEY", "/v1"],
  ["openai", "OPENAI_API_KEY", "/v1"],
  ["google", "GEMINI_API_KEY", "/v1beta"],
])("%s is chosen from %s, has a price, and completes a tool call", async (provider, variable, path) => {
  const file = configFileOf(`providers: { ${provider}: { url: "${emulator.url}${path}" } }`);
  const [model] = (await chooseModels(file, { [variable]: "a-key-for-the-emulator" })).roles.worker;
  expect(model.provider).toBe(provider);
  expect(priceOf(model, { ...NO_USAGE, inputTokens: 1000 })).toBeGreaterThan(0);
  expect(knownWindowOf(model)).toBeGreaterThan(100_000);

  const window = [{ kind: "mail", text: "List the files" }];
  const ask = () => {
    const request = {
      instructions: "Be brief.",
      tools: declare(workspaceTools({})),
      messages: messagesOf(JSON.parse(JSON.stringify(window))),
    };
    return callModel(model, request, 30_000, new AbortController().signal);
  };
  const { message } = await ask();
  const [call] = callsIn(message);
  expect(call).toMatchObject({ tool: "bash", input: { command: "ls" } });
  window.push({ kind: "answer", message }, { kind: "result", call: call.id, tool: "bash", ok: true, text: "a.txt" });
  expect(textIn((await ask()).message)).toBe("There is one file.");
});

test("a role's own model comes first, subagents follow Workers, and all share the fallback, which reviews if it is another provider's", async () => {
  const file = configFileOf(
    "models: { worker: openai/big, fallback: local/small }\nproviders: { local: { url: 'http://127.0.0.1:1/v1' } }",
  );
  const env = { DROVER_MODEL: "anthropic/quick", OPENAI_API_KEY: "k", ANTHROPIC_API_KEY: "k" };
  expect(idsOf(await chooseModels(file, env))).toEqual([
    "anthropic/quick then local/small",
    ...Array(3).fill("openai/big then local/small"),
    "local/small then openai/big",
    ...Array(2).fill("anthropic/quick then local/small"),
  ]);
  const server = { DROVER_MODEL_URL: "http://127.0.0.1:1/v1", DROVER_MODEL: "org/name" };
  expect(idsOf(await chooseModels(file, server))).toEqual(Array(7).fill("server/org/name then local/small"));
});

test.each([
  ["", { DROVER_MODEL: "gpt-5" }, 'DROVER_MODEL is "gpt-5". Write provider/model'],
  [
    "\nmodels: { router: openai/x }",
    {},
    "line 2: models.router names openai/x, which needs a key. Set OPENAI_API_KEY.",
  ],
  ["", { DROVER_MODEL_URL: "localhost:8080" }, "DROVER_MODEL_URL must be a URL"],
  ["", { DROVER_MODEL_TIMEOUT: "soon" }, "Set it to a number of seconds"],
])("%j with %j is refused", async (config, env, message) => {
  await expect(chooseModels(configFileOf(config), env)).rejects.toThrow(message);
});

test("the critic is another provider's where there is one, and a role's file can name its model", async () => {
  const env = { DROVER_MODEL: "anthropic/big", OPENAI_API_KEY: "k", ANTHROPIC_API_KEY: "k" };
  const criticWith = async (text, architect = {}) =>
    (
      await chooseModels(
        { ...configFileOf(text), specialistModels: { architect, critic: { unlike: "architect" } } },
        env,
      )
    ).specialists.critic?.map(({ id }) => id);
  expect(await criticWith("models: { fallback: anthropic/small }")).toBeUndefined();
  expect(await criticWith("models: { fallback: openai/other }")).toEqual(["openai/other"]);
  expect(await criticWith("", { model: "openai/thinker" })).toEqual(["anthropic/big"]);
});
