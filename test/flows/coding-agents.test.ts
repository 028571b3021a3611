// The real opencode, and an agent with no patience, on a scripted model.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MODEL_KEY } from "../support/drover.ts";
import { prepareDrover, shareDrover, startDrover } from "../support/fixtures.ts";
import { Repo, writeFiles } from "../support/repo.ts";
import { call, say } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const shell = (command) => call("bash", { command, description: "Runs it" });

const SUPPORT = join(import.meta.dirname, "../support");
const IMPATIENT = `"${process.execPath}" ${SUPPORT}/impatient-agent.ts`;

let drover;
const config = {
  agents: { mine: { command: IMPATIENT }, missing: { command: "no-such-agent" } },
  sandbox: { readable: [SUPPORT] },
  budget: { workTokens: 20_000 },
};
shareDrover({ repo: { agent: "mine" }, config }, (shared) => {
  drover = shared;
  const { path } = new Repo(join(drover.folder, "lacking"), { "README.md": "Hi\n" });
  drover.configure({ repos: { ...drover.config.repos, lacking: { path, agent: "missing" } } });
});

test("opencode works in the sandbox without the key, and is steered, checked, counted and stopped like any Worker", async () => {
  const drover = await startDrover({
    repo: { agent: "opencode", check: "test ! -e hello.txt || ls fixed.txt" },
  });
  const { model } = drover;
  writeFiles(drover.home, { "skills/greeting/SKILL.md": "---\ndescription: How to greet\n---\nAlways with a bow." });
  model.intercept = ({ role }) => (role === "summary" ? say("A title") : undefined);
  const work = await drover.ask("Greet", ({ news, step, text }) => {
    if (news.includes("Keep going")) return shell("sleep 602");
    if (step === 0) return shell("sleep 601");
    if (/fixed.txt.*No such file/.test(news)) return shell("touch fixed.txt");
    const handouts = text.match(/(?<=^- )\/\S+\/(SKILL\.md|image\.gif)/gm)?.join(" ");
    if (news.includes("In French"))
      return shell(`echo bonjour > hello.txt; cat ${handouts}; env; cat ${drover.home}/config.yaml`);
    return say("It greets in French.");
  });
  await drover.runs("sleep 601");
  const screenshot = await drover.api("POST", "/attachments?name=screen.gif", "GIF89a\x01\x01\x01\x01 of the screen");
  await drover.say("steer Greet: In French", { attachments: [screenshot.body.id] });
  await drover.stopsRunning("sleep 601");
  await drover.reaches(work, "go");

  const requests = model.requestsOf("Greet");
  expect(requests[0].text).toContain("The brief of Greet.");
  expect(requests[0].headers.authorization).toBe(`Bearer ${MODEL_KEY}`);
  expect(requests.at(-1).text).toMatch(/Always with a bow.*GIF89a.{0,30} of the screen.*MODEL_URL=/s);
  expect(requests.at(-1).text).not.toMatch(new RegExp(`${MODEL_KEY}|secret withheld|speculation:`));
  const { spent } = await drover.get(`/work/${work.id}`);
  expect(spent.tokens).toBeGreaterThan(requests[0].text.length / 4);
  expect(drover.repo.branches()).toEqual([]);

  await drover.decide(work, "go");
  expect((await drover.resultOf(work)).text).toContain("It greets in French.");
  expect(drover.repo.changedOn(drover.repo.branches()[0])).toEqual(["fixed.txt", "hello.txt"]);

  await drover.say("steer Greet: Keep going");
  await drover.runs("sleep 602");
  await drover.say("stop");
  await drover.stopsRunning("sleep 602");
});

test.runIf(process.env.ALL_TESTS)(
  "work waits through no credit and broken answers, however often its agent gives up",
  async () => {
    let answer = { status: 400, message: "Your credit balance is too low." };
    const asked = [];
    drover.model.intercept = (request) => (request.role === "summary" ? asked.push(request.text) && answer : undefined);
    const work = await drover.ask("Count", [], { verb: "think", repo: "shop" });
    await drover.notice(({ text }) => /is failing.*Add credit/s.test(text));
    await until("more turns than failures are allowed", () => asked.length > 3);

    answer = { text: "Half an ans", breakOff: true };
    const before = asked.length;
    await until("a broken answer", () => asked.length > before);
    answer = say("There are three.");
    await drover.reaches(work, "done");
    expect(asked.filter((text) => !text.includes("The brief of Count."))).toEqual([]);
    expect((await drover.resultOf(work)).text).toContain("There are three.");
    expect((await drover.get("/notices")).filter(({ text }) => text.includes("is failing"))).toHaveLength(1);
  },
);

test("an answer without end is cut off at the cap, is booked, and reaches nobody", async () => {
  drover.model.intercept = ({ role }) =>
    role === "summary" ? { text: "again ".repeat(20_000), hang: true } : undefined;
  const work = await drover.reaches(await drover.ask("Go on", [], { verb: "think", repo: "shop" }), "cap");
  const { spent } = await drover.get(`/work/${work.id}`);
  expect(spent.tokens).toBeGreaterThanOrEqual(20_000);
  expect(spent.tokens).toBeLessThan(40_000);
  expect(JSON.stringify(await drover.get("/notices"))).not.toContain("again again");
});

test.runIf(process.env.ALL_TESTS)(
  "the doctor opens each agent's session in the sandbox, and names the remedy where that fails",
  async () => {
    const drover = await prepareDrover();
    const hidden = drover.useHome({ "agent.sh": "#!/bin/sh\n" });
    chmodSync(join(hidden, "agent.sh"), 0o755);
    const agents = {
      mine: { command: IMPATIENT },
      locked: { command: IMPATIENT, env: { NEEDS_LOGIN: "1" } },
      hidden: { command: `${hidden}/agent.sh` },
    };
    const repos = Object.fromEntries(Object.keys(agents).map((agent) => [agent, { path: drover.repo.path, agent }]));
    drover.configure({ agents, repos, sandbox: { readable: [SUPPORT] } });
    const { stdout } = await drover.cli(["doctor"]);
    expect(stdout).toMatch(/^ok +mine +impatient 1.0 opened a session in the sandbox/m);
    expect(stdout).toMatch(/^FAIL +locked .*It wants a login/m);
    expect(stdout).toMatch(/^FAIL +hidden .*The sandbox cannot run it.*sandbox.readable/m);
    expect(stdout).toMatch(/^ok +sandbox/m);
  },
);

test.runIf(process.env.ALL_TESTS)("an agent that cannot speak to its model is refused at the start", async () => {
  const drover = await prepareDrover({ repo: { agent: "claude-code" } });
  await expect(drover.start()).rejects.toThrow("works only with a model of anthropic");
});

test("an agent whose provider the gateway cannot serve is refused at the start", async () => {
  const drover = await prepareDrover({
    repo: { agent: "opencode" },
    env: {
      DROVER_MODEL_URL: "",
      DROVER_MODEL: "bedrock/anthropic.claude-sonnet-5-5",
      AWS_BEARER_TOKEN_BEDROCK: MODEL_KEY,
      AWS_REGION: "us-east-1",
    },
  });
  drover.configure({ providers: { bedrock: { url: new URL(drover.model.url).origin } } });
  await expect(drover.start()).rejects.toThrow(
    "cannot pass an agent's requests on to bedrock. Set `agents.opencode.model`",
  );
});

test("an agent that is not installed fails its work, and says why", async () => {
  const work = await drover.reaches(await drover.ask("Anything", [], { repo: "lacking" }), "failed");
  expect((await drover.resultOf(work)).text).toContain("`no-such-agent` did not start");
});
