import { expect, test } from "vitest";
import { DAY } from "../support/clock.ts";
import { shareDrover } from "../support/fixtures.ts";
import { bash, call, done, obedientRouter, report, write } from "../support/scripted-model.ts";
import { PEOPLE, signIn } from "../support/team.ts";
import { until } from "../support/until.ts";

let drover;
shareDrover({ config: { people: PEOPLE, decisions: { remindAfterMinutes: 24 * 60 } }, hasClock: true }, (shared) => {
  drover = shared;
});

const privately = (sender, text) => drover.post(sender, text, { room: `dm-${sender}`, private: true });
const mention = (sender, text, more) => drover.post(sender, text, { mention: true, ...more });

test("a pairing code links an account in one step, once, and unlinking undoes it", async () => {
  const [code] = /link \w{10}/.exec((await drover.cli(["link", "dev"])).stdout);
  expect((await drover.answerTo(await privately("dev-phone", ` ${code.toUpperCase()}. `))).text).toContain("now dev's");
  expect((await drover.answerTo(await privately("thief", code))).text).toContain("wrong, used or over an hour old");
  expect((await drover.cli(["people"])).stdout).toContain("dev: api:dev, api:dev-phone");

  await drover.answerTo(await privately("dev", "my earlier words"));
  await drover.answerTo(await privately("dev-phone", "it is me again"));
  expect(drover.model.requests.at(-1).text).toContain("my earlier words");

  const asOps = await signIn(drover, "ops");
  expect((await asOps("POST", "/pairing-codes", { person: "lead" })).status).toBe(403);
  expect((await asOps("DELETE", "/accounts/api/dev-phone")).status).toBe(404);
  await drover.cli(["people", "--unlink", "api:dev-phone"]);
  expect((await drover.judged(await privately("dev-phone", "and now?"))).verdict).toBe("ignore");
});

test("spending shows per person", async () => {
  drover.model.script("Costly", [{ ...report("answer"), usage: { prompt_tokens: 70_000, completion_tokens: 0 } }]);
  await mention("ops", "think: Costly");
  await drover.resultOf(await drover.workTitled("Costly"));
  const { people } = await drover.get("/spending");
  expect(people.find(({ name }) => name === "ops").spent.tokens).toBeGreaterThan(70_000);
  expect(people.filter(({ spent }) => spent.tokens > 70_000)).toHaveLength(1);
});

test("a colleague's addition reaches the Worker; one that goes against the requester is theirs to settle", async () => {
  drover.model.script("Shared", () => bash("sleep 72"));
  await mention("dev", "start: Shared");
  const work = await drover.workTitled("Shared");
  await mention("ops", "steer Shared: also add a test");
  expect((await drover.model.hears("Shared", "also add a test")).news).toContain("From ops");

  await drover.answerTo(await mention("dev", "steer Shared: use Redis"));
  const objection = await mention("ops", "steer Shared: use files");
  expect((await drover.answerTo(objection)).text).toContain("decides on it");
  const decision = await drover.decisionOn(work, { kind: "correction", text: /use files/ });
  await drover.answerTo(await mention("ops", `go ${decision.number}`));
  expect(drover.model.requestsOf("Shared").at(-1).text).not.toContain("use files");
  await mention("dev", `go ${decision.number}`);
  await drover.model.hears("Shared", "use files");

  const record = async () => (await drover.get(`/objects/${work.id}`)).text;
  expect(await record()).not.toContain("in private");
  await privately("dev", "steer Shared: mind the CANARY");
  await drover.model.hears("Shared", "CANARY");
  expect(await record()).toMatch(/^(?!.*CANARY).*corrected in private/s);
  const { timeline } = await drover.get(`/work/${work.id}`);
  expect(JSON.stringify(timeline)).toMatch(/^(?!.*CANARY).*By dev, in private/);
});

