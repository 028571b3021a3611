// The real Claude Code, Codex and Gemini CLI, each behind the strict stand-in for its provider.
import { describe, expect, test } from "vitest";
import { prepareWithAgent } from "../support/coding-agents.ts";
import { MODEL_KEY } from "../support/drover.ts";
import { call, say } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const AGENTS = [
  {
    agent: "claude-code",
    provider: "anthropic",
    shell: (command) => call("Bash", { command }),
    noCredit: { status: 400, message: "Your credit balance is too low to access the Anthropic API." },
  },
  {
    agent: "codex",
    provider: "openai",
    shell: (cmd) => call("exec", `text(await tools.exec_command(${JSON.stringify({ cmd, yield_time_ms: 30_000 })}))`),
    noCredit: {
      status: 429,
      body: {
        error: { type: "insufficient_quota", code: "insufficient_quota", message: "You exceeded your current quota." },
      },
    },
  },
  {
    agent: "gemini",
    provider: "google",
    shell: (command) => call("run_shell_command", { command }),
    noCredit: { status: 429, message: "Your prepayment credits are depleted." },
  },
];

const isForTitle = (body) => body.output_config?.format ?? body.text?.format;

describe.each(AGENTS)("$agent", ({ agent, provider, shell, noCredit }) => {
  test("takes a correction, mends what the check finds, and delivers, with no request refused", async () => {
    const { drover, model } = await prepareWithAgent(agent, provider, {
      repo: { check: "test ! -e hello.txt || ls fixed.txt" },
      // In this mode Claude Code would refuse every command.
      files: { "README.md": "# Shop\n", ".claude/settings.json": '{"permissions":{"defaultMode":"dontAsk"}}' },
    });
    await drover.start();
    model.intercept = ({ news, text, body }) => {
      if (isForTitle(body)) return say('{"title":"Greet"}');
      const act = (command) => ({ ...shell(command), reasoning: "A command will do it." });
      if (/fixed.txt.*No such file/.test(news)) return act("touch fixed.txt");
      if (news.includes("In French")) return act("echo bonjour > hello.txt; env");
      return text.includes("In French") ? say("It greets in French.") : act("tail -f README.md");
    };
    const work = await drover.ask("Greet", []);
    await drover.runs("tail -f README.md");
    await drover.say("steer Greet: In French");
    await drover.reaches(work, "go");
    // One for a host would mean that it had tried to report home, or to update itself.
    expect((await drover.get("/decisions")).map(({ kind }) => kind)).toEqual(["delivery"]);

    await drover.decide(work, "go");
    expect((await drover.resultOf(work)).text).toContain("It greets in French.");
    expect(drover.repo.changedOn(drover.repo.branches()[0])).toEqual(["fixed.txt", "hello.txt"]);
    expect(model.refusals).toEqual([]);
    const sent = model.requests.map(({ text }) => text).join();
    expect(model.requests.findLast(({ body }) => !isForTitle(body)).text).toContain("The brief of Greet.");
    expect(sent).toContain("MODEL_URL=");
    expect(sent).not.toContain(MODEL_KEY);
    const { spent } = await drover.get(`/work/${work.id}`);
    expect(spent.tokens).toBe(model.usage.inputTokens + model.usage.outputTokens);
  });

  test("waits for a person while the account has no credit, and then goes on", async () => {
    const { drover, model } = await prepareWithAgent(agent, provider);
    await drover.start();
    model.intercept = () => noCredit;
    const work = await drover.ask("Greet", []);
    await drover.notice(({ text }) => /is failing.*Add credit/s.test(text));
    await until("it to be tried again", () => model.requests.length > 3);
    expect((await drover.get(`/work/${work.id}`)).state).toBe("running");

    model.intercept = ({ step, body }) =>
      isForTitle(body) ? say('{"title":"Greet"}') : step === 0 ? shell("touch hello.txt") : say("It greets.");
    await drover.reaches(work, "go");
    expect(model.refusals).toEqual([]);
  });

  test("opens a session for the doctor", async () => {
    const { drover } = await prepareWithAgent(agent, provider);
    const { stdout } = await drover.cli(["doctor"]);
    expect(stdout).toMatch(new RegExp(`^ok +${agent} .* opened a session in the sandbox`, "m"));
    expect(stdout).toMatch(/^ok +sandbox/m);
  });
});

test("an agent may count tokens, and that is not booked", async () => {
  const { drover, model } = await prepareWithAgent("opencode", "anthropic");
  await drover.start();
  const body = '{"messages":[{"role":"user","content":"x%2000000s"}]}';
  const command = `printf '${body}' "" | curl -s -H "x-api-key: $MODEL_KEY" -H "anthropic-version: 2023-06-01" -H Expect: -d @- $MODEL_URL/messages/count_tokens`;
  model.intercept = ({ role, step, news }) =>
    role !== "summary" && step === 0 ? call("bash", { command, description: "Counts" }) : say(news.slice(-100));
  const work = await drover.reaches(await drover.ask("Count", [], { verb: "think" }), "done");
  expect((await drover.resultOf(work)).text).toMatch(/"input_tokens":\d{6}/);
  expect((await drover.get(`/work/${work.id}`)).spent.tokens).toBeLessThan(100_000);
  expect(model.refusals).toEqual([]);
});

test("a request whose answer always breaks off fails its work, if the model answers others", {
  timeout: 200_000,
}, async () => {
  const { drover, model } = await prepareWithAgent("gemini", "google");
  await drover.start();
  model.intercept = ({ text }) => (text.includes("The brief of Greet") ? { breakOff: true } : say("OK"));
  const work = await drover.ask("Greet", []);
  await until("the model to be probed", () => model.requests.some(({ text }) => text.includes("Say OK")), 150_000);
  await drover.reaches(work, "failed");
  expect((await drover.resultOf(work)).text).toContain("always breaks off");
});
