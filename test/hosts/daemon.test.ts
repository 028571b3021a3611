import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Daemon, hostIs, layCable } from "../support/daemon.ts";
import { shareDrover } from "../support/fixtures.ts";
import { serveOnLoopback } from "../support/gate.ts";
import { Repo } from "../support/repo.ts";
import { bash, done, report, write } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";
import { FILES, testHost } from "./contract.ts";

const check = "test ! -e bad";
const repo = "app";
const PATROL_MS = 20_000;
let drover, daemon, app, cable, lent, kept;

const config = { people: { dev: { api: "dev" } }, watchdog: { everySeconds: PATROL_MS / 1000 } };
shareDrover({ files: FILES, repo: { check }, config, hasClock: true }, (shared) => {
  drover = shared;
  drover.configure({ repos: { ...drover.config.repos, app: { host: "laptop", check } } });
});
beforeAll(async () => {
  app = new Repo(join(drover.folder, "code"), FILES);
  [lent, kept] = await Promise.all(["lent", "kept"].map((text) => serveOnLoopback(() => new Response(text))));
  cable = await layCable(drover.url);
  const settings = { ports: Number(new URL(lent.url).port) };
  daemon = (await Daemon.pair(drover, "laptop", { server: cable.url, args: ["--repo", app.path], settings })).start();
  await hostIs(drover, "laptop", "present");
});
afterAll(() => Promise.all([daemon.kill(), lent.stop(), kept.stop()]));

async function closeTheLid() {
  cable.pull();
  await hostIs(drover, "laptop", "away");
}

describe("a node", () => testHost(() => ({ drover, name: "shop", repo: drover.repo, home: drover.home })));
describe("a device", () => testHost(() => ({ drover, name: "app", repo: app, home: daemon.home })));