test("a change of plan in another room is the same work, and the answer goes where the person last spoke", async () => {
  drover.model.script("Cache the prices", ({ text }) =>
    text.includes("plan B") ? report("answer") : bash("sleep 73"),
  );
  await mention("dev", "think: Cache the prices", { room: "one", thread: "a" });
  const work = await drover.workTitled("Cache the prices");

  await drover.answerTo(await mention("dev", "hold on about the prices cache", { room: "two", thread: "b" }));
  expect(drover.model.requestsOf("router").at(-1).items[0].text).toContain(`most likely ${work.id}`);

  drover.model.router = (request) => {
    const [{ id, text }] = request.items;
    const [, bound] = /It is about (wrk_\w+)/.exec(text) ?? [];
    return bound ? call("steer_work", { cause: id, work: bound, text: "plan B" }) : obedientRouter(request);
  };
  await mention("dev", `for #${work.number}, do plan B instead`, { room: "two", thread: "b" });
  expect(await drover.resultOf(work)).toMatchObject({
    kind: "answer",
    room: "two",
  });
});

test("a typed go under a replaced diff is none, and one under what is then shown counts", async () => {
  drover.model.script("Replaced", [write("r.txt"), done(), bash("sleep 76")]);
  const here = { thread: "replaced" };
  await mention("dev", "start: Replaced", here);
  const work = await drover.reaches(await drover.workTitled("Replaced"), "go");
  await drover.converse("steer Replaced: another way");
  expect((await drover.answerTo(await mention("dev", "go", here))).text).toContain("That was no go");
  expect((await drover.answerTo(await mention("dev", "yes", here))).text).toContain(`Go for #${work.number}`);
});

test("the answer to private work does not follow its requester into a room", async () => {
  const release = Promise.withResolvers();
  drover.model.script("Quiet", [write("q.txt"), () => release.promise.then(done)]);
  await privately("dev", "start: Quiet");
  const work = await drover.workTitled("Quiet");
  await drover.answerTo(await privately("dev", `go ${work.number}`));
  await drover.answerTo(await mention("dev", "steer Quiet: hurry"));
  drover.model.script("Quiet", done());
  release.resolve();
  expect(await drover.resultOf(work)).toMatchObject({
    kind: "answer",
    room: "dm-dev",
  });
});

test("a Worker hears a thread that it subscribes to with no Router call, and comments only after a go", async () => {
  const here = { room: "design", thread: "colours" };
  const { thread } = await drover.get(`/objects/${await drover.post("ops", "which colour?", here)}`);
  drover.model.script("Follow", ({ step, news }) => {
    if (step === 0) return call("subscribe", { thread });
    return news.includes("green it is") ? call("comment", { link: thread, text: "Noted." }) : bash("sleep 74");
  });
  await mention("dev", "think: Follow");
  const work = await drover.workTitled("Follow");
  await drover.runs("sleep 74");
  await drover.post("nobody", "POISON it is", here);
  expect((await drover.judged(await drover.post("ops", "green it is", here))).verdict).toBe("passed");
  await drover.decisionOn(work, { kind: "deed" });
  expect(drover.model.requestsOf("router")).toHaveLength(1);
  expect(drover.model.requestsOf("Follow").at(-1).text).not.toContain("POISON");
  expect((await drover.get("/notices")).filter(({ room }) => room === "design")).toEqual([]);
  await drover.decide(work, "go", { kind: "deed" });
  await drover.notice(({ room, text }) => room === "design" && text === "Noted.");
});

