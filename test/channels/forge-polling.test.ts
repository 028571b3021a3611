// Polling within the rate limit, red CI of every kind, screenshots and renamed repositories.
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { PageCache } from "../../src/channels/forges/page-cache.ts";
import { isDue, RateLimit } from "../../src/channels/forges/rate-limit.ts";
import { isTakenOver } from "../../src/channels/forges/renames.ts";
import { connect as connectGitea } from "../../src/channels/gitea/connect.ts";
import { connect } from "../../src/channels/github/connect.ts";
import { serveOnLoopback } from "../support/gate.ts";
import { startGitea } from "../support/gitea.ts";
import { startGitHub } from "../support/github.ts";
import { rarely } from "../support/rarely.ts";
import { until } from "../support/until.ts";
import { deliver, json, listening } from "./forge-suite.ts";

const FILES = { "a.js": "" };
const QUEUES_COMMIT = "9".repeat(40);

let github;
let repo;
let commits = 0;

beforeAll(async () => {
  github = await startGitHub();
  repo = await github.createRepo({ files: FILES, isPublic: false });
});

afterAll(() => github?.stop());

const newCommit = () => String(++commits).padStart(40, "a");
const redirect = (status, location) => new Response(null, { status, headers: { location } });
const leaving = (remaining) => ({
  "x-ratelimit-limit": "5000",
  "x-ratelimit-remaining": String(remaining),
  "x-ratelimit-reset": String(Math.round(Date.now() / 1000) + 600),
});

function skipAhead(minutes) {
  const now = Date.now;
  const spy = vi.spyOn(Date, "now").mockImplementation(() => now() + minutes * 60_000);
  onTestFinished(() => spy.mockRestore());
}

async function pollsTwice(gate) {
  const polls = () => gate.seen.filter(({ path }) => path.endsWith("/issues/comments")).length;
  const before = polls();
  await until("two more polls", () => polls() > before + 2);
}

describe("the rate limit", () => {
  test("the cache holds a whole round of large pages", () => {
    const cache = new PageCache();
    const run = (id) => ({
      id,
      links: Array.from({ length: 200 }, (_, link) => `https://example.com/a/repository/that/has/links/${link}`),
    });
    const body = JSON.stringify(Array.from({ length: 30 }, (_, id) => run(id)));
    for (let page = 0; page < 30; page++) cache.keep(`/${page}`, { body, etag: "1", link: null, total: 0 });
    expect(30 * body.length).toBeGreaterThan(9_000_000);
    expect(cache.get("/0").body).toBe(body);
  });

  test.each([
    [2500, 60],
    [2000, 30],
    [1300, 12],
    [1001, 6],
    [1000, 0],
  ])("with %i of 5,000 requests left, %i rounds of 60 are polled", (remaining, polled) => {
    const limit = new RateLimit();
    limit.note("rest", new Response(null, { headers: leaving(remaining) }));
    limit.note("graphql", new Response(null, { headers: leaving(0) }));
    expect(Array.from({ length: 60 }, (_, round) => isDue(round, limit.slowdown())).filter(Boolean)).toHaveLength(
      polled,
    );
    expect(limit.isUsedUp("rest")).toBe(false);
  });

  test("polling leaves the reserve for posting, says so, and catches up after the reset", async () => {
    const issue = await repo.as("member").openIssue("A question");
    const { channel, inbox, gate } = await listening(connect, github, repo, { pollSeconds: 0.02 });
    gate.intercept = async (_request, pass) => {
      const response = await pass();
      const headers = { ...Object.fromEntries(response.headers), ...leaving(900) };
      return new Response(response.body, { status: response.status, headers });
    };
    await until("the report", () => inbox.problem?.includes("kept for posting"));
    gate.seen.length = 0;
    await repo.as("member").comment(issue, "Meanwhile");
    await channel.send({
      key: "1",
      address: { channel: "github", room: repo.room, thread: String(issue) },
      text: "Yes",
    });
    expect(gate.seen.filter(({ path }) => !path.includes(`/issues/${issue}`))).toEqual([]);

    gate.open();
    skipAhead(11);
    await inbox.next("Meanwhile");
  });

  test("a commit whose CI is running is read only every few minutes, and then tells what has failed", async () => {
    const { forge } = await connect({ env: github.env, ...github.settings });
    const commit = newCommit();
    await repo.as("member").runWorkflow(commit);
    await forge.rerunFailed(repo.room, commit);
    expect(await forge.failures(repo.room, commit)).toEqual([]);
    await repo.as("member").runWorkflow(commit, { name: "lint" });
    expect(await forge.failures(repo.room, commit)).toEqual([]);
    skipAhead(5);
    expect(await forge.failures(repo.room, commit)).toMatchObject([{ name: "lint" }]);
  });

  test("check runs that the token may not see are asked for once, since a refusal is not free", async () => {
    const { gate } = await listening(connect, github, repo, { pollSeconds: 0.02 });
    gate.intercept = ({ path }, pass) => (path.endsWith("/check-runs") ? json(403, "Resource not accessible") : pass());
    await pollsTwice(gate);
    expect(gate.seen.filter(({ status }) => status === 403)).toHaveLength(1);
  });

  test("a commit that GitHub cannot find hides no other commit's failures", async () => {
    const { channel, gate } = await listening(connect, github, repo, { rooms: [] });
    const [gone, commit] = [newCommit(), await repo.as("member").push("nightly", { "b.js": "" })];
    gate.intercept = ({ path }, pass) => (path.includes(`/commits/${gone}`) ? json(404, "Not Found") : pass());
    await repo.as("member").setStatus(commit, { name: "nightly" });
    expect(await channel.forge.failures(repo.room, gone)).toEqual([]);
    expect(await channel.forge.failures(repo.room, commit)).toMatchObject([{ name: "nightly" }]);
  });
});

