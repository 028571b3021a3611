import { expect, onTestFinished, test } from "vitest";
import { HOUR } from "../support/clock.ts";
import { prepareDrover, shareDrover, startDrover } from "../support/fixtures.ts";
import { bash, done, report, ScriptedModel, write } from "../support/scripted-model.ts";

let drover;
shareDrover({ env: { DROVER_MODEL_TIMEOUT: "2" }, hasClock: true }, (shared) => {
  drover = shared;
});

const failing =
  (...faults) =>
  () =>
    faults.shift();
const blockages = async (own) => (await own.get("/notices")).filter(({ kind }) => kind === "blocked");

test.each([
  ["overload", { status: 529 }],
  ["an empty answer", { text: " " }],
  ["a stream that breaks off", { text: "Half an ans", breakOff: true }],
  ["a stream that hangs", { text: "Half an ans", hang: true }],
  ["an answer that runs out of room", { text: "Half an ans", finish: "length" }],
])("%s is tried again, and the person never notices", async (_, fault) => {
  drover.model.intercept = failing(fault, { text: "A whole answer." });
  expect(await drover.converse("hello")).toMatchObject({ kind: "answer", text: "A whole answer." });
});

test("Retry-After is obeyed", async () => {
  drover.model.intercept = failing({ status: 429, headers: { "retry-after": "2" } });
  await drover.converse("hello");
  const [refused, accepted] = drover.model.requests;
  expect(accepted.at - refused.at).toBeGreaterThanOrEqual(1990);
});

test("a request that the provider will never take fails, with its reason, and the next one works", async () => {
  drover.model.intercept = failing({ status: 400, message: "Unsupported parameter" });
  expect(await drover.converse("hello")).toMatchObject({
    kind: "failure",
    text: expect.stringContaining("Unsupported parameter"),
  });
  expect((await drover.converse("again")).kind).toBe("answer");
});

test.runIf(process.env.ALL_TESTS)(
  "at a full window the transcript shrinks, and the brief and a correction survive word for word",
  async () => {
    let steps = 0;
    const refusals = [
      { status: 400, message: "This model's maximum context length is 6000 tokens" },
      { status: 429, message: "Request too large for it on tokens per min (TPM): Limit 300000, Requested 300001." },
    ];
    drover.model.intercept = ({ role, text }) => role === "worker" && text.length > 25_000 && refusals.reverse()[0];
    const script = () => (++steps === 1 ? bash("sleep 64") : steps < 12 ? bash("seq 1500") : report("answer"));
    const work = await drover.ask("Verbose", script, { verb: "think" });
    await drover.runs("sleep 64");
    await drover.say("steer Verbose: keep it in euros");
    await drover.reaches(work, "done");
    const { text } = drover.model.requestsOf("Verbose").at(-1);
    expect(text).toMatch(/The brief of Verbose\..*keep it in euros.*set aside to save room: recall ent_/s);
  },
);

test("a window that cannot shrink enough fails the work instead of looping", async () => {
  drover.model.intercept = ({ role }) => role === "worker" && { status: 400, message: "prompt is too long" };
  const work = await drover.ask("Never fits", [done()]);
  expect((await drover.resultOf(work)).text).toContain("context window");
});

test.runIf(process.env.ALL_TESTS)(
  "seconds of answers that break off only delay a message and running work",
  async () => {
    let endsAt;
    const breakOff = () => {
      endsAt ??= Date.now() + 3000;
      return Date.now() < endsAt && { text: "Half an ans", breakOff: true };
    };
    drover.model.intercept = ({ role }) => role === "worker" && breakOff();
    const work = await drover.ask("Unlucky", [report("answer")], { verb: "think" });
    await drover.model.hears("Unlucky", "Unlucky");
    drover.model.intercept = breakOff;
    const id = await drover.say("hello");
    await drover.notice(({ kind, replyTo }) => kind === "answer" && replyTo === id);
    await drover.reaches(work, "done");
  },
);

test("a spend limit keeps the work, and the owner is told what to do", async () => {
  const message = "You have reached your specified API usage limits.";
  drover.model.intercept = ({ role }) => role === "worker" && { status: 400, message };
  const work = await drover.ask("Costly", [report("answer")], { verb: "think" });
  await drover.notice(({ kind, text }) => kind === "blocked" && text.includes("raise the spending limit"));
  drover.model.intercept = () => undefined;
  await drover.reaches(work, "done");
});