test("a decision goes to its requester, with one reminder, and then once to the owner", async () => {
  drover.model.script("Forgotten", [write("f.txt"), done()]);
  await drover.post("dev", "start: Forgotten", { mention: true });
  const work = await drover.workTitled("Forgotten");
  const asked = async () => (await drover.noticesOf(work)).filter(({ kind }) => kind === "decision");
  await until("the question", async () => (await asked()).length === 1);
  await drover.clock.tick(2, DAY);
  await until("the owner to be told", async () => (await asked()).length === 3);
  await drover.clock.tick(3, DAY);
  expect((await asked()).map(({ room, text }) => [room, text])).toEqual([
    ["general", expect.stringMatching(/^Deliver #\d+ Forgotten/)],
    ["general", expect.stringMatching(/^Still waiting for you/)],
    [undefined, expect.stringMatching(/^dev has not answered/)],
  ]);
  await drover.decide(work, "go");
  await drover.reaches(work, "done");
});

test("the owner's browser reads no member's private words on the api channel, and cannot speak for it", async () => {
  const event = await privately("dev", "my quokka salary");
  await drover.answerTo(event);
  const browser = await signIn(drover, "lead");
  for (const path of ["/events", "/notices", "/search?q=quokka", `/objects/${event}`]) {
    expect(JSON.stringify(await drover.get(path))).toContain("quokka salary");
    expect(JSON.stringify(await browser("GET", path))).not.toContain("quokka salary");
  }
  const events = [{ key: "forged", room: "general", sender: "dev", text: "go" }];
  expect((await browser("POST", "/events", { events })).status).toBe(403);
  expect((await browser("POST", "/sign-in-links", { person: "dev" })).status).toBe(403);
  expect((await browser("GET", "/backup")).status).toBe(403);
});

test("characters that reorder text are shown in the terminal, and kept in JSON", async () => {
  const event = await drover.post("dev", "pay \u202Eevil\u2066 now");
  expect((await drover.cli(["show", event])).stdout).toContain("pay ⟨U+202E⟩evil⟨U+2066⟩ now");
  const { stdout } = await drover.cli(["show", event, "--json"]);
  expect(stdout).not.toMatch(/\p{Bidi_Control}/u);
  expect(JSON.parse(stdout).text).toContain("\u202Eevil");
});

test("all that acts for a member ends for good when they are taken out of the settings", async () => {
  drover.model.script("Private matter", () => bash("sleep 73"));
  await privately("ops", "start: Private matter");
  const work = await drover.workTitled("Private matter");
  await drover.runs("sleep 73");
  drover.model.router = ({ items }) => call("schedule", { cause: items[0].id, text: "Daily", cron: "0 9 * * *" });
  await drover.answerTo(await privately("ops", "every day"));
  drover.model.router = obedientRouter;
  const browser = await signIn(drover, "ops");
  const pair = async () => (await browser("POST", "/pairing-codes", {})).body.message;
  await drover.answerTo(await privately("ops-phone", await pair()));
  const code = await pair();
  await drover.api("POST", "/hosts", { name: "ops-laptop", person: "ops" });
  drover.model.intercept = () => ({ hang: true });
  await privately("ops", "one more wish");
  await drover.model.hears("router", "one more wish");

  await drover.kill();
  Object.assign(drover.model, { intercept: () => undefined, requests: [] });
  drover.configure({ people: { lead: PEOPLE.lead, dev: PEOPLE.dev } });
  await drover.start();
  const { text } = await drover.notice(({ text }) => text.includes("ops is no longer"));
  expect(text).toContain(`work #${work.number}, the device ops-laptop and 1 timer`);
  expect((await drover.api("GET", "/people")).body.former).toEqual(["ops"]);
  await drover.settles();
  expect((await drover.answerTo(await privately("dev", "still here"))).text).toBe("Heard: still here");
  expect(drover.model.requests.filter(({ text }) => /one more wish|sleep 73/.test(text))).toEqual([]);
  await drover.reaches(work, "stopped");
  expect(await drover.get("/timers")).toEqual([]);

  drover.configure({ people: { lead: PEOPLE.lead, ops: PEOPLE.ops } });
  await drover.restart();
  expect((await browser("GET", "/status")).status).toBe(401);
  expect((await drover.judged(await privately("ops-phone", "me again"))).verdict).toBe("ignore");
  expect((await drover.answerTo(await privately("ops-tablet", code))).text).toContain("wrong, used");
  expect((await drover.get("/hosts")).map(({ name }) => name)).not.toContain("ops-laptop");

  expect((await drover.api("DELETE", "/people/dev")).status).toBe(200);
  expect((await drover.api("GET", "/people")).body.former).toEqual([]);
});