describe("red CI", () => {
  test("a job that times out has failed, and one that a person cancels has not", async () => {
    const own = await github.createRepo({ files: FILES });
    const hooked = await listening(connect, github, own, { webhook: {} });
    const polled = await listening(connect, github, own);
    const commit = await own.head();
    await own.as("member").runWorkflow(commit, { name: "Deploy", conclusion: "cancelled" });
    await own.as("member").runWorkflow(commit, { conclusion: "timed_out", log: "waiting for the database" });
    expect(await hooked.inbox.next("CI timed out")).toEqual(await polled.inbox.next("CI timed out"));
    const { forge } = polled.channel;
    expect(await forge.failedChecks(own.room, commit)).toMatchObject([
      { name: "CI / test", log: expect.stringMatching(/the database\n.*maximum execution time/) },
    ]);
    expect(await forge.rerunFailed(own.room, commit)).toEqual(["CI"]);
  });

  test("a log's host that is gone or refuses hides no failure, and is not taken for GitHub", async () => {
    const { channel, gate } = await listening(connect, github, repo, { rooms: [] });
    const commit = newCommit();
    for (const name of ["CI", "Lint"]) await repo.as("member").runWorkflow(commit, { name });
    const host = await serveOnLoopback(() => json(429, "Slow down", { "retry-after": "600" }));
    onTestFinished(host.stop);
    gate.intercept = ({ path }, pass) => (path.endsWith("/logs") ? redirect(302, host.url) : pass());
    const names = async () => (await channel.forge.failedChecks(repo.room, commit)).map(({ name }) => name);
    expect(await names()).toEqual(["CI / test", "Lint / test"]);
    host.stop();
    expect(await names()).toEqual(["CI / test", "Lint / test"]);
    expect(gate.seen.filter(({ path }) => path.endsWith("/logs"))).toHaveLength(2);
  });

  test("a check is optional if the branch requires others, by its protection or by a ruleset", async () => {
    const { forge } = await connect({ env: github.env, ...github.settings });
    const commit = newCommit();
    for (const job of ["test", "lint", "docs"]) await repo.as("member").runWorkflow(commit, { name: job, job });
    const optional = async () => (await forge.failedChecks(repo.room, commit, "main")).map((each) => each.isOptional);
    expect(await optional()).toEqual([false, false, false]);
    await repo.as("owner").protect({ checks: ["test"] });
    repo.server.front.requireChecks(repo.room, ["lint"]);
    expect(await optional()).toEqual([false, false, true]);
  });

  test("what the merge queue drops arrives alike by webhook and poll, with the commit that failed", async () => {
    const own = await github.createRepo({ files: FILES });
    const { channel, inbox, gate } = await listening(connect, github, own);
    const hooked = await listening(connect, github, own, { pollSeconds: 3600 });
    const head = await own.as("member").push("topic", { "b.js": "" });
    const { number } = await channel.forge.publish(own.room, { key: "1", branch: "topic", title: "B", text: "B" });
    await own.as("owner").protect({ hasQueue: true });
    const order = { head, formerHeads: [], branch: "main", tip: await own.head(), methods: ["merge"] };
    await channel.forge.merge(own.room, number, order);
    let faults = 1;
    gate.intercept = ({ path }, pass) =>
      path.endsWith("/graphql") && faults-- > 0 ? Response.json({ errors: [{ message: "Try again" }] }) : pass();
    await own.server.front.runMergeQueue(own.room, false, QUEUES_COMMIT);

    const arrival = await inbox.next("has dropped it (failed checks)");
    expect(arrival.what).toMatchObject({ commit: head, hasPassed: false, dequeued: { failedOn: QUEUES_COMMIT } });
    const payload = { action: "dequeued", reason: "CI_FAILURE", number, repository: await own.read("") };
    // A webhook waits for GraphQL only briefly, and else leaves the news to polling.
    const byWebhook = await until("a webhook that GitHub answers in time", async () => {
      await deliver(hooked.channel, "pull_request", JSON.stringify(payload));
      return hooked.inbox.arrivals.find(({ what }) => what.kind === "check");
    });
    expect(byWebhook).toEqual(arrival);
    const again = await channel.forge.merge(own.room, number, { ...order, wasScheduled: true });
    expect(again).toEqual({ is: "refused", text: arrival.text });
  });
});

