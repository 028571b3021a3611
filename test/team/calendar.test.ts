import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { forgetEvent } from "../../src/intake/forgetting/forget.ts";
import { forgetPerson } from "../../src/intake/forgetting/people.ts";
import { getEvent } from "../../src/store/events.ts";
import { compose } from "../support/dkim.ts";
import { dumpOf, forgetWithKills, storeOf } from "../support/forgetting.ts";
import { shareOffice } from "../support/office.ts";
import { call, obedientRouter } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const office = shareOffice();
const { write: email, events, sent } = office;

const HOST = "host@other.example";
const DAY = new Date(Date.now() + 10 * 86_400_000).toISOString().slice(0, 10);
const stamp = (time) => time.toISOString().replace(/[-:]|\.\d+/g, "");

function meeting(summary, { method, hour = 10, sequence = 0, start, more = [], organizer = HOST } = {}) {
  const times = start
    ? [`DTSTART:${stamp(start)}`]
    : [`DTSTART;TZID=W. Europe Standard Time:${DAY.replaceAll("-", "")}T${hour}0000`];
  return [
    "BEGIN:VCALENDAR",
    "VERSION:2.0",
    "PRODID:-//Tests//EN",
    ...(method ? [`METHOD:${method}`] : []),
    "BEGIN:VEVENT",
    `UID:${summary.replaceAll(" ", "-")}`,
    `DTSTAMP:${stamp(new Date(Date.UTC(2026, 0, 1, sequence)))}`,
    `SEQUENCE:${sequence}`,
    `SUMMARY:${summary}`,
    ...times.map((time) => (method ? time : time.replace("W. Europe Standard Time", "Europe/Berlin"))),
    "DURATION:PT1H",
    `ORGANIZER:mailto:${organizer}`,
    "ATTENDEE;PARTSTAT=NEEDS-ACTION;RSVP=TRUE:mailto:lead@example.com",
    ...more,
    "END:VEVENT",
    "END:VCALENDAR",
    "",
  ].join("\r\n");
}

const invite = (summary, { from = HOST, isSigned, ...fields } = {}) => {
  const method = fields.method ?? "REQUEST";
  const icalEvent = { method, content: meeting(summary, { ...fields, method }) };
  return email({ from, to: "lead@example.com", subject: summary, text: "See you.", icalEvent, isSigned });
};
const put = (summary, fields) => office.calendar.put("lead", summary.replaceAll(" ", "-"), meeting(summary, fields));
const newsOf = async (summary) => (await events(summary)).map(({ text }) => text.split(" ")[0]);
const hasNews = (summary, count) => until(`news of ${summary}`, async () => (await newsOf(summary)).length >= count);

/** Resolves once all that was sent or saved before has been taken in. */
async function catchUp() {
  const [byEmail, inCalendar] = [crypto.randomUUID(), crypto.randomUUID()];
  const start = new Date(Date.now() + 200 * 86_400_000);
  await Promise.all([invite(byEmail, { start }), put(inCalendar, { start })]);
  await Promise.all([hasNews(byEmail, 1), hasNews(inCalendar, 1)]);
}

/** The Router makes this call, and replies with its result. */
async function routes(name, args, speak = () => office.drover.say(`use ${name}`)) {
  let cause;
  office.drover.model.router = ({ items, results }) => {
    cause = items[0]?.id ?? cause;
    if (items[0]) return call(name, { cause, ...args });
    return call("reply", { to: cause, text: "Here.", details: results.at(-1) });
  };
  return office.drover.answerTo(await speak());
}

const idOf = async (summary) => /mtg_\w+/.exec((await events(summary))[0].text)[0];
const sayGo = ({ decision }) => office.drover.api("POST", `/decisions/${decision}`, { answer: "go" });

test("an invitation is seen, moved and cancelled, each once, whether by email, in the calendar or both, across restarts", async () => {
  const { drover, radicale } = office;
  await invite("Design review");
  await hasNews("Design review", 1);
  await put("Design review");
  await catchUp();
  expect((await events("Design review"))[0].text).toContain(`${DAY} 10:00–11:00 (Europe/Berlin)`);

  await drover.kill();
  await radicale.put("lead", "Design-review", meeting("Design review", { hour: 14, sequence: 1 }));
  await invite("Design review", { hour: 14, sequence: 1 });
  await drover.start();
  await hasNews("Design review", 2);
  await radicale.goDown();
  await invite("Design review", { method: "CANCEL", hour: 14, sequence: 2 });
  await hasNews("Design review", 3);
  await radicale.comeUp();
  await radicale.remove("lead", "Design-review");
  await invite("Design review");
  await catchUp();
  expect(await newsOf("Design review")).toEqual(["Invitation", "Change", "Cancellation"]);
  expect([drover.model.requests, await drover.get("/notices")]).toEqual([[], []]);
});

