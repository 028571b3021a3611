import { expect, test } from "vitest";
import { createAgent } from "../../src/agent/agents.ts";
import { OWNER } from "../../src/core/authority.ts";
import { ROUTER } from "../../src/core/ids.ts";
import { originOf } from "../../src/core/messages.ts";
import { fireTimers } from "../../src/features/timers/firing.ts";
import { setTimer } from "../../src/features/timers/timers.ts";
import { changedTiming, timingOf } from "../../src/features/timers/timing.ts";
import { receiveMessage } from "../../src/intake/receive.ts";
import { getEvent } from "../../src/store/events.ts";
import { markRouterItems, routerItems } from "../../src/work/router-mail.ts";
import { DAY, HOUR } from "../support/clock.ts";
import { shareDrover } from "../support/fixtures.ts";
import { call, done, obedientRouter, report, say, together, write } from "../support/scripted-model.ts";
import { emptyStore } from "../support/store.ts";
import { PEOPLE, signIn } from "../support/team.ts";

let drover;
const people = { ...PEOPLE, dev: { api: "dev", timezone: "Asia/Tokyo" } };
shareDrover({ config: { people, timezone: "Europe/Berlin" }, hasClock: true }, (shared) => {
  drover = shared;
});

const soon = (ms = 0) => new Date(drover.clock.now() + ms).toISOString();
const timerOf = async (text) => (await drover.get("/timers")).find((timer) => timer.text === text);

/** The Router answers the next message with this call. Resolves to what the sender hears. */
async function routes(name, args, speak = () => drover.say("about a timer")) {
  await drover.settles();
  drover.model.router = ({ items }) => {
    drover.model.router = obedientRouter;
    return call(name, { cause: items[0].id, ...args });
  };
  return drover.answerTo(await speak());
}

test("a timer fires once as its creator's request, and is answered where it was set", async () => {
  const speak = () => drover.post("dev", "remind me", { mention: true, room: "standup" });
  const set = await routes("schedule", { text: "Water the plants", at: soon(HOUR) }, speak);
  expect(set.text).toMatch(/^A timer is set, \w{3} [\d-]+ [\d:]+ \(Asia\/Tokyo\): Water the plants$/);
  await drover.clock.advance(HOUR);
  expect(await drover.notice(({ text }) => text === "Heard: Water the plants")).toMatchObject({ room: "standup" });
  expect(await timerOf("Water the plants")).toBeUndefined();
});

test("timers are listed, changed and cancelled, in conversation and by their creator's own hand", async () => {
  const speak = () => drover.post("dev", "every weekday at nine", { mention: true });
  await routes("schedule", { text: "Check the build", cron: "0 9 * * 1-5" }, speak);
  const { id, dueAt } = await timerOf("Check the build");
  expect(dueAt).toMatch(/T00:00:00/);
  await routes("schedule", { text: "Check the build", cron: "0 10 * * 1-5", replaces: id }, () =>
    drover.post("dev", "at ten", { mention: true }),
  );
  expect(drover.model.requests.at(-1).news).toMatch(
    new RegExp(`Timers:\n- ${id} at 09:00, Monday through Friday .*Check the build`),
  );
  expect((await drover.cli(["timers"])).stdout).toMatch(
    /`0 10 \* \* 1-5`\), next \w+ [\d-]+ 10:00 \(Asia\/Tokyo\) {2}dev/,
  );

  const [asDev, asOps] = [await signIn(drover, "dev"), await signIn(drover, "ops")];
  expect((await asDev("POST", `/timers/${id}`, { text: "Check it all" })).body.text).toMatch(/10:00.*Check it all/);
  expect((await drover.api("POST", `/timers/${id}`, { text: "In dev's name" })).status).toBe(403);
  expect((await asOps("DELETE", `/timers/${id}`)).status).toBe(403);
  expect((await routes("cancel_timer", { timer: id })).text).toContain('Cancelled the timer "Check it all"');
  expect(await drover.get("/timers")).toEqual([]);
});

test("a timer keeps its zone and its time when only its words change", async () => {
  await routes("schedule", { text: "Call home", at: "2099-03-01T09:00:30[America/Lima]" });
  const { id, zone, dueAt } = await timerOf("Call home");
  await routes("schedule", { text: "Call mother", replaces: id });
  await drover.api("POST", `/timers/${id}`, { text: "Call father", at: "2099-03-01T15:00" });
  expect(await timerOf("Call father")).toMatchObject({ zone, dueAt });
  await drover.api("DELETE", `/timers/${id}`);

  const old = { cron: "0 9 * * *", zone: "Asia/Tokyo", dueAt: new Date(0) };
  expect(changedTiming(old, { cron: old.cron }, "Europe/Berlin", new Date())).toEqual(old);
});