test("an outage is told once, keeps every message, and passes by itself", async () => {
  const own = await startDrover();
  own.model.intercept = () => ({ status: 401, message: "Incorrect API key" });
  const ids = [await own.say("one"), await own.say("two")];
  await own.notice(({ kind }) => kind === "blocked");
  expect((await own.get("/status")).problems.join()).toContain("Incorrect API key");
  own.model.intercept = failing({ status: 401 });
  for (const id of ids) await own.notice(({ kind, replyTo }) => kind === "answer" && replyTo === id);
  expect(await blockages(own)).toEqual([
    expect.objectContaining({ replyTo: ids[0], text: expect.stringContaining("HTTP 401") }),
  ]);
  expect((await own.get("/status")).problems).toEqual([]);
});

test.runIf(process.env.ALL_TESTS)(
  "each role has its model; a long Retry-After moves one provider's calls to the fallback, without the other's reasoning",
  async () => {
    const own = await prepareDrover({
      env: { DROVER_MODEL_URL: "", DROVER_MODEL: "", DEEPSEEK_API_KEY: "deepseek-test-key" },
    });
    const spare = await ScriptedModel.start();
    onTestFinished(spare.close);
    own.configure({
      providers: { deepseek: { url: own.model.url }, spare: { url: spare.url } },
      models: { router: "deepseek/deepseek-v4-flash", fallback: "spare/small" },
    });
    await own.start();
    const steps = [
      { ...write("a.txt"), reasoning: "First I write." },
      { ...bash("true"), reasoning: "Then I check." },
      done(),
    ];
    spare.script("Fall back", steps);
    own.model.intercept = ({ role, step }) =>
      role === "worker" && step === 2 && { status: 429, headers: { "retry-after": "1800" } };
    await own.resultOf(await own.ask("Fall back", steps, { go: true }));
    await own.converse("still there?");

    expect(own.model.requests.map(({ role, body }) => `${role} ${body.model}`)).toEqual([
      "router deepseek-v4-flash",
      ...Array(3).fill("worker deepseek-v4-pro"),
    ]);
    const reasoningIn = ({ body }) => body.messages.flatMap((message) => message.reasoning_content ?? []);
    expect([own.model.requests.at(-1), spare.requests[0]].map(reasoningIn)).toEqual([
      ["First I write.", "Then I check."],
      [],
    ]);
    expect((await blockages(own)).map(({ text }) => text)).toEqual([
      expect.stringContaining("Drover uses spare/small until it is back"),
    ]);
  },
);

test.runIf(process.env.ALL_TESTS)(
  "with no model it starts, keeps what it is sent, says how to connect one, and handles it once there is one",
  async () => {
    const own = await prepareDrover();
    const connected = own.env;
    own.env = { ...connected, DROVER_MODEL_URL: "", DROVER_MODEL: "" };
    await own.start();
    const { code, stdout } = await own.cli(["send", "hello", "--wait"]);
    expect([code, stdout]).toEqual([1, expect.stringContaining("set DEEPSEEK_API_KEY")]);
    expect((await own.converse("status")).text).toContain("No open work");

    own.env = connected;
    await own.restart();
    await own.notice(({ text }) => text === "Heard: hello");
  },
);

test("an idle Drover makes no call, also after a restart with work that waits for a person", async () => {
  await drover.reaches(await drover.ask("Patient", [write("a.txt"), done()]), "go");
  drover.model.requests = [];
  await drover.restart();
  await drover.clock.tick(3, HOUR);
  expect(drover.model.requests).toEqual([]);
  expect((await drover.get("/status")).work).toHaveLength(1);
});

test("a message that is too long for the model fails alone, and jams no later one", async () => {
  drover.model.intercept = ({ text }) =>
    text.includes("x".repeat(9000)) && { status: 400, message: "exceeds the available context size" };
  expect((await drover.converse("x".repeat(10_000))).text).toContain("too long for the model's context window");
  expect((await drover.converse("hi")).text).toBe("Heard: hi");
});