test("a private screenshot is fetched from its signed address with no token, and from no other host", async () => {
  const { inbox, gate } = await listening(connect, github, repo);
  const { origin } = new URL(gate.url);
  const id = crypto.randomUUID();
  const decoy = await serveOnLoopback(() => new Response("a decoy"));
  onTestFinished(decoy.stop);
  const body_html = `<img src="${decoy.url}/${id}.png?jwt=1"><img alt="" src="${origin}/signed/1-${id}.png?v=1&amp;jwt=${"x".repeat(700)}">`;
  gate.intercept = ({ path, headers }, pass) => {
    if (path.startsWith("/user-attachments/")) return json(404, "Not Found");
    if (path.startsWith("/signed/")) return headers.has("authorization") ? json(400, "No") : new Response("pixels");
    return headers.get("accept") === "application/vnd.github.html+json" ? Response.json({ body_html }) : pass();
  };
  const issue = await repo.as("member").openIssue("Broken");
  const comment = `See ![it](${origin}/user-attachments/assets/${id})`;
  await repo.as("member").comment(issue, comment);
  const { files, post } = await inbox.next("See ");
  expect(Buffer.from(await files[0].load()).toString()).toBe("pixels");
  expect(gate.seen.map(({ path }) => path)).toContain(
    `/api/v3/repos/${repo.room}/issues/comments/${post.split(":")[1]}`,
  );
});

describe("a renamed repository", () => {
  async function expectOneRoom({ inbox, gate }, renamed, room) {
    gate.seen.length = 0;
    await renamed.as("member").openIssue("Which name?");
    await until(
      "the poll and the webhook",
      () => inbox.offered.filter(({ text }) => text.includes("Which name?")).length > 1,
    );
    const stored = inbox.arrivals.filter(({ text }) => text.includes("Which name?"));
    expect(stored).toMatchObject([{ address: { room } }]);
    return stored[0].address;
  }

  test("is one room on GitHub, by webhook and poll, and is redirected only once", async () => {
    const own = await github.createRepo({ files: FILES });
    const heard = await listening(connect, github, own, { rooms: [], pollSeconds: 0.05 });
    await own.as("owner").addWebhook(heard.hooks.url);
    let redirects = 0;
    heard.gate.intercept = ({ path }, pass) =>
      path.includes("/owner/former") && ++redirects ? redirect(301, path.replace("owner/former", own.room)) : pass();
    heard.inbox.rooms = async () => ["owner/former"];
    await pollsTwice(heard.gate);
    await expectOneRoom(heard, own, "owner/former");
    expect(redirects).toBe(1);
  });

  test("leaves a name that a stranger may take, whose repository is read only once it lets Drover in", async () => {
    const own = await github.createRepo({ files: FILES });
    const { inbox, gate } = await listening(connect, github, own, { pollSeconds: 0.05 });
    const other = { ...(await own.read("")), id: 424242, private: false, permissions: { push: false } };
    gate.intercept = ({ path }, pass) => (path.endsWith(`/repos/${own.room}`) ? Response.json(other) : pass());
    await until("the report", () => inbox.problem?.includes("no longer the repository that Drover knew"));
    await own.as("stranger").openIssue("Read me");
    const { complaints } = inbox;
    await until("two more polls", () => inbox.complaints > complaints + 1);
    expect([inbox.arrivals, await isTakenOver(inbox, own.room)]).toEqual([[], true]);

    other.permissions.push = true;
    await inbox.next("Read me");
    expect(await isTakenOver(inbox, own.room)).toBe(false);
  });

  rarely("is one room on Gitea, which takes posts under the old name and tells optional checks", async () => {
    const gitea = await startGitea();
    onTestFinished(() => gitea.stop());
    const own = await gitea.createRepo({ files: FILES });
    const former = own.room;
    const heard = await listening(connectGitea, gitea, own);
    await own.as("owner").addWebhook(heard.hooks.url);
    await own.as("owner").call("PATCH", "", { name: "renamed" });
    const renamed = new own.constructor(own.server, "owner/renamed");
    const address = await expectOneRoom(heard, renamed, former);
    const channel = await connectGitea({ env: gitea.env, ...gitea.settings });
    expect(await channel.send({ key: "1", address, text: "The new one" })).toHaveLength(1);

    const commit = await renamed.head();
    await renamed.as("owner").protect({ checks: ["CI / *"] });
    for (const name of ["CI / test (push)", "docs"]) await renamed.as("owner").setStatus(commit, { name });
    const failed = await channel.forge.failedChecks(former, commit, "main");
    expect(failed.filter(({ isOptional }) => isOptional)).toMatchObject([{ name: "docs" }]);
    expect(failed).toHaveLength(2);
  });
});
