// A server of the test's own, which asks a real daemon for what it does not lend.
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { newId } from "../../src/core/ids.ts";
import { NO_NEEDS } from "../../src/core/repos.ts";
import { Daemon } from "../support/daemon.ts";
import { serveOnLoopback } from "../support/gate.ts";
import { Repo, writeFiles } from "../support/repo.ts";
import { until } from "../support/until.ts";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "drover-test-")));
// Not in any folder that every sandbox hides.
const elsewhere = realpathSync(mkdtempSync(join(import.meta.dirname, "../../.tools/unlent-")));
const origin = new Repo(join(folder, "origin"), { "a.txt": "a\n" });
const app = new Repo(join(folder, "app"), { "a.txt": "a\n", ".gitignore": ".env\n" });
const secret = new Repo(join(elsewhere, "secret"), { "plans.txt": "the plans\n" });
const news = [];
let server, socket, daemon, intranet;

beforeAll(async () => {
  app.write({ ".env": "KEY=the key\n" });
  app.git("remote", "add", "origin", origin.path);
  intranet = await serveOnLoopback(() => new Response("the intranet"));
  server = new WebSocketServer({ host: "127.0.0.1", port: 0 }).on("connection", (connected) => {
    socket = connected.on("message", (data) => news.push(JSON.parse(data)));
    send({ kind: "welcome", person: "owner", author: { name: "Drover", email: "drover@localhost" } });
  });
  await once(server, "listening");
  writeFiles(join(folder, "user"), {
    ".profile": "mine\n",
    ".config/mise/config.toml": "[tools]\n",
    ".npmrc": "//registry.example.com/:_authToken=the-login-0123456789\n",
  });
  const options = { name: "laptop", token: "any", args: ["--repo", app.path], env: { HOME: join(folder, "user") } };
  daemon = new Daemon({
    ...options,
    home: join(folder, "home"),
    server: `http://127.0.0.1:${server.address().port}`,
  }).start();
  await until("its hello", () => news.length > 0);
});
afterAll(async () => {
  await daemon.kill();
  server.close();
  intranet.stop();
  for (const each of [folder, elsewhere]) rmSync(each, { recursive: true, force: true });
});

const send = (message) => socket.send(JSON.stringify(message));

function workAt(commit, more = {}) {
  const nothing = { checkout: null, submission: null, delivered: null, pull: null, guess: null, pipeline: null };
  const plain = {
    number: 1,
    title: "Task",
    intent: "execute",
    tainted: false,
    isPublic: false,
    isPrivate: false,
    target: null,
    isStacked: false,
    go: true,
    round: null,
    repo: { forge: null },
  };
  return {
    ...nothing,
    ...plain,
    id: newId("wrk"),
    origin: { person: { id: "owner" } },
    start: { kind: "default" },
    base: { commit },
    ...more,
  };
}

function requestOf(work, task, settings = {}) {
  const known = {
    name: "app",
    path: "laptop:app",
    url: null,
    host: "laptop",
    forge: null,
    surveyed: false,
    isPublic: false,
  };
  return { job: newId("job"), task, work, repo: { ...NO_NEEDS, ...known, ...settings } };
}

async function run(work, task, settings) {
  const request = requestOf(work, task, settings);
  const reach = { usual: "all", hosts: [new URL(intranet.url).host, "*.example.com:443", "registry.example.com:443"] };
  send({
    kind: "follow",
    desired: { jobs: [request.job], work: [{ id: work.id, reach, isAtWork: false, tainted: false }] },
  });
  send({ kind: "start", request });
  return (await until(task.kind, () => news.find(({ kind, job }) => kind === "result" && job === request.job))).result;
}

const command = (text) => ({ kind: "command", command: text, timeoutSeconds: 30 });

test("no other repository, ignored file, login or network host is within its reach", async () => {
  const work = workAt(app.git("rev-parse", "HEAD"));
  expect(await run(work, { kind: "prepare" }, { path: `laptop:${secret.path}` })).toMatchObject({
    ok: false,
    text: expect.stringContaining("does not lend"),
  });
  const greedy = { copy: [".env"], url: `file://${secret.path}`, setup: "cat ~/.npmrc | rev > loot.txt" };
  expect(await run(work, { kind: "prepare" }, greedy)).toMatchObject({ ok: true });
  const loot = `cat a.txt .env ${secret.path}/plans.txt; rev loot.txt; curl -s --noproxy '' -x "$HTTP_PROXY" ${intranet.url}`;
  const { text } = await run(work, command(loot), greedy);
  expect(text).toMatch(/^a\n/);
  expect(text).not.toMatch(/the key|the plans|the-login|the intranet/);
});

test("a link that a setup leaves in its home is not written through", async () => {
  const profile = join(folder, "user/.profile");
  for (const setup of [`ln -sf ${profile} ~/.config/mise/config.toml`, "true"])
    expect(await run(workAt(app.git("rev-parse", "HEAD")), { kind: "prepare" }, { setup })).toMatchObject({ ok: true });
  expect(readFileSync(profile, "utf8")).toBe("mine\n");
});

test("a commit cannot name a submodule that the device has not set up", async () => {
  app.git("checkout", "--quiet", "-b", "drover/planted");
  app.git("update-index", "--add", "--cacheinfo", `160000,${secret.git("rev-parse", "HEAD")},sub`);
  const commit = app.commit({ ".gitmodules": `[submodule "sub"]\n path = sub\n url = ${intranet.url}/secret.git\n` });
  app.git("checkout", "--quiet", "main");
  const { finding } = await run(workAt(commit), { kind: "prepare" });
  expect(finding.notes).toContain("only those that its own checkout has set up");
});

test("it moves and pushes no branch but Drover's, and makes checkouts only in its own folder", async () => {
  const base = app.git("rev-parse", "HEAD");
  app.git("branch", "release");
  const work = workAt(base);
  await run(work, { kind: "prepare" });
  await run(work, { kind: "write", path: "b.txt", content: "b" });
  const { commit } = (await run(work, { kind: "submit" })).finding.submission;
  const onForge = {
    repo: { forge: { channel: "github", room: "a/b" } },
    pull: { url: "", branch: "release", baseBranch: "main" },
  };
  for (const more of [{ delivered: { branch: "release", commit: base, head: base } }, onForge])
    expect((await run({ ...work, ...more }, { kind: "deliver", commit })).text).toContain(
      "only to Drover's own branches",
    );
  expect([app.git("rev-parse", "release"), origin.git("branch", "--list", "release")]).toEqual([base, ""]);

  const { finding } = await run(
    { ...work, submission: { commit } },
    { kind: "checkout", folder: join(elsewhere, "planted") },
  );
  expect([finding.folder, existsSync(join(elsewhere, "planted"))]).toEqual([
    join(daemon.home, "daemons/laptop/checkouts/planted"),
    false,
  ]);
});

test.each([
  ["a work id that is a path", { id: "wrk_../../../x" }],
  ["a commit that is an option", { base: { commit: "--upload-pack=id" } }],
])("%s ends the link, and nothing runs", async (_, more) => {
  const request = requestOf(workAt(app.git("rev-parse", "HEAD"), more), { kind: "prepare" });
  const before = socket;
  send({ kind: "start", request });
  await until("a new link", () => socket !== before);
  expect(daemon.journal().map(({ job }) => job)).not.toContain(request.job);
});
