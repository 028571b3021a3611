// What Drover does on GitHub that Gitea's API has no way for.

import { afterAll, beforeAll, expect, test } from "vitest";
import { accountOf } from "../../src/channels/forges/arrivals.ts";
import { ownersOf } from "../../src/channels/github/code-owners.ts";
import { connect } from "../../src/channels/github/connect.ts";
import { Undeliverable } from "../../src/core/channel.ts";
import { mayHearBots } from "../../src/intake/review-bots.ts";
import { namesAccount } from "../../src/intake/rooms.ts";
import { startGitHub } from "../support/github.ts";

let github, repo, channel;

beforeAll(async () => {
  github = await startGitHub();
  repo = await github.createRepo({ files: { "README.md": "# Shop\n" } });
  channel = await connect({ env: github.env, ...github.settings });
});

afterAll(() => github?.stop());

const addressOf = (number) => ({ channel: "github", room: repo.room, thread: String(number) });

test("a range keeps its lines, and an answer goes into its thread, once, and resolves only that one", async () => {
  const file = Array.from({ length: 20 }, (_, index) => `line ${index + 1}\n`).join("");
  await repo.as("member").push("ranges", { "a.txt": file });
  const number = await repo.as("member").openPull("ranges", "Ranges");
  const address = addressOf(number);
  const comments = [
    { path: "a.txt", line: 1, body: "Other" },
    { path: "a.txt", start_line: 10, line: 14, body: "```suggestion\nfewer\n```" },
  ];
  await repo.as("owner").call("POST", `/pulls/${number}/reviews`, { event: "COMMENT", comments });
  const said = async (words) => (await channel.history(address, 20)).find(({ text }) => text.includes(words));
  const first = await said("suggestion");
  expect(first.text).toMatch(/^a.txt:10-14\n/);
  expect(first.onLines.hunk).toMatch(/^\+line 7\n.*\+line 14$/s);

  const [question] = await channel.send({ key: "1", address, replyTo: first.post, text: "Which?" });
  expect(repo.server.front.resolvedThreads(repo.room)).toEqual([]);
  const id = Number(first.post.split(":")[1]);
  await repo.as("owner").call("POST", `/pulls/${number}/comments/${id}/replies`, { body: "All five" });
  const reply = await said("All five");
  expect(reply).toMatchObject({ replyTo: question, onLines: { earlier: [first.post, question] } });

  await channel.acknowledge(address, reply.post);
  expect(await repo.read(`/pulls/comments/${reply.post.split(":")[1]}/reactions`)).toMatchObject([{ content: "eyes" }]);
  const answer = { key: "2", address, replyTo: reply.post, text: "Done", resolves: true };
  const posts = await channel.send(answer);
  await channel.edit(posts[0], { ...answer, key: "other", text: "Done now" });
  expect([await channel.send(answer), await channel.findSent(answer)]).toEqual([posts, posts]);
  expect((await said("Done now")).replyTo).toBe(reply.post);
  expect([await repo.comments(number), repo.server.front.resolvedThreads(repo.room)]).toEqual([[], [id]]);

  await channel.send({ key: "3", address, replyTo: "line:999999", text: "Its thread is gone" });
  expect(await repo.comments(number)).toHaveLength(1);
});

test("a locked issue and a missing one are undeliverable", async () => {
  const number = await repo.as("member").openIssue("Heated");
  await repo.as("owner").call("PUT", `/issues/${number}/lock`, {});
  for (const address of [addressOf(number), addressOf(999)])
    await expect(channel.send({ key: "1", address, text: "Hello" })).rejects.toBeInstanceOf(Undeliverable);
});

test("where the plan has no drafts, the title says that it is one", async () => {
  await repo.as("owner").call("PATCH", "", { has_drafts: false });
  await repo.as("drover").push("free", { "b.txt": "b" });
  const red = { key: "1", branch: "free", title: "Free", text: "Red", isUnready: true };
  const green = { ...red, key: "2", isUnready: false, before: red };
  const titles = [];
  for (const draft of [red, green, { ...red, key: "3", before: green }]) {
    await channel.forge.publish(repo.room, draft);
    titles.push((await repo.pulls()).at(-1).title);
  }
  expect(titles).toEqual(["WIP: Free", "Free", "WIP: Free"]);
});

test("a group's people are read through every page, without Drover, and an unknown group is refused", async () => {
  repo.server.front.groups.set("acme", ["Ann", "drover", "bob"]).set("acme/core", ["bob"]);
  const membersOf = (group) => channel.forge.membersOf(group, [repo.room], 10);
  expect([await membersOf("acme"), await membersOf("acme/core")]).toEqual([["ann", "bob"], ["bob"]]);
  await expect(membersOf("acme/other")).rejects.toMatchObject({ code: "not_found" });
  await expect(membersOf("other")).rejects.toThrow("Could not resolve");
});

test("an organisation that Drover is not in vouches for nobody, since a stranger may have taken its name", async () => {
  repo.server.front.groups.set("squatted", ["stranger"]).set("owner", ["member"]);
  const app = await connect({ env: github.appEnv, ...github.settings });
  for (const { forge } of [channel, app])
    await expect(forge.membersOf("squatted", [repo.room], 10)).rejects.toThrow("Drover is not in squatted");
  await expect(channel.forge.membersOf("owner", [repo.room], 10)).rejects.toMatchObject({ code: "forbidden" });
  expect(await app.forge.membersOf("owner", [repo.room], 10)).toEqual(["member"]);
});

test.each([
  ["a.css", ["all"]],
  ["lib/a.js", ["js", "acme/web"]],
  ["lib/a.JS", ["all"]],
  ["docs/start.md", ["docs"]],
  ["docs/deep/start.md", ["all"]],
  ["apps/x/y.txt", ["apps"]],
  ["apps/github/y.txt", []],
  ["a.c", ["all"]],
])("CODEOWNERS gives %s to %j", (path, owners) => {
  const file = ["# Owners", "* @all", "*.js @JS @acme/web # not @this", "docs/* @docs docs@example.com"];
  file.push("/apps/ @apps", "/apps/github", "*.[ch] @range", "!a.css @negated");
  expect(ownersOf(file.join("\r\n"), [path])).toEqual(owners);
});

test("either of Copilot's logins names both, and no person", () => {
  const logins = ["Copilot", "copilot-pull-request-reviewer[bot]"];
  const [comments, reviews] = logins.map((login) => accountOf({ login, type: "Bot" }, {}));
  expect(comments.id).toBe(reviews.id);
  for (const login of logins) expect(namesAccount([login.toLowerCase()], comments)).toBe(true);
  expect(namesAccount([logins[1]], accountOf({ login: "copilot", type: "User" }, {}))).toBe(false);
});

test("a review bot cannot withdraw a person's merge by waking the Worker", () => {
  const changes = [{}, { approvals: { merge: { commit: "a" } } }, { pull: { mergeAsked: { head: "a" } } }];
  const hears = (change) => mayHearBots({ state: "done", waitingOn: null, change: { approvals: {}, ...change } });
  expect(changes.map(hears)).toEqual([true, false, false]);
});
