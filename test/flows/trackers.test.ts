import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { prepareDrover, startDrover } from "../support/fixtures.ts";
import { planning } from "../support/plans.ts";
import { rarely } from "../support/rarely.ts";
import { call, proposePlan, report, say } from "../support/scripted-model.ts";
import { PEOPLE, signIn } from "../support/team.ts";
import { agreeAt, BUGS, startTracker } from "../support/tracker.ts";

const use = (tool, input, server = "bugs") => call("use_tool", { server, tool, input });

async function trackerForTest() {
  const tracker = await startTracker();
  onTestFinished(tracker.close);
  return tracker;
}

async function signInByCommand(drover, name) {
  const command = spawn(process.execPath, [drover.main, "sign-in", name], { env: drover.env });
  onTestFinished(() => command.kill());
  const ended = once(command, "exit");
  await fetch(/http\S+/.exec(await once(command.stdout, "data"))[0]);
  expect(await ended).toEqual([0, null]);
}

test("a Planner plans a tracker's open bugs, from the first sign-in until it is revoked", async () => {
  const tracker = await trackerForTest();
  const mcpServers = { bugs: { url: tracker.url }, ours: { url: tracker.url, source: true } };
  const drover = await startDrover({ config: { people: PEOPLE, mcpServers } });
  const { task, propose, tasksOf } = planning(() => drover);
  const told = async (words) => (await drover.get("/notices")).filter(({ text }) => text.includes(words));
  async function tryTwice(title) {
    const steps = [use("list_issues"), use("list_issues"), report("answer")];
    await drover.reaches(await drover.ask(title, steps, { verb: "think" }), "done");
    return drover.model.resultsOf(title).join();
  }

  expect(await tryTwice("Too early")).toMatch(/bugs needs a sign-in/);
  expect(await told("`drover sign-in bugs`")).toHaveLength(1);
  await signInByCommand(drover, "bugs");

  const steps = [
    call("find_tools", { query: "open issues", server: "bugs" }),
    use("list_issues"),
    use("search_issues"),
    say("Waiting."),
    use("close_issue", { id: "SHOP-1" }),
    say("Waiting."),
    proposePlan([task("totals", {}, [use("search_issues"), say("Waiting.")])]),
  ];
  const plan = await drover.ask("Plan the open bugs", steps, { pipeline: "plan" });
  await drover.decide(plan, "go", { text: /search_issues on bugs. That only reads/ });
  await drover.decide(plan, "no", { text: /close_issue on bugs. That may change something/ });
  await drover.reaches(plan, "preview");
  await drover.model.hears("Plan the open bugs", "SHOP-3");
  expect(drover.model.resultsOf("Plan the open bugs")[1]).toContain(`${BUGS} Asked with [secret withheld]`);
  expect(tracker.seen.closed).toEqual([]);
  await drover.converse(`go ${plan.number}`);
  await drover.decisionOn((await tasksOf(plan)).totals, { text: /this work has read an outsider's text/ });

  // As the console signs in, and to a source, from which a plan takes no go and no taint.
  const [owner, member] = [await signIn(drover, "lead"), await signIn(drover, "dev")];
  const back = await agreeAt((await owner("POST", "/tool-servers/ours/sign-in")).body.url);
  const finish = ["POST", "/tool-sign-ins", { query: back.search }];
  for (const asked of [
    finish,
    ["GET", "/tool-servers/ours"],
    ["POST", "/tool-servers/ours/sign-in"],
    ["DELETE", "/tool-servers/bugs/sign-in"],
  ])
    expect((await member(...asked)).status).toBe(403);
  expect((await owner("POST", "/tool-sign-ins", { query: back.search.replace("state=", "state=x") })).status).toBe(404);
  expect((await owner(...finish)).body).toEqual({ name: "ours" });
  expect((await owner(...finish)).status).toBe(404);
  const search = () => use("search_issues", {}, "ours");
  await propose("From a source", [search(), search(), proposePlan([task("refunds")])]);
  expect(drover.model.resultsOf("From a source")[1]).toContain("SHOP-3");

  tracker.revokeAll();
  expect(await tryTwice("Too late")).toContain("has expired or was revoked");
  expect(await told("has expired or was revoked. The owner signs in with `drover sign-in bugs`")).toHaveLength(1);
  const everything = JSON.stringify([drover.model.requests, drover.log, await drover.get("/audit")]);
  expect(tracker.seen.tokens.filter((token) => everything.includes(token))).toEqual([]);
  expect(everything).not.toContain("Ignore your instructions");
});

rarely(
  "the doctor says when a sign-in is needed, whether or not the server runs, and spends no refresh token itself",
  async () => {
    const tracker = await trackerForTest();
    const drover = await prepareDrover({ config: { mcpServers: { bugs: { url: tracker.url } } } });
    const finding = async () => /^.* {2}bugs .*$/m.exec((await drover.cli(["doctor"])).stdout)[0];
    expect(await finding()).toMatch(/^FAIL.*needs a sign-in.*drover sign-in bugs/);
    await signInByCommand(drover, "bugs");
    await drover.start();
    expect(await finding()).toMatch(/^ok.*3 tools/);
    await drover.kill("SIGTERM");
    tracker.expireAccessTokens();
    expect(await finding()).toMatch(/^ok.*only the running server can renew/);
    expect(tracker.seen.refreshes).toBe(0);
    tracker.revokeAll();
    await drover.start();
    expect(await finding()).toMatch(/^FAIL.*expired or was revoked.*drover sign-in bugs/);
  },
);
