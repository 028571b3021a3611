// The real clients of Bedrock, Vertex and Azure. Every credential is given outright, so none is ever looked for.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { isOwnSecret, redact } from "../../src/core/secrets.ts";
import { chooseModels } from "../../src/model/lineup.ts";
import { priceOf } from "../../src/model/prices.ts";
import { Conversation } from "../support/conversation.ts";
import { eventStream, passOn, serveFront } from "../support/fronts.ts";
import { bash, ScriptedModel } from "../support/scripted-model.ts";
import { configFileOf } from "../support/temporary.ts";

vi.stubEnv("AWS_EC2_METADATA_DISABLED", "true");
vi.stubEnv("METADATA_SERVER_DETECTION", "none");
vi.stubEnv("GOOGLE_APPLICATION_CREDENTIALS", join(tmpdir(), "no-such-key.json"));
// Only Google can exchange a key file for a token.
vi.mock("@ai-sdk/google-vertex/anthropic", async (original) => {
  const { createGoogleVertexAnthropic: create } = await original();
  return { createGoogleVertexAnthropic: (options) => create({ ...options, generateAuthToken: async () => "a-token" }) };
});

const modelOf = async (id, url, env, more = "") =>
  (
    await chooseModels(configFileOf(`providers: { ${id.split("/")[0]}: { url: "${url}", ${more} } }`), {
      DROVER_MODEL: id,
      ...env,
    })
  ).roles.router[0];

async function standIn(provider) {
  const server = await ScriptedModel.start(provider);
  onTestFinished(server.close);
  return Object.assign(server, { intercept: () => ({ ...bash("ls"), reasoning: "I look around." }) });
}

async function expectCachedAndPriced(model) {
  const conversation = Object.assign(new Conversation(), { instructions: "Be brief. ".repeat(4000) });
  expect(await conversation.ask(model)).toMatchObject({ kind: "answer" });
  const { kind, usage } = await conversation.ask(model);
  expect(kind).toBe("answer");
  expect(usage.cachedTokens / usage.inputTokens).toBeGreaterThan(0.7);
  expect(priceOf(model, usage)).toBeGreaterThan(0);
}

