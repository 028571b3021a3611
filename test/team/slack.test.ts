// Team chat with a forge beside it, each against its emulator.
import { afterAll, beforeAll, beforeEach, expect, inject, test } from "vitest";
import { Drover } from "../support/drover.ts";
import { startGitHub } from "../support/github.ts";
import { POLL_SECONDS, polledBy } from "../support/polling.ts";
import { bash, call, done, obedientRouter, proposePlan, together, write } from "../support/scripted-model.ts";
import { startSlack } from "../support/slack.ts";
import { until } from "../support/until.ts";
import { idOf, reacting } from "./pull-requests.ts";

let slack, github, shop, drover;

beforeAll(async () => {
  const channels = { team: "public", bugs: "public", old: "public", leads: "private" };
  [slack, github] = await Promise.all([startSlack({ channels }), startGitHub()]);
  shop = await github.createRepo({ isPublic: false, files: { "README.md": "# Shop\n" } });
  const config = {
    people: {
      lead: { role: "owner", slack: slack.users.owner, github: "owner" },
      dev: { slack: slack.users.member, github: "member" },
    },
    repos: { shop: { github: shop.room } },
    channels: {
      slack: { url: slack.url, watch: ["#bugs"] },
      github: { ...github.settings, pollSeconds: POLL_SECONDS },
    },
  };
  drover = await (
    await Drover.prepare(inject("backend"), { config, env: { ...slack.env, ...github.env }, hasClock: true })
  ).start();
  await slack.connected();
});
beforeEach(() => {
  Object.assign(drover.model, { router: obedientRouter, requests: [] });
});
afterAll(async () => {
  await drover?.dispose();
  await Promise.all([slack?.stop(), github?.stop()]);
});

const eventWith = (words) =>
  until(`a verdict on "${words}"`, async () =>
    (await drover.get(`/events?about=${encodeURIComponent(words)}`)).find(({ verdict }) => verdict !== "pending"),
  );

test("a request in Slack becomes a pull request at a button, and a review there turns the same Worker round", async () => {
  const reactions = {
    "Your task": () => write("cart.txt", "A\n"),
    "Say it twice": () => write("cart.txt", "AA\n"),
    "Make it B": (request) =>
      together(
        write("cart.txt", "B\n"),
        done({ replies: [{ to: idOf(request, "Make it B"), text: "It is B.", fixed: true }] }),
      ),
  };
  drover.model.script("Mend the cart", reacting(reactions));
  const said = await slack.say("start: Mend the cart", { by: "member", in: "team", mention: true });
  const question = await slack.nextPost("Deliver #1");
  expect(question).toMatchObject({ address: said.address, buttons: ["go 1", "no 1", "merge 1"] });
  expect(question.pings).toEqual([`<@${slack.users.member}>`]);
  await slack.press(question, "go 1", "stranger");
  await until("the press", async () => (await drover.get("/events")).some(({ reason }) => /only members/.test(reason)));
  expect(await shop.pulls()).toEqual([]);

  await drover.converse("steer Mend the cart: Say it twice");
  await slack.nextPost("+AA");
  await slack.press(question, "go 1", "member");
  const again = await slack.nextPost(/That was no go.*\+AA/s);
  expect(await shop.pulls()).toEqual([]);

  await slack.press(again, "go 1", "member");
  const result = await slack.nextPost("is done");
  const [pull] = await shop.pulls();
  expect(result).toMatchObject({ address: said.address, text: expect.stringContaining(pull.url) });
  // The offer has already shown the Worker's words.
  expect(result.text).toMatch(/Mend the cart is done\.$/m);
  const posts = slack.posted().map(({ text }) => text);
  expect(posts[0]).toMatch(/for a pull request on.*Nothing leaves the sandbox/);
  expect(posts.filter((text) => text.startsWith("Go for"))).toEqual([]);
  await until("the buttons to go", () => slack.posted().every(({ buttons }) => buttons.length === 0));
  await slack.nextPost(({ id, text }) => id === again.id && text.includes("Go for #1"));
  expect(result.pings).toEqual([]);
  await slack.nextPost(({ id, text }) => id === question.id && text.includes("A later commit has replaced this"));
  drover.model.requests = [];

  await polledBy(drover, shop.as("member")).review(pull.number, {
    text: "Nearly.",
    comments: [{ path: "cart.txt", line: 1, text: "Make it B" }],
  });
  await until("the change", async () => (await shop.show(pull.branch, "cart.txt")) === "B");
  const resolved = await until("the thread to be resolved", () => shop.server.front.resolvedThreads(shop.room)[0]);
  expect(await shop.read(`/pulls/${pull.number}/comments`)).toMatchObject([
    { id: resolved },
    { in_reply_to_id: resolved, body: expect.stringContaining("Pushed") },
  ]);
  expect(await shop.read(`/pulls/comments/${resolved}/reactions`)).toMatchObject([{ content: "eyes" }]);
  expect(drover.model.requests.filter(({ role }) => role !== "worker")).toEqual([]);
});