test("while the device is away its work waits at no cost and takes a correction, and a command's result comes once", async () => {
  const steps = [bash("echo ran >> log.txt; until [ -e go ]; do sleep 0.3; done; rm go; echo outlived")];
  const work = await drover.ask("Lid", ({ step, text }) => steps[step] ?? (text.includes("outlived\n") ? done() : {}), {
    repo,
    go: true,
  });
  await drover.runs("sleep 0.3");
  await closeTheLid();
  expect(await drover.reaches(work, "host")).toMatchObject({ state: "waiting", host: "laptop" });
  await drover.api("POST", `/work/${work.id}/steer`, { text: "Mind the gap." });
  writeFileSync(join(daemon.home, "daemons/laptop/workspaces", work.id, "files/go"), "");
  expect((await drover.converse("still there?")).text).toBe("Heard: still there?");
  await drover.clock.tick(3, PATROL_MS);
  expect([drover.model.requestsOf("Lid").length, (await drover.get("/watchdog")).incidents]).toEqual([1, []]);
  expect((await drover.cli(["status"])).stdout).toMatch(
    /Lid: waiting for its host.*laptop \(owner's device\): away since/s,
  );

  cable.plugIn();
  const { branch } = await drover.reaches(work, "done");
  const { text } = drover.model.requestsOf("Lid").at(-1);
  expect([text.includes("Mind the gap."), text.match(/^outlived$/gm), app.show(branch, "log.txt")]).toEqual([
    true,
    ["outlived"],
    "ran",
  ]);
  expect(daemon.journal().filter((line) => line.work === work.id && line.kind === "command")).toMatchObject([
    { person: "owner", repo: "app", command: expect.stringContaining("outlived") },
  ]);
});

test("a stop, a go and a new request that come while it is away are carried out on its return", async () => {
  const stopped = await drover.ask("Stopped", [bash("sleep 72")], { repo });
  const checked = await drover.reaches(await drover.ask("Checked", [write("b.txt"), done()], { repo }), "go");
  await drover.runs("sleep 72");
  await closeTheLid();
  await drover.api("POST", `/work/${stopped.id}/stop`);
  await drover.decide(checked, "go");
  const fresh = await drover.ask("Fresh", [report("answer")], { repo, verb: "think" });
  await drover.reaches(checked, "host");
  expect(await drover.noticesOf(fresh)).toMatchObject([{ text: expect.stringContaining("once laptop is connected") }]);
  expect(drover.processes()).toContain("sleep 72");

  cable.plugIn();
  await drover.stopsRunning("sleep 72");
  await drover.reaches(fresh, "done");
  expect(app.changedOn((await drover.reaches(checked, "done")).branch)).toEqual(["b.txt"]);
});

test("a command outlives the server's crash, but not the daemon's, and then its outcome is said to be unknown", async () => {
  const work = await drover.ask("Crashes", [bash("sleep 3; echo first"), bash("sleep 73"), report("answer")], {
    repo,
    verb: "think",
  });
  await drover.runs("sleep 3");
  drover.env.DROVER_PORT = new URL(drover.url).port;
  await drover.restart();
  await drover.runs("sleep 73");
  await daemon.kill("SIGKILL");
  daemon.start();
  await drover.reaches(work, "done");
  expect(drover.model.resultsOf("Crashes")).toEqual([
    expect.stringMatching(/^first/),
    expect.stringContaining("outcome is unknown"),
  ]);
});

test("only what the device lends is reached, and no decision is asked about the rest", async () => {
  const fetching = `curl -s ${lent.url}; curl -s --noproxy '' -x "$HTTP_PROXY" ${kept.url}`;
  await drover.resultOf(
    await drover.ask("Network", [bash(fetching), bash("sleep 0.5"), report("answer")], { repo, verb: "think" }),
  );
  const { text } = drover.model.requestsOf("Network").at(-1);
  expect(drover.model.resultsOf("Network")[0]).toMatch(/^lent(?!kept)/);
  expect([text.includes("laptop does not lend 127.0.0.1"), await drover.get("/decisions")]).toEqual([true, []]);
});

test("a device lands nothing until its own settings allow that", async () => {
  const work = await drover.reaches(await drover.ask("Lands", [write("landed.txt"), done()], { repo }), "go");
  app.git("switch", "--quiet", "--detach");
  const head = app.git("rev-parse", "main");
  expect((await drover.converse(`merge ${work.number}`)).text).toContain("set `land: true` in its daemon.yaml");
  expect([app.git("rev-parse", "main"), app.git("branch", "--list", "drover/landed")]).toEqual([head, ""]);

  await daemon.kill();
  await hostIs(drover, "laptop", "away");
  writeFileSync(join(daemon.home, "daemon.yaml"), "land: true\n");
  daemon.start();
  await hostIs(drover, "laptop", "present");
  expect((await drover.converse(`merge ${work.number}`)).text).toMatch(/^Merged/);
  expect(app.git("diff", "--name-only", head, "main")).toBe("landed.txt");
});

test("a device serves only its own person's work", async () => {
  const order = encodeURIComponent(JSON.stringify({ repo }));
  await drover.post("dev", `start ${order}: Theirs`, { mention: true });
  const work = await drover.reaches(await drover.workTitled("Theirs"), "failed");
  const { details, text } = await drover.resultOf(work);
  expect(details ?? text).toContain("serves only its own person's work");
});

test("pairing is one command; a wrong token, name or address is refused with its remedy; revoking ends the daemon", async () => {
  const { stdout } = await drover.cli(["hosts", "--pair", "desk", "--person", "dev"]);
  const [, token, server] = /DROVER_DAEMON_TOKEN=(\S+) drover daemon --server (\S+) --name desk/.exec(stdout);
  const options = { home: join(drover.folder, "desk"), name: "desk", token, server, env: { PATH: drover.env.PATH } };
  for (const [wrong, remedy] of [
    [{ token: "wrong" }, "drover hosts --pair"],
    [{ name: "laptop" }, "Use --name desk"],
    [{ server: "http://drover.example.com" }, "unencrypted"],
  ]) {
    const refused = new Daemon({ ...options, ...wrong }).start();
    expect([(await refused.exited)[0], refused.log]).toEqual([1, expect.stringContaining(remedy)]);
  }
  expect((await drover.api("GET", "/status", undefined, { authorization: `Bearer ${token}` })).status).toBe(401);

  const tools = new Repo(join(drover.folder, "tools"), FILES);
  const desk = new Daemon({ ...options, args: ["--repo", tools.path], settings: { people: "owner" } }).start();
  expect(await hostIs(drover, "desk", "present")).toMatchObject({ person: "dev", repos: ["tools"] });
  const work = await drover.ask("Cut short", [bash("sleep 74")], { repo: "tools" });
  await drover.runs("sleep 74");
  await drover.api("DELETE", "/hosts/desk");
  expect([(await desk.exited)[0], desk.log]).toEqual([1, expect.stringContaining("revoked")]);
  await drover.reaches(work, "failed");
  await until("its command to end", () => !drover.processes().includes("sleep 74"));
  expect((await drover.get("/status")).repos).toEqual(["shop", "app"]);
});