test("nobody but its verified organiser moves a meeting by email, and a rule for every second holds nothing up", async () => {
  await invite("Guarded", { hour: 11 });
  await invite("Guarded", { method: "CANCEL", sequence: 5, from: "thief@third.example" });
  await invite("Guarded", { method: "CANCEL", sequence: 5, isSigned: false });
  await invite("Endless", { hour: 23, more: ["RRULE:FREQ=SECONDLY"] });
  await catchUp();
  expect(await newsOf("Guarded")).toEqual(["Invitation", "From:", "From:"]);
  await office.eventWith("thief@third.example");
});

test("an invitation that anybody could have sent takes no time, and gives way to its real organiser's", async () => {
  await invite("Squatted", { hour: 21, sequence: 9, isSigned: false });
  await hasNews("Squatted", 1);
  const listed = async () =>
    (await routes("calendar", { show: "meetings", titled: "squat", from: `${DAY}T00:00`, until: `${DAY}T23:59` })).text;
  expect(await listed()).toMatch(/21:00–22:00 mtg_\w+ +\(leaves them free\)$/);
  await invite("Squatted", { hour: 22, sequence: 1 });
  await hasNews("Squatted", 2);
  expect(await listed()).toMatch(/22:00–23:00 mtg_\w+\s*$/);
});

test("a meeting that is about to start is an event, once", async () => {
  await put("Imminent", { start: new Date(Date.now() + 10 * 60_000) });
  await hasNews("Imminent", 2);
  await put("Imminent", { start: new Date(Date.now() + 5 * 60_000), more: ["TRANSP:TRANSPARENT"] });
  await catchUp();
  expect(await newsOf("Imminent")).toEqual(["Invitation", "Reminder", "Change"]);
});

test("agents see what is on only in private, and what is free also in the team", async () => {
  const { drover } = office;
  await put("Secret talks", { hour: 15 });
  await hasNews("Secret talks", 1);
  const span = { from: `${DAY}T13:00`, until: `${DAY}T18:00` };
  expect((await routes("calendar", { show: "meetings", ...span })).text).toMatch(/15:00–16:00 mtg_\w+ Secret talks/);
  await routes("calendar", { show: "free", ...span });
  expect(drover.model.requests.at(-1).text).not.toContain("Secret talks");

  const inTeam = (text) => () => drover.post("dev", text, { mention: true });
  expect((await routes("calendar", { show: "meetings", ...span }, inTeam("on?"))).text).toContain("in private");
  const { text } = await routes("calendar", { show: "free", with: ["lead"], ...span }, inTeam("free?"));
  expect(text).toMatch(/13:00–15:00\n.*16:00–18:00\nNo calendar of dev is connected/);
});

test("an agent is told of events that could not be read, also after a restart, until they are gone", async () => {
  const span = { from: `${DAY}T13:00`, until: `${DAY}T18:00` };
  const told = async (show) => (await routes("calendar", { show, ...span })).text;
  await put("Too often", { more: ["RRULE:FREQ=SECONDLY;COUNT=500"] });
  await catchUp();
  await office.drover.kill();
  await office.drover.start();
  await catchUp();
  for (const show of ["meetings", "free"]) expect(await told(show)).toContain("could not be read");
  await office.calendar.remove("lead", "Too-often");
  await until("a whole calendar", async () => !(await told("free")).includes("could not be read"));
});

test("accepting takes a go, and then is saved and sent as an iTIP reply; not so if the meeting has moved meanwhile", async () => {
  const { drover, radicale } = office;
  await put("Planning", { hour: 19 });
  await hasNews("Planning", 1);
  const accept = async () => routes("change_meeting", { action: "accept", meeting: await idOf("Planning") });
  const stale = await accept();
  await put("Planning", { hour: 20, sequence: 1 });
  await hasNews("Planning", 2);
  await sayGo(stale);
  await drover.notice(({ text }) => text.includes("It has changed since you were asked"));

  const asked = await accept();
  expect(asked.text).toContain(`${DAY} 20:00–21:00`);
  expect(await sent()).toEqual([]);
  await sayGo(asked);
  await drover.notice(({ text }) => text === `Accepted: Planning. Told ${HOST}.`);
  const [reply] = await sent();
  expect(reply).toMatchObject({ envelope: [HOST], from: { address: "lead@example.com" } });
  expect(Buffer.from(reply.attachments[0].content).toString()).toMatch(/METHOD:REPLY.*PARTSTAT=ACCEPTED/s);
  expect(radicale.read("lead").find((ics) => ics.includes("UID:Planning"))).toContain("PARTSTAT=ACCEPTED");
  expect((await routes("change_meeting", { action: "move", meeting: await idOf("Planning") })).text).toContain(
    "Only its organiser",
  );
});