test("a task that is corrected, paused, resumed and given its go takes two posts, of which the first is kept true", async () => {
  const release = Promise.withResolvers();
  drover.model.script("Oil the hinge", ({ step }) =>
    step === 0 ? release.promise.then(() => write("oil.txt")) : done(),
  );
  const said = await slack.say("start: Oil the hinge", { by: "member", in: "team", mention: true });
  const [go] = (await slack.nextPost(/On it.*Oil the hinge/)).buttons;
  const words = [said];
  for (const [text, effect] of [
    ["steer Oil the hinge: use less", /Passed on to.*Oil the hinge/],
    [go.replace("go", "pause"), /Now:\S* waiting for you to resume/],
    ["resume", /Passed on to.*Now:\S* running/s],
    [go, ({ text, buttons }) => /On it.*Oil the hinge/.test(text) && buttons.length === 0],
  ]) {
    words.push(await slack.say(text, { by: "member", thread: said, mention: true }));
    await slack.nextPost(effect);
  }
  release.resolve();
  await slack.nextPost("Oil the hinge is done");
  await slack.nextPost(/Oil the hinge.*Now:\S* delivered, but not merged yet/s);
  expect(words.map(slack.reactions)).toEqual(words.map(() => ["eyes"]));
  const posts = slack.posted().filter(({ address }) => address.thread === said.post);
  expect(posts).toMatchObject(Array(2).fill({ pings: [], buttons: [] }));
});

