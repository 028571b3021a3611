import { expect, test } from "vitest";
import { shareOffice } from "../support/office.ts";
import { call, obedientRouter, report } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const office = shareOffice({ speculation: { share: 0.25 } });

const stamp = (time) => new Date(time).toISOString().replace(/[-:]|\.\d+/g, "");
const meeting = (summary, start, method) =>
  [
    "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Tests//EN",
    ...(method ? [`METHOD:${method}`] : []),
    `BEGIN:VEVENT\r\nUID:${summary}\r\nDTSTAMP:${stamp(0)}\r\nSUMMARY:${summary}\r\nDTSTART:${stamp(start)}\r\nDURATION:PT1H`,
    ...(method
      ? ["ORGANIZER:mailto:host@other.example", "ATTENDEE;PARTSTAT=NEEDS-ACTION;RSVP=TRUE:mailto:lead@example.com"]
      : []),
    "END:VEVENT\r\nEND:VCALENDAR\r\n",
  ].join("\r\n");
const invite = (summary, start) =>
  office.write({
    from: "host@other.example",
    to: "lead@example.com",
    subject: summary,
    text: "See you.",
    icalEvent: { method: "REQUEST", content: meeting(summary, start, "REQUEST") },
  });

test("an invitation becomes one decision, with its conflict, its background and a reply that waits for a go", async () => {
  const { drover, calendar, mail } = office;
  const start = Date.now() + 3 * 86_400_000;
  await drover.converse("Pricing was settled at nine euros");
  await calendar.put("lead", "Dentist", meeting("Dentist", start));
  await until("the appointment", async () => (await drover.get("/search?q=Dentist")).length > 0);
  drover.model.requests = [];
  drover.model.script("Invitation to Pricing", [
    call("recall", { query: "pricing" }),
    ({ text }) => call("change_meeting", { action: "decline", meeting: /mtg_\w+/.exec(text)[0] }),
    ({ text }) =>
      report(
        "answer",
        `It clashes with the ${/conflicts with:\n.* (\w+)/.exec(text)[1]}. Settled at ${/\w+ euros/.exec(text)}.`,
      ),
    ({ text }) => call("change_meeting", { action: "accept", meeting: /mtg_\w+/.exec(text)[0] }),
    report("answer", "Accepted instead."),
  ]);
  await invite("Pricing", start);
  const work = await drover.workTitled("Invitation to Pricing");
  const offer = await drover.notice((notice) => notice.work === work.id);
  expect(offer.text).toMatch(
    /Shall I decline this meeting\?.*clashes with the Dentist. Settled at nine euros.*Tells host@other.example/s,
  );
  expect([await drover.noticesOf(work), mail.sent, drover.model.requestsOf("router")]).toEqual([[offer], [], []]);

  drover.model.router = ({ text }) => {
    const cause = [...text.matchAll(/^\[new (\w+)\]/gm)].at(-1)[1];
    return call("steer_work", {
      cause,
      work: /(wrk_\w+): dec_\w+ \(reply to a meeting/.exec(text)[1],
      text: "Accept.",
    });
  };
  await drover.converse("Accept it instead");
  await drover.notice(({ text }) => text.includes("Accepted instead."));
  drover.model.router = obedientRouter;
  expect((await drover.get("/decisions")).map(({ text }) => text)).toEqual([expect.stringContaining("to accept")]);

  await drover.decide(work, "go");
  const reply = await until("the reply", async () => (await office.sent())[0]);
  expect([reply.envelope, new TextDecoder().decode(reply.attachments[0].content)]).toEqual([
    ["host@other.example"],
    expect.stringContaining("PARTSTAT=ACCEPTED"),
  ]);
  expect((await drover.get("/guesses")).policies[1]).toMatchObject({ made: 1, surfaced: 1, accepted: 1 });
});

test("a guess is told of a gap in the calendar, and asking to stop its drafted reply withdraws it", async () => {
  const { drover, calendar } = office;
  const later = Date.now() + 9 * 86_400_000;
  await calendar.put(
    "lead",
    "Often",
    meeting("Often", later).replace("DURATION", "RRULE:FREQ=SECONDLY;COUNT=500\r\nDURATION"),
  );
  await calendar.put("lead", "Barber", meeting("Barber", later));
  await until("the appointment", async () => (await drover.get("/search?q=Barber")).length > 0);
  drover.model.script("Invitation to Budget", [
    ({ text }) => call("change_meeting", { action: "decline", meeting: /mtg_\w+/.exec(text)[0] }),
    report("answer", "It is not yours."),
  ]);
  await invite("Budget", Date.now() + 5 * 86_400_000);
  const { work } = await drover.decision(({ kind }) => kind === "deed");
  expect(drover.model.requestsOf("Invitation to Budget")[0].text).toMatch(/conflicts with nothing.*could not be read/s);
  drover.model.router = ({ text }) =>
    call("stop_work", { cause: [...text.matchAll(/^\[new (\w+)\]/gm)].at(-1)[1], work });
  expect((await drover.converse("Leave that invitation to me")).text).toContain("is withdrawn");
  drover.model.router = obedientRouter;
  expect(await drover.get("/decisions")).toEqual([]);
});

test("just before a meeting comes a short brief, in place of what was being prepared", async () => {
  const { drover } = office;
  drover.model.script("Invitation to Standup", [report("answer", "nothing")]);
  drover.model.script("Before Standup", [report("answer", "The importer is still open.")]);
  await invite("Standup", Date.now() + 10 * 60_000);
  const work = await drover.workTitled("Before Standup");
  expect((await drover.resultOf(work)).text).toBe("Before Standup:\n\nThe importer is still open.");
  expect(await drover.get("/decisions")).toEqual([]);
});

test("an email that waits for the owner gets a draft, which touches no mailbox before their go", async () => {
  const { drover, mail } = office;
  drover.model.triage = ({ items }) =>
    call("admit", { verdicts: items.map(({ id }) => ({ event: id, verdict: "candidate" })) });
  drover.model.intercept = ({ task, step, text }) =>
    task?.includes("Delivery date") &&
    [
      call("draft_email", {
        to: ["client@other.example"],
        subject: "Re: Delivery date",
        text: "In May.",
        answers: /evt_\w+/.exec(text)[0],
      }),
      report("answer", "From the roadmap."),
    ][step];
  const question = await office.write({
    from: "client@other.example",
    to: "lead@example.com",
    subject: "Delivery date",
    text: "When?",
  });
  const { id, text } = await drover.decision(({ kind }) => kind === "deed");
  expect(text).toMatch(/send this email.*From the roadmap.*In May/s);
  expect([mail.sent, mail.messagesIn("lead", "Drafts")]).toEqual([[], []]);
  await drover.api("POST", `/decisions/${id}`, { answer: "go" });
  expect(await office.nextEmail("In May.")).toMatchObject({ inReplyTo: question });
});