test("a timer carries a go only if its creator gave one, and loses it with new words", async () => {
  for (const title of ["Unasked", "Asked"]) drover.model.script(title, [write(`${title}.txt`), done()]);
  await routes("schedule", { text: "start: Unasked", at: soon() }, () => drover.say("later, please", { go: true }));
  await drover.reaches(await drover.workTitled("Unasked"), "done");

  const asked = await routes("schedule", { text: "start: Nightly", at: soon(HOUR), go: true });
  expect((await timerOf("start: Nightly")).go).toBe(false);
  await drover.api("POST", `/decisions/${asked.decision}`, { answer: "go" });
  const { id, go } = await timerOf("start: Nightly");
  expect(go).toBe(true);
  await routes("schedule", { text: "start: Nightly", at: soon(HOUR), replaces: id, go: false });
  expect((await timerOf("start: Nightly")).go).toBe(false);
  await drover.api("POST", `/timers/${id}`, { go: true });
  await routes("schedule", { text: "start: Asked", at: soon(), replaces: id });
  await drover.reaches(await drover.workTitled("Asked"), "go");
});

test("a timer is nobody's typing: it is no go, and can set neither timers nor rules", async () => {
  const work = await drover.ask("Waiting", [write("w.txt"), done()]);
  await drover.reaches(work, "go");
  await routes("schedule", { text: "go all", at: soon(HOUR) });
  drover.model.router = ({ items: [item], results }) =>
    results.some((result) => result.includes("Not allowed"))
      ? say("Could not.")
      : together(
          call("schedule", { cause: item.id, text: "x", at: soon() }),
          call("propose_always_go", { cause: item.id }),
        );
  await drover.clock.advance(HOUR);
  await drover.notice(({ text }) => text === "Could not.");
  expect(drover.model.requests.at(-1).results).toEqual(Array(2).fill(expect.stringContaining("Not allowed")));
  await drover.reaches(work, "go");
});

test.runIf(process.env.ALL_TESTS)(
  "after downtime recurring timers fire once; those with nothing to say say nothing, and a failure is heard",
  async () => {
    drover.model.script("All green", [report("answer", "Nothing.")]);
    drover.model.script("Wordy", [report("answer", "The build passed, as always.")]);
    drover.model.script("Broken", [report("failed", "The build server is gone.")]);
    const texts = ["think: All green", "think: Wordy", "think: Broken", "Only if it rains"];
    for (const text of texts) await routes("schedule", { text, cron: "0 9 * * *" });
    await drover.settles();
    const before = (await drover.get("/notices?limit=1000")).length;
    drover.model.router = (request) => {
      const items = request.items.filter(({ text }) => /^(think:|failed)/.test(text));
      return items.length > 0 ? obedientRouter({ ...request, items }) : say("Nothing to say.");
    };
    await drover.clock.advance(3 * DAY);
    for (const title of ["All green", "Wordy"]) await drover.reaches(await drover.workTitled(title), "done");
    await drover.resultOf(await drover.workTitled("Broken"));
    await drover.settles();
    expect((await drover.get("/notices?limit=1000")).slice(before)).toMatchObject([{ kind: "failure" }]);
    expect(await drover.get("/events?about=Only%20if%20it%20rains")).toHaveLength(1);
    expect((await drover.get("/timers")).map(({ dueAt }) => new Date(dueAt) > drover.clock.now())).toEqual([
      true,
      true,
      true,
      true,
    ]);
  },
);

test("a timer whose turn fails tells its creator", async () => {
  await routes("schedule", { text: "Doomed", at: soon(HOUR) });
  drover.model.intercept = () => ({ status: 400, message: "no" });
  await drover.clock.advance(HOUR);
  await drover.notice(({ kind, text }) => kind === "failure" && text.startsWith('Your timer "Doomed" failed'));
});

test("a 09:00 timer fires once a day in its creator's zone, however often it is looked at, and never piles up", async () => {
  const zones = { people: { lead: { role: "owner", timezone: "Europe/Berlin" } }, timezone: "UTC" };
  await (await emptyStore()).transact("work", async (tx) => {
    await createAgent(tx, { id: ROUTER, role: "router", audience: "team" });
    const message = { key: null, address: { channel: "api" }, sender: OWNER, text: "daily", go: false };
    const origin = originOf(await getEvent(tx, await receiveMessage(tx, message, { config: zones })));
    const start = Date.parse("2027-03-26T12:00Z");
    await setTimer(tx, {
      origin,
      text: "Hello",
      go: false,
      ...timingOf({ cron: "0 9 * * *" }, "Europe/Berlin", new Date(start)),
    });
    for (let hour = 0; hour < 6 * 24; hour++) {
      for (const _ of [1, 2]) await fireTimers(tx, zones, new Date(start + hour * 3600_000));
      const handled = hour < 3 * 24 ? await routerItems(tx, "waiting") : [];
      await markRouterItems(
        tx,
        handled.map(({ source }) => source),
        "closed",
      );
    }
    const fired = await tx.db
      .selectFrom("events")
      .select("at")
      .where("kind", "=", "recurring-timer")
      .orderBy("seq")
      .execute();
    expect(fired.map(({ at }) => at.toISOString().slice(5, 16))).toEqual([
      "03-27T08:00",
      "03-28T07:00",
      "03-29T07:00",
      "03-30T07:00",
    ]);
  });
});