test("a question for a room that has been archived comes as a direct message, and its go counts there", async () => {
  const release = Promise.withResolvers();
  drover.model.script("Shut the gate", [() => release.promise.then(() => write("gate.txt")), done()]);
  const said = await slack.say("start: Shut the gate", { by: "member", in: "old", mention: true });
  await slack.nextPost(/On it.*Shut the gate/);
  slack.close(said);
  release.resolve();
  const question = await slack.nextPost(/^This could not be posted.*is_archived.*Deliver #\d+ Shut the gate/s);
  expect(question).toMatchObject({ address: { room: await slack.directRoom("member") }, pings: [] });
  expect((await drover.get("/status")).channels.filter(({ problem }) => problem)).toEqual([]);
  await slack.press(question, question.buttons[0], "member");
  expect((await slack.nextPost("Shut the gate is done")).address.room).toBe(question.address.room);
});

test.runIf(process.env.ALL_TESTS)("a plan starts at a button, and one word in its thread delivers it", async () => {
  const tasks = ["Oar", "Sail"].map((key) => ({ key, title: key, brief: key }));
  for (const { key } of tasks) drover.model.script(key, [write(`${key}.txt`), done()]);
  drover.model.script("Boat", [proposePlan(tasks)]);
  const order = encodeURIComponent('{"pipeline":"plan"}');
  const { address } = await slack.say(`start ${order}: Boat`, { by: "member", in: "team", mention: true });
  const briefing = await slack.nextPost("A go starts the tasks");
  await slack.press(briefing, briefing.buttons[0], "member");
  const summary = await slack.nextPost("Boat: 2");
  expect(summary.address).toEqual(address);
  await slack.say(/"(go [\d ]+)"/.exec(summary.text)[1], { by: "member", in: "team", thread: summary });
  await drover.reaches(await drover.workTitled("Boat"), "done");
  expect((await shop.pulls()).filter(({ title }) => /Oar|Sail/.test(title))).toHaveLength(2);
});

test("somebody who has written only in a room is reached in private by a direct message", async () => {
  drover.model.router = ({ text }) => {
    const cause = [...text.matchAll(/^\[new (\w+)\]/gm)].at(-1)[1];
    return call("start_work", { cause, title: "go", brief: "Teach it.", intent: "think", pipeline: "lesson" });
  };
  await slack.say("teach me about the go", { by: "member", in: "team", mention: true });
  await slack.nextPost(({ address }) => address.room.startsWith("D"));
});

test("plan A in chat and plan B on an issue are one work item, which answers on the issue", async () => {
  drover.model.script(
    "Store sessions",
    reacting({ "Your task": () => bash("sleep 75"), "plan B": () => write("b.txt") }),
  );
  await slack.say("start: Store sessions", { by: "member", in: "team", mention: true });
  await drover.runs("sleep 75");
  expect((await slack.nextPost("The brief of Store sessions")).text).toMatch(
    / on origin\/\w+\. Say "go \d+" or "no \d+"\.$/m,
  );
  drover.model.router = ({ items: [{ id, text }] }) =>
    call("steer_work", {
      cause: id,
      work: /most likely (wrk_\w+)/.exec(text)[1],
      text: "plan B",
      title: "Store sessions in cookies",
    });
  const issue = await polledBy(drover, shop.as("member")).openIssue(
    "Sessions",
    "@drover store the sessions in cookies instead",
  );
  await until("the question", async () => (await shop.comments(issue)).some(({ body }) => body.includes("Deliver")));
  expect((await drover.get("/work")).filter(({ title }) => /sessions/i.test(title))).toMatchObject([
    { title: "Store sessions in cookies" },
  ]);
});

test("when first mentioned in a thread, Drover reads what was said before, with files", async () => {
  slack.goDown();
  const first = await slack.say("the totals are off by one", { by: "member", in: "leads" });
  await slack.comeUp();
  await slack.connected();
  const file = { name: "totals.log", content: "expected 3, got 4" };
  await slack.say("have a look", { thread: first, mention: true, file });
  const { news } = await drover.model.hears("router", "have a look");
  expect(news).toMatch(/dev: the totals are off by one.*expected 3, got 4/s);
});

test("a message that came while Drover was down is answered once, in its own thread", async () => {
  await drover.kill();
  const said = await slack.say("are you back?", { by: "member", in: "team", mention: true });
  await slack.say("me too", { in: "team", mention: true });
  await drover.start();
  expect((await slack.nextPost("Heard: are you back?")).address).toEqual(said.address);
  slack.redeliver(said);
  await slack.nextPost(await slack.say("last one").then(() => "Heard: last one"));
  expect(slack.posted().filter(({ text }) => text.includes("are you back?"))).toHaveLength(1);
});

test("bots, Drover's own posts and chatter cost no Router call", async () => {
  await slack.say("ping from a bot", { in: "bugs", mention: true, extra: { bot_id: "B0OTHER" } });
  await slack.say("there is a bug in search", { by: "member", in: "bugs" });
  expect((await eventWith("ping from a bot")).reason).toContain("automatic");
  expect((await eventWith("a bug in search")).verdict).toBe("candidate");
  expect((await eventWith("Heard: are you back?")).reason).toBe("Drover's own message");
  expect(drover.model.requests.map(({ role }) => role)).toEqual(["triage"]);
});

test("an edit of a request is heard, and a deletion takes the text out", async () => {
  const said = await slack.say("call it red", { by: "member", in: "team", mention: true });
  await slack.nextPost("Heard: call it red");
  await slack.edit(said, "call it blue");
  await drover.model.hears("router", "It now reads:\ncall it blue");
  await slack.remove(said);
  await until("the text to go", async () => (await drover.get("/events?about=call%20it%20blue")).length === 0);
});

test("the owner reads no member's direct messages, and a stranger is told once how to link", async () => {
  await slack.say("for your ears only", { by: "member" });
  await slack.nextPost("Heard: for your ears only");
  for (const path of ["/events?limit=1000", "/notices?limit=1000", "/conversation"])
    expect(JSON.stringify(await drover.get(path))).not.toContain("ears only");

  for (const text of ["hello there?", "anyone?"]) await slack.say(text, { by: "stranger" });
  await slack.say((await drover.api("POST", "/pairing-codes", { person: "dev" })).body.message, { by: "stranger" });
  await slack.nextPost("This account is now dev's");
  expect(slack.posted().flatMap(({ text }) => text.match(/I do not know this account/g) ?? [])).toHaveLength(1);
});

test("a revoked token shows in the status, with its remedy", async () => {
  expect((await drover.cli(["status"])).stdout).toContain("slack (ok)");
  slack.revoke();
  await until("the problem", async () => (await drover.get("/status")).channels.some(({ problem }) => problem));
  expect((await drover.cli(["status"])).stdout).toMatch(/slack is not working.*DROVER_SLACK_BOT_TOKEN/s);
});
