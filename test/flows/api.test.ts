import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { forOutput } from "../../src/cli/common/markdown.ts";
import { homeOf, readHomeFile } from "../../src/core/home.ts";
import { TOKEN } from "../support/drover.ts";
import { prepareDrover, shareDrover, startDrover } from "../support/fixtures.ts";
import { Repo } from "../support/repo.ts";
import { bash, done, report, write } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

let drover;
shareDrover({ env: { DATABASE_URL: "postgres://someone-else" } }, (shared) => {
  drover = shared;
});

test.each([
  ["no token", { authorization: "" }],
  ["a wrong token", { authorization: "Bearer wrong" }],
  ["a proxy that calls it local", { authorization: "", "x-forwarded-for": "127.0.0.1", "x-real-ip": "127.0.0.1" }],
])("a caller with %s is refused on every route", async (_, headers) => {
  const routes = [
    "POST /messages",
    "GET /notices",
    "GET /work",
    "POST /work/1/stop",
    "POST /stop",
    "GET /decisions",
    "POST /decisions/dec_x",
    "GET /objects/1",
    "GET /status",
    "GET /changes",
    "GET /rules",
    "GET /unknown",
  ];
  for (const route of routes) {
    const { status, body } = await drover.api(...route.split(" "), undefined, headers);
    expect([route, status, body.error.code]).toEqual([route, 401, "unauthorized"]);
  }
});

test.each(
  [
    ["POST", "/messages", "{not json", 400, "not JSON"],
    ["POST", "/messages", [], 400, "must be a JSON object"],
    ["POST", "/messages", { text: 7 }, 400, "`text` must be text"],
    ["POST", "/messages", { text: " \n" }, 400, "`text` is empty"],
    ["POST", "/messages", { text: "x", go: "yes" }, 400, "`go` must be true or false"],
    ["POST", "/messages", { text: "x".repeat(100_001) }, 413, "over 100,000 characters"],
    ["POST", "/messages", { text: "x".repeat(1_100_000) }, 413, "over 1 MB"],
    ["POST", "/messages", `${"[".repeat(400_000)}${"]".repeat(400_000)}`, 400, "JSON"],
    ["GET", "/notices?limit=1001", undefined, 400, "from 1 to 1000"],
    ["GET", "/work?limit=many", undefined, 400, "from 1 to 1000"],
    ["GET", "/objects/wrk_%00'--", undefined, 404, "nothing with the id"],
    ["POST", "/work/wrk_nope/stop", undefined, 404, "no task"],
    ["POST", "/decisions/dec_nope", { answer: "go" }, 404, "no such decision"],
    ["POST", "/decisions/dec_nope", {}, 400, "`answer` must be text"],
    ["GET", "/nowhere", undefined, 404, "no route"],
  ].map(([method, path, body, status, message]) => ({ method, path, body, status, message })),
)("$method $path is refused: $message", async ({ method, path, body, status, message }) => {
  const error = { code: expect.any(String), message: expect.stringContaining(message) };
  expect(await drover.api(method, path, body)).toEqual({ status, body: { error } });
  expect((await fetch(`${drover.url}/healthz`)).status).toBe(200);
});

test("a body may come in chunks", async () => {
  const body = new Blob([JSON.stringify({ text: "status" })]).stream();
  const headers = { authorization: `Bearer ${TOKEN}` };
  expect((await fetch(`${drover.url}/api/messages`, { method: "POST", headers, body, duplex: "half" })).status).toBe(
    202,
  );
});

test("odd characters in a message are kept as text", async () => {
  const { replyTo } = await drover.converse("a\0b \ud83d '); drop table events; -- 你好 🐑");
  expect((await drover.get(`/objects/${replyTo}`)).text).toBe("a\uFFFDb \uFFFD '); drop table events; -- 你好 🐑");
});

test("a list gives the newest, oldest first", async () => {
  for (const text of ["1st", "2nd", "3rd"]) await drover.converse(text);
  expect((await drover.get("/notices?limit=2")).map(({ text }) => text)).toEqual(["Heard: 2nd", "Heard: 3rd"]);
});

test("send --go --wait prints the briefing and the result; without a go it returns at the decision", async () => {
  for (const title of ["With go", "Without"]) drover.model.script(title, [write("a.txt"), done()]);
  const delivered = await drover.cli(["send", "start: With go", "--go", "--wait"]);
  expect(delivered).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/On it: #\d+ With go.*is done.*Branch `drover\/with-go-/s),
  });

  expect((await drover.cli(["send", "start: Without", "--wait"])).stdout).toContain("Deliver #");
  expect((await drover.cli(["status"])).stdout).toMatch(
    /Without: waiting for a go.*Needs you:.*for your merge.*Today: /s,
  );
  expect((await drover.cli(["send", "go", "--wait"])).stdout).toContain("Branch `drover/without-");
  const laidOut = await forOutput("**Risk: read.** Branch `a`", { isTTY: true, columns: 80 });
  expect(stripVTControlCharacters(laidOut)).toBe("Risk: read. Branch a");
});

