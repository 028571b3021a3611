import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { apiUrlOf, connect } from "../../src/channels/github/connect.ts";
import { git } from "../support/forge.ts";
import { startGitHub } from "../support/github.ts";
import { until } from "../support/until.ts";
import { deliver, describeForge, json, listening } from "./forge-suite.ts";

let github;

beforeAll(async () => {
  github = await startGitHub();
});

afterAll(() => github?.stop());

describeForge("GitHub", connect, () => github);

const addressOf = (repo, number) => ({ channel: "github", room: repo.room, thread: String(number) });

/** Moves this process's clock on, until the test ends. */
function skipAhead(minutes) {
  const now = Date.now;
  const spy = vi.spyOn(Date, "now").mockImplementation(() => now() + minutes * 60_000);
  onTestFinished(() => spy.mockRestore());
}

describe("logging in", () => {
  test("an App answers to its name, posts as a bot, and renews its token before it expires", async () => {
    const repo = await github.createRepo({ isPublic: false });
    const { channel, inbox, stop } = await listening(connect, github, repo, { env: github.appEnv });
    const issue = await repo.as("member").openIssue("@herder round the totals");
    expect(await inbox.next("the totals")).toMatchObject({ text: "round the totals", isAddressed: true });
    await channel.send({ key: "answer", address: addressOf(repo, issue), text: "On it" });
    expect((await inbox.next("On it")).sender).toMatchObject({ id: "herder[bot]", isBot: true, isSelf: true });
    stop();

    const login = await channel.forge.gitLogin(repo.room);
    await git(".", "-c", `http.extraHeader=Authorization: ${login}`, "ls-remote", repo.gitUrl);
    expect(await channel.forge.gitLogin(repo.room)).toBe(login);
    skipAhead(55);
    expect(await channel.forge.gitLogin(repo.room)).not.toBe(login);
  });

  test("an App's key may be a file or one line, and a mangled one is refused without being shown", async () => {
    const repo = await github.createRepo();
    const key = github.appEnv.DROVER_GITHUB_APP_KEY;
    const withKey = (value) => connect({ env: { ...github.appEnv, DROVER_GITHUB_APP_KEY: value }, ...github.settings });
    const file = join(repo.server.folder, "app.pem");
    writeFileSync(file, key);
    for (const form of [file, key.replaceAll("\n", "\\n")]) {
      expect(await (await withKey(form)).forge.isPublic(repo.room)).toBe(true);
    }
    const { message } = await withKey(key.slice(40)).catch((error) => error);
    expect(message).toContain("DROVER_GITHUB_APP_KEY is neither a key");
    expect(message).not.toContain(key.slice(40, 60));
  });

  test("an App that GitHub does not know gives one report, which names its variables", async () => {
    const env = { ...github.appEnv, DROVER_GITHUB_APP_ID: "999" };
    const { inbox, gate } = await listening(connect, github, await github.createRepo(), { env });
    await until("more attempts", () => gate.seen.length > 2);
    expect(inbox.problems).toEqual([expect.stringContaining("DROVER_GITHUB_APP_ID")]);
  });

  test.each([
    ["https://github.com", "https://api.github.com"],
    ["https://acme.ghe.com", "https://api.acme.ghe.com"],
    ["https://git.example.com", "https://git.example.com/api/v3"],
  ])("%s has its API at %s, and either will do as the url", async (site, api) => {
    for (const url of [site, api]) {
      expect(apiUrlOf(url)).toBe(api);
      expect((await connect({ env: github.env, url: `${url}/` })).forge.webUrl).toBe(site);
    }
  });
});