function profileFiles(content) {
  const folder = mkdtempSync(join(tmpdir(), "aws-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "credentials"), content);
  return { AWS_SHARED_CREDENTIALS_FILE: join(folder, "credentials"), AWS_CONFIG_FILE: join(folder, "none") };
}

test.each([
  ["a key", () => ({ AWS_BEARER_TOKEN_BEDROCK: "fake-secret-one" }), "Bearer fake-secret-one", "fake-secret-one"],
  [
    "access keys",
    () => ({ AWS_ACCESS_KEY_ID: "FAKE", AWS_SECRET_ACCESS_KEY: "fake-secret-two" }),
    "=FAKE/",
    "fake-secret-two",
  ],
  [
    "a profile",
    () => ({
      AWS_PROFILE: "work",
      ...profileFiles("[work]\naws_access_key_id=WORK\naws_secret_access_key=fake-secret-three"),
    }),
    "=WORK/",
    "fake-secret-three",
  ],
])("Claude on Bedrock works with %s, which stays secret", async (_, credentials, authorization, secret) => {
  const anthropic = await standIn("anthropic");
  const { url, requests } = await serveFront(async ({ body: { anthropic_version, anthropic_beta, ...body } }) => {
    const response = await passOn(`${anthropic.url}/messages`, { ...body, model: "claude-sonnet-5-5", stream: true });
    const events = [...(await response.text()).matchAll(/^data: (.*)/gm)];
    return eventStream(events.map(([, data]) => ["chunk", { bytes: btoa(data) }]));
  });
  await expectCachedAndPriced(
    await modelOf("bedrock/us.anthropic.claude-sonnet-5-5", url, { AWS_REGION: "us-west-2", ...credentials() }),
  );
  const { path, headers, body } = requests[1];
  expect(path).toBe("/model/us.anthropic.claude-sonnet-5-5/invoke-with-response-stream");
  expect(headers.authorization).toContain(authorization);
  expect([body.output_config, body.thinking, body.messages[1].content[0].type]).toEqual([
    { effort: "low" },
    undefined,
    "thinking",
  ]);
  expect(redact(secret)).not.toContain(secret);
});

test.each([
  ["us.amazon.nova-pro-v1:0", true],
  ["openai.gpt-oss-120b-1:0", false],
])("Bedrock's %s answers and has a price (cache points: %s)", async (name, hasPoints) => {
  const { url, requests } = await serveFront(() =>
    eventStream([
      ["contentBlockDelta", { contentBlockIndex: 0, delta: { text: "OK" } }],
      ["contentBlockStop", { contentBlockIndex: 0 }],
      ["messageStop", { stopReason: "end_turn" }],
      ["metadata", { usage: { inputTokens: 100, outputTokens: 1, totalTokens: 101 } }],
    ]),
  );
  const model = await modelOf(`bedrock/${name}`, url, { AWS_BEARER_TOKEN_BEDROCK: "fake" }, "region: us-east-1");
  const { kind, usage } = await new Conversation().ask(model);
  expect([kind, JSON.stringify(requests[0].body).includes("cachePoint")]).toEqual(["answer", hasPoints]);
  expect(priceOf(model, usage)).toBeGreaterThan(0);
});

test("Claude on Vertex is called with a token", async () => {
  const anthropic = await standIn("anthropic");
  const { url, requests } = await serveFront(({ body: { anthropic_version, ...body } }) =>
    passOn(`${anthropic.url}/messages`, { ...body, model: "claude-sonnet-5-5" }),
  );
  await expectCachedAndPriced(await modelOf("vertex/claude-sonnet-5-5", url, { GOOGLE_CLOUD_PROJECT: "shop" }));
  expect(requests[1]).toMatchObject({
    path: "/claude-sonnet-5-5:streamRawPredict",
    headers: { authorization: "Bearer a-token" },
  });
});

test("Gemini on Vertex is called with a key", async () => {
  const { url } = await standIn("google");
  await expectCachedAndPriced(await modelOf("vertex/gemini-3.8-flash", url, { GOOGLE_VERTEX_API_KEY: "fake" }));
});

test("a login that fails is an outage that names its remedy", async () => {
  const { url, requests } = await serveFront(() => new Response());
  const env = { GOOGLE_CLOUD_PROJECT: "shop" };
  const reply = await new Conversation().ask(await modelOf("vertex/gemini-3.8-flash", url, env));
  expect(reply).toMatchObject({ kind: "unavailable", reason: expect.stringContaining("gcloud auth") });
  expect(requests).toEqual([]);
});

test("an Azure deployment is asked and priced as the model behind it", async () => {
  const openai = await standIn("openai");
  const { url, requests } = await serveFront(({ body }) =>
    passOn(`${openai.url}/responses`, { ...body, model: "gpt-6.1-sol" }),
  );
  await expectCachedAndPriced(
    await modelOf("azure/prod", url, { AZURE_API_KEY: "fake" }, "aliases: { prod: gpt-6.1-sol }"),
  );
  const { path, headers, body } = requests[1];
  expect([path, headers["api-key"]]).toEqual(["/openai/v1/responses", "fake"]);
  expect(body).toMatchObject({ model: "prod", store: false, reasoning: { effort: "low" } });
  expect(body.prompt_cache_key).toBe(requests[0].body.prompt_cache_key);
  expect(body.input.filter(({ type }) => type === "reasoning")).toHaveLength(1);
});

test("a cloud's credentials choose no model, and its model keys go to no program", async () => {
  const keys = ["AWS_BEARER_TOKEN_BEDROCK", "AZURE_API_KEY", "AZURE_OPENAI_API_KEY", "GOOGLE_VERTEX_API_KEY"];
  const names = [...keys, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION", "GOOGLE_CLOUD_PROJECT"];
  const { roles } = await chooseModels(configFileOf(""), Object.fromEntries(names.map((name) => [name, "fake"])));
  expect(roles.router).toEqual([]);
  expect(names.filter(isOwnSecret)).toEqual(keys);
});

test.each([
  [{ DROVER_MODEL: "bedrock/x" }, "needs a region"],
  [{ DROVER_MODEL: "vertex/claude-sonnet-5-5", GOOGLE_VERTEX_API_KEY: "fake" }, "needs a project"],
  [{ DROVER_MODEL: "azure/x" }, "Set AZURE_API_KEY"],
  [{ DROVER_MODEL: "azure/x", AZURE_API_KEY: "fake" }, "Set AZURE_RESOURCE_NAME"],
])("%j is refused", async (env, message) => {
  await expect(chooseModels(configFileOf(""), env)).rejects.toThrow(message);
});