test("send --wait fails when the work does, and a Worker's text cannot drive the terminal", async () => {
  drover.model.script("Doomed", [report("failed", "No \u001b]0;title\u0007\u001b[2Jluck")]);
  expect(await drover.cli(["send", "start: Doomed", "--wait"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("No luck"),
  });
});

test("the commands say what to do about a wrong token, and about no server", async () => {
  expect(await drover.cli(["status"], { DROVER_TOKEN: "wrong" })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Wrong or missing token"),
  });
  const idle = await prepareDrover();
  expect(await idle.cli(["send", "hello"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Start it with `drover start`"),
  });
});

test("a second server on the same home is refused, and the first goes on", async () => {
  expect(await drover.cli(["start"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Another Drover is already running"),
  });
  expect((await drover.cli(["send", "still there?", "--wait"])).stdout).toContain("Heard: still there?");
});

test("it starts with only --repo: no settings file, and a token that it makes and keeps private", async () => {
  const own = await prepareDrover({ env: { DROVER_TOKEN: "" } });
  rmSync(join(own.home, "config.yaml"));
  await own.start("--repo", own.repo.path, "--check", "test -e a.txt");
  expect(statSync(join(own.home, "token")).mode & 0o777).toBe(0o600);
  expect(own.log).not.toContain(readFileSync(join(own.home, "token"), "utf8").trim());
  own.model.script("Plain", [write("a.txt"), done()]);
  expect((await own.cli(["send", "start: Plain", "--go", "--wait"])).stdout).toContain("check `test -e a.txt` passed");
});

test("a path that is no repository, an empty repository and wrong settings each stop the start with a clear error", async () => {
  const own = await prepareDrover();
  const errorOf = async (...args) => (await own.cli(["start", ...args])).stderr;
  const folder = join(own.folder, "plain");
  mkdirSync(folder);
  expect(await errorOf("--repo", folder)).toBe(
    `drover: --repo is not a git repository (${folder}). Run \`git init\` there, or fix the path.\n`,
  );
  expect(await errorOf("--repo", new Repo(join(own.folder, "empty")).path)).toContain(
    "is an empty repository, with no commits",
  );
  writeFileSync(join(own.home, "config.yaml"), `# Mine\nrepos:\n  shop:\n    path: ${folder}\n`);
  expect(await errorOf()).toContain("config.yaml, line 4: repos.shop.path is not a git repository");
});

test.runIf(process.env.ALL_TESTS)("one missing repository holds up only its own work, until it is back", async () => {
  const own = await prepareDrover({ config: { watchdog: { everySeconds: 1 } } });
  const path = join(own.folder, "unmounted");
  own.configure({ repos: { ...own.config.repos, away: { path } } });
  await own.start();
  const problems = async () => (await own.get("/status")).problems.join();
  expect(await problems()).toContain("repos.away.path does not exist");
  const early = await own.ask("Early", [write("a.txt"), done()], { repo: "away" });
  expect((await own.resultOf(early)).text).toContain(path);
  const repo = new Repo(path, { "README.md": "# Away\n" });
  await until("the problem to clear", async () => (await problems()) === "");
  const work = await own.ask("Late", [write("a.txt"), done()], { go: true, repo: "away" });
  expect(repo.changedOn((await own.reaches(work, "done")).branch)).toEqual(["a.txt"]);
});

test.runIf(process.env.ALL_TESTS).each(["its log", "healthz"])(
  "SIGTERM ends a start that has come as far as %s",
  async (moment) => {
    const own = await prepareDrover();
    const started = own.start().catch(() => {});
    const { log, url } = homeOf(own.env);
    const isThere = async () =>
      moment === "healthz" ? readHomeFile(url) && (await fetch(`${readHomeFile(url)}/healthz`)).ok : readHomeFile(log);
    await until(moment, isThere);
    await own.kill("SIGTERM");
    await started;
    expect(await own.exited).toEqual([0, null]);
    expect(own.log).not.toContain("No sandbox");
  },
);

test.runIf(process.env.ALL_TESTS)(
  "a repository that goes missing fails the work with its reason, and the work can go on once it is back",
  async () => {
    const own = await startDrover();
    const work = await own.ask("Homeless", [bash(`sleep 65`), write("a.txt"), done(), done()], { go: true });
    await own.runs("sleep 65");
    const head = join(own.repo.path, ".git/HEAD");
    const saved = readFileSync(head);
    rmSync(head);
    await own.converse("steer Homeless: finish");
    expect((await own.resultOf(work)).text).toContain("could not be delivered");
    writeFileSync(head, saved);
    await own.converse("steer Homeless: try again");
    expect(own.repo.changedOn((await own.reaches(work, "done")).branch)).toEqual(["a.txt"]);
  },
);