describe("the rate limit", () => {
  test("polls of a quiet repository are all answered with 304, which is free", async () => {
    const { gate } = await listening(connect, github, await github.createRepo({ files: { "a.js": "" } }));
    gate.seen.length = 0;
    await until("two more polls", () => gate.seen.length > 14);
    expect(new Set(gate.seen.map(({ status }) => status))).toEqual(new Set([304]));
  });

  test("a full page that has not changed does not hide the next", async () => {
    const repo = await github.createRepo();
    const channel = await connect({ env: github.env, ...github.settings });
    const issue = await repo.as("member").openIssue("Busy");
    for (let count = 0; count < 100; count++) await repo.as("member").comment(issue, "more");
    const message = { key: "the 101st", address: addressOf(repo, issue), text: "An answer" };
    const posts = await channel.send(message);
    expect(await channel.findSent(message)).toEqual(posts);
  });

  const inTenMinutes = () => String(Math.round(Date.now() / 1000) + 600);
  test.each([
    ["primary", () => json(403, "Used up", { "x-ratelimit-remaining": "0", "x-ratelimit-reset": inTenMinutes() })],
    ["secondary", () => json(403, "Slow down", { "retry-after": "600" })],
    ["unnamed", () => json(403, "You have exceeded a secondary rate limit")],
  ])("after a %s limit nothing is asked until it resets, and nothing is lost", async (_kind, refusal) => {
    const repo = await github.createRepo();
    const { inbox, gate } = await listening(connect, github, repo, { pollSeconds: 0.02 });
    gate.intercept = refusal;
    await until("the report", () => inbox.problem);
    await repo.as("member").openIssue("Meanwhile");
    expect(gate.seen.filter(({ status }) => status === 403)).toHaveLength(1);
    gate.open();
    skipAhead(11);
    await inbox.next("Meanwhile");
    expect(inbox.problems).toEqual([expect.stringContaining("rate limit")]);
  });
});

describe("CI", () => {
  test("a failed workflow arrives alike by webhook and poll, gives its log, and runs again", async () => {
    const repo = await github.createRepo({ files: { "a.js": "" } });
    const hooked = await listening(connect, github, repo, { webhook: {} });
    const polled = await listening(connect, github, repo);
    const commit = await repo.head();
    const lines = [...Array(2000).fill("ok"), "expected 2", "##[error]Exit code 1", ...Array(2000).fill("cleaning")];
    const log = lines.map((line) => `2026-01-01T00:00:00.0000000Z ${line}`).join("\n");
    await repo.as("member").runWorkflow(commit, { name: "Lint", conclusion: "success" });
    const run = await repo.as("member").runWorkflow(commit, { log });

    const arrival = await hooked.inbox.next("CI failed");
    expect(arrival.what).toMatchObject({ kind: "check", commit, isFork: false, isOnDefaultBranch: true });
    expect(await polled.inbox.next("CI failed")).toEqual(arrival);

    const { forge } = hooked.channel;
    const failed = await forge.failedChecks(repo.room, commit);
    expect(failed).toMatchObject([{ name: "CI / test", log: expect.stringContaining("expected 2\n##[error]") }]);
    expect(failed[0].log.length).toBeLessThanOrEqual(8000);
    expect(await forge.rerunFailed(repo.room, commit)).toEqual(["CI"]);
    expect(run.run_attempt).toBe(2);
    expect(await forge.failedChecks(repo.room, commit)).toEqual([]);
  });

  test("of another App's check runs only the latest counts, and a job of Actions is not told twice", async () => {
    const repo = await github.createRepo({ files: { "a.js": "" } });
    const { channel, inbox } = await listening(connect, github, repo, { webhook: {} });
    const commit = await repo.head();
    const finish = (name, conclusion) => {
      const output = { title: "Coverage", summary: "Down to 40%" };
      return repo
        .as("owner")
        .call("POST", "/check-runs", { name, status: "completed", conclusion, head_sha: commit, output });
    };
    await finish("style", "failure");
    await finish("style", "success");
    const run = await finish("coverage", "failure");
    expect((await inbox.next("coverage failed")).what).toMatchObject({ commit, isOnDefaultBranch: true });
    const failed = await channel.forge.failedChecks(repo.room, commit);
    expect(failed).toMatchObject([{ name: "coverage", log: "Coverage\n\nDown to 40%" }]);

    const check_run = { ...run, id: run.id + 1, app: { slug: "github-actions" } };
    await deliver(
      channel,
      "check_run",
      JSON.stringify({ action: "completed", check_run, repository: await repo.read("") }),
    );
    expect(inbox.arrivals.at(-1).what).toEqual({ kind: "noise", reason: "a job's result comes with its workflow run" });
  });
});