test("a meeting is created and moved, each after a go, and its guests are told even if SMTP falters", async () => {
  const { drover, radicale, mail } = office;
  const times = (hour) => ({ start: `${DAY}T0${hour}:00`, end: `${DAY}T0${hour}:30` });
  await sayGo(await routes("change_meeting", { action: "create", title: "Kick-off", attendees: ["dev"], ...times(7) }));
  await drover.notice(({ text }) => text === "Invitation: Kick-off. Told dev@example.com.");
  const listed = await routes("calendar", { show: "meetings", from: `${DAY}T07:00`, until: `${DAY}T07:10` });
  mail.faults.rejectWith = 451;
  await sayGo(await routes("change_meeting", { action: "move", meeting: /mtg_\w+/.exec(listed.text)[0], ...times(8) }));
  await drover.notice(({ text }) => text.startsWith("Moved: Kick-off"));
  const requests = (await sent()).map(({ attachments }) => Buffer.from(attachments[0].content).toString());
  expect(requests).toEqual([
    expect.stringMatching(/METHOD:REQUEST.*SEQUENCE:0/s),
    expect.stringMatching(/METHOD:REQUEST.*SEQUENCE:[1-9]/s),
  ]);
  expect(radicale.read("lead").filter((ics) => ics.includes("Kick-off"))).toHaveLength(1);
  await catchUp();
  expect(await events("Kick-off")).toEqual([]);
});

test("`drover ingest` shows how a file is read, or hands it to the server, where twice is once", async () => {
  const { drover } = office;
  const save = (name, content) => {
    writeFileSync(join(drover.folder, name), content);
    return join(drover.folder, name);
  };
  const start = new Date("2099-01-05T09:00Z");
  const ics = save("a.ics", `\uFEFF${meeting("From a file", { start, method: "REQUEST" })}`);
  const eml = save(
    "a.eml",
    await compose({ from: "dev@example.com", to: "drover@example.com", subject: "Filed", text: "Hi\n\n> old" }),
  );
  const run = async (...args) => (await drover.cli(["ingest", ...args])).stdout;
  const [calendar, letter] = await Promise.all([ics, eml].map((file) => run(file, "--dry-run", "--json")));
  expect(JSON.parse(calendar)).toEqual({
    events: [{ uid: "From-a-file", summary: "From a file", allDay: false, starts: ["2099-01-05T09:00:00Z"] }],
  });
  expect(JSON.parse(letter).events).toMatchObject([
    { subject: "Filed", from: "dev@example.com", text: "Hi", automatic: null },
  ]);
  expect(await run(ics)).toContain("candidate: a meeting's invitation");
  expect(await run(ics)).toContain("nothing that is news");
  expect(await run(eml)).toContain("its sender is not verified");
  expect((await drover.cli(["ingest", "missing.eml"])).stderr).toContain("Cannot read missing.eml");
});

test("markers from an email, its file, its timer and a meeting are forgotten, with a kill after every step", async () => {
  const { drover } = office;
  drover.model.router = (request) =>
    request.items[0]?.text.includes("each hour")
      ? call("schedule", { cause: request.items[0].id, text: "Feed ZEBRAMARK", cron: "0 * * * *" })
      : obedientRouter(request);
  const attachments = [{ filename: "ZEBRAMARK.txt", content: "the file says ZEBRAMARK" }];
  await email({ subject: "ZEBRAMARK", text: "each hour, see to the ZEBRAMARK", attachments });
  await office.nextEmail("A timer is set");
  const [{ id }] = drover.model.requestsOf("router")[0].items;
  await drover.clock.advance(3600_000);
  await office.nextEmail("Heard: Feed ZEBRAMARK");
  await invite("OKAPIMARK", { more: ["DESCRIPTION:About OKAPIMARK", "LOCATION:OKAPIMARK"] });
  await hasNews("OKAPIMARK", 1);
  await drover.settles();
  await drover.kill();

  const store = await storeOf(drover);
  onTestFinished(() => store.close());
  const where = (marker) => store.transact("work", ({ db }) => dumpOf(db, marker));
  expect(Object.keys(await where("ZEBRAMARK"))).toEqual(expect.arrayContaining(["attachments", "entries", "timers"]));
  await store.transact("work", async (tx) => forgetEvent(tx, await getEvent(tx, id)));
  expect(await forgetWithKills(store)).toBeGreaterThan(20);
  expect(await where("ZEBRAMARK")).toEqual({});
  expect(await where("OKAPIMARK")).toHaveProperty("meetings");
  await store.transact("work", (tx) => forgetPerson(tx, "owner"));
  await forgetWithKills(store);
  expect(await where("OKAPIMARK")).toEqual({});
});
