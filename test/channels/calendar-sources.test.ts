import { inspect } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createMeeting, moveMeeting } from "../../src/channels/calendar/ical/edit.ts";
import { MAX_CALENDAR_BYTES, readCalendar } from "../../src/channels/calendar/ical/read.ts";
import { caldavSource } from "../../src/channels/calendar/sources/caldav.ts";
import { isOwnAddress } from "../../src/channels/calendar/sources/dav.ts";
import { feedSource } from "../../src/channels/calendar/sources/feed.ts";
import { startLoopback } from "../support/loopback.ts";
import { startRadicale } from "../support/radicale.ts";

const hour = (n) => new Date(Date.UTC(2027, 2, 1, n));
const TIMES = { organizer: "lead@example.com", start: hour(9), end: hour(10), now: hour(0) };
const meetingOf = (uid, summary = "Planning") =>
  createMeeting({ ...TIMES, uid, summary, attendees: [], description: "", location: "" }).meeting;
const loginOf = (user, secret) => ({
  user: `${user}@example.com`,
  secret: async () => secret,
  remedy: "Sign in again.",
});
const refusal = (code, words = /./) => ({ code, message: expect.stringMatching(words) });

async function summariesIn(source) {
  const stored = await source.fetch([...(await source.list()).keys()]);
  return stored.flatMap(({ ics }) => readCalendar(ics).meetings.map(({ summary }) => summary)).sort();
}

async function serve(answer) {
  const requests = [];
  const server = await startLoopback(async (request) => {
    const { method, url, headers } = request;
    const seen = {
      method,
      path: new URL(url).pathname,
      headers: Object.fromEntries(headers),
      body: await request.text(),
    };
    requests.push(seen);
    return answer(seen);
  });
  onTestFinished(() => server.close());
  return { ...server, requests };
}

describe("Radicale", () => {
  let radicale;
  beforeAll(async () => {
    radicale = await startRadicale({ users: ["lead", "dev", "ops"] });
  });
  afterAll(() => radicale?.stop());
  const sourceOf = (user, path = "") =>
    caldavSource(radicale.url + path, loginOf(user, { password: radicale.passwordOf(user) }));

  test("a server or a principal gives all of a person's calendars, and a calendar only itself", async () => {
    await radicale.put("lead", "a b&c", meetingOf("a", "Café <plans> & more").ics);
    await radicale.call("lead", "MKCALENDAR", "travel/");
    await radicale.call("lead", "PUT", "travel/b.ics", meetingOf("b", "Flight").ics);
    for (const path of ["", "lead@example.com/"]) {
      expect(await summariesIn(sourceOf("lead", path))).toEqual(["Café <plans> & more", "Flight"]);
    }
    expect(await summariesIn(sourceOf("lead", "lead@example.com/travel"))).toEqual(["Flight"]);
    await expect(sourceOf("lead", "lead@example.com/typo/").list()).rejects.toMatchObject(refusal("not_found"));
    await expect(sourceOf("dev", "lead@example.com/travel/").list()).rejects.toMatchObject(refusal("forbidden"));
    expect(await sourceOf("lead").schedulesItself()).toBe(false);
  });

  test("a meeting is added once, replaced only in the version that was seen, and missed when it is gone", async () => {
    const source = sourceOf("dev");
    const meeting = meetingOf("new");
    await source.save(meeting);
    await source.save(meeting);
    expect(radicale.read("dev")).toHaveLength(1);

    const [[href, version]] = await source.list();
    const moved = moveMeeting(meeting, { ...TIMES, start: hour(14), end: hour(15), zone: "UTC" }).meeting;
    await source.save(moved, { href, version });
    await expect(source.save(meeting, { href, version })).rejects.toMatchObject(refusal("conflict"));
    const [stored] = await source.fetch([href]);
    expect(stored.ics).toContain("DTSTART:20270301T140000Z");
    expect(await source.list()).toEqual(new Map([[href, stored.version]]));

    await radicale.remove("dev", "new");
    expect([await source.fetch([href]), await source.list()]).toEqual([[], new Map()]);
  });

  test("a meeting that is there under another name is not added again, and an odd UID is no path", async () => {
    await radicale.put("ops", "other-name", meetingOf("known").ics);
    await sourceOf("ops").save(meetingOf("known"));
    await sourceOf("ops").save(meetingOf("../a/b?c"));
    expect(radicale.read("ops")).toHaveLength(2);
  });

  test("a wrong password gives the remedy, and an outage passes", async () => {
    const wrong = caldavSource(radicale.url, loginOf("lead", { password: "wrong" }));
    await expect(wrong.list()).rejects.toMatchObject(refusal("unauthorized", /Sign in again/));
    const source = sourceOf("lead");
    const before = await source.list();
    await radicale.goDown();
    await expect(source.list()).rejects.toMatchObject(refusal("unavailable", /cannot be reached/));
    await radicale.comeUp();
    expect(await source.list()).toEqual(before);
  });
});

describe("a server in the manner of Google's", () => {
  const HOME = "/caldav/v2/lead%40example.com/";
  const EVENTS = `${HOME}events/`;
  const entry = (href, props) =>
    `<D:response><D:href>${href}</D:href><D:propstat><D:status>HTTP/1.1 200 OK</D:status><D:prop>${props}</D:prop></D:propstat></D:response>`;
  const xmlOf = (...entries) =>
    `<D:multistatus xmlns:D="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav">${entries.join("")}</D:multistatus>`;
  const multistatus = (...entries) => new Response(xmlOf(...entries), { status: 207 });
  const calendarAt = (href, kind) =>
    entry(
      href,
      `<D:resourcetype><D:collection/><C:calendar/></D:resourcetype><getctag>1</getctag>
       <C:supported-calendar-component-set><C:comp name="${kind}"/></C:supported-calendar-component-set>`,
    );
  const EVENT = entry(`${EVENTS}a%40b.ics`, '<D:getetag>"1"</D:getetag>');

  function usualAnswer({ method, path, headers }) {
    if (method === "OPTIONS")
      return new Response(null, { headers: { dav: "1, calendar-access, calendar-auto-schedule" } });
    if (method === "PUT") return new Response(null, { status: headers["if-none-match"] ? 400 : 201 });
    if (method === "REPORT") {
      const data = `<D:getetag>"1"</D:getetag><C:calendar-data>${meetingOf("a@b").ics}</C:calendar-data>`;
      return multistatus(entry(`${EVENTS}a@b.ics`.replace("%40", "@"), data));
    }
    if (path === `${HOME}user`) {
      return multistatus(entry(path, `<C:calendar-home-set><D:href>${HOME}</D:href></C:calendar-home-set>`));
    }
    if (path === HOME) {
      const others = [calendarAt("/caldav/v2/a-team/events/", "VEVENT"), calendarAt(`${HOME}tasks/`, "VTODO")];
      return multistatus(...others, calendarAt(EVENTS, "VEVENT"));
    }
    if (path.endsWith("/events/")) return multistatus(entry(path, ""), path === EVENTS ? EVENT : "");
    return new Response(null, { status: 404 });
  }

  async function start(unusual = (_request) => undefined) {
    const server = await serve((request) => unusual(request) ?? usualAnswer(request));
    const source = caldavSource(`${server.origin}${HOME}user`, loginOf("lead", { accessToken: "token" }));
    return { ...server, source };
  }

  test("is read with a token, and an unchanged calendar is not listed again", async () => {
    const { source, requests } = await start();
    expect(await summariesIn(source)).toEqual(["Planning"]);
    expect(await source.schedulesItself()).toBe(true);
    expect(new Set(requests.map(({ headers }) => headers.authorization))).toEqual(new Set(["Bearer token"]));
    expect(requests.filter(({ body, path }) => body.includes("expand") || path.includes("tasks"))).toEqual([]);
    requests.length = 0;
    expect((await source.list()).size).toBe(1);
    expect(requests.map(({ path }) => path)).toEqual([HOME]);
  });

  test("gets a new meeting in the person's own calendar, though it takes no If-None-Match", async () => {
    const { source, requests } = await start();
    await source.save(meetingOf("new"));
    expect(requests.at(-1)).toMatchObject({ method: "PUT", path: `${EVENTS}new.ics`, body: meetingOf("new").ics });
  });

  test.each([
    ["is cut short", () => new Response(xmlOf(EVENT, EVENT).slice(0, -40), { status: 207 })],
    ["is empty", () => multistatus()],
    ["is truncated", () => multistatus(EVENT, entry(EVENTS, "").replace("200 OK", "507 Insufficient Storage"))],
    ["meets a rate limit", () => new Response("<code>rateLimitExceeded</code>", { status: 403 })],
  ])("a listing that %s is not taken for the whole", async (_, answer) => {
    const { source } = await start(({ path }) => (path === EVENTS ? answer() : undefined));
    await expect(source.list()).rejects.toMatchObject(refusal("unavailable"));
  });

  test("events are fetched singly when a batch cannot be read", async () => {
    const { source } = await start(({ method }) => {
      if (method === "REPORT") return multistatus(entry(EVENTS, "\v"));
      return method === "GET" ? new Response(meetingOf("a@b", "Alone").ics, { headers: { etag: '"1"' } }) : undefined;
    });
    expect(await summariesIn(source)).toEqual(["Alone"]);
  });

  test("neither a redirect nor a link takes the login to another server", async () => {
    const other = await serve(usualAnswer);
    const link = `<C:calendar-home-set><D:href>${other.origin}${HOME}</D:href></C:calendar-home-set>`;
    for (const answer of [() => Response.redirect(other.origin + HOME, 307), () => multistatus(entry(HOME, link))]) {
      await expect((await start(answer)).source.list()).rejects.toMatchObject(refusal("invalid", /login/));
    }
    expect(other.requests).toEqual([]);
  });
});

test.each([
  ["https://example.com/", "https://dav.example.com/a", true],
  ["https://caldav.icloud.com/", "https://p42-caldav.icloud.com:443/a", true],
  ["http://localhost:5232/", "http://localhost:5232/a", true],
  ["https://example.com/", "https://badexample.com/", false],
  ["https://a.example.com/", "https://b.example.com/", false],
  ["https://example.com/", "https://p42-caldav.icloud.com/", false],
  ["https://example.com/", "http://example.com/", false],
  ["http://example.com/", "http://example.com/", false],
  ["http://127.0.0.1.example.com/", "http://127.0.0.1.example.com/", false],
])("the login for %s may go to %s: %s", (service, url, isAllowed) => {
  expect(isOwnAddress(new URL(url), new URL(service))).toBe(isAllowed);
});

describe("a feed", () => {
  const PATH = "/private-0123456789/basic.ics";
  const { ics } = meetingOf("a");

  test("is downloaded only when it has changed, and new stamps alone are no change", async () => {
    let current = { etag: '"1"', ics };
    const { origin, requests } = await serve(({ headers }) =>
      headers["if-none-match"] === current.etag
        ? new Response(null, { status: 304 })
        : new Response(current.ics, { headers: { etag: current.etag } }),
    );
    const source = feedSource(origin + PATH);
    const first = await source.list();
    expect(inspect(first)).not.toContain("private");
    expect(await summariesIn(source)).toEqual(["Planning"]);
    expect(requests.map(({ headers }) => headers["if-none-match"])).toEqual([undefined, '"1"']);

    current = { etag: '"2"', ics: ics.replace("DTSTAMP:2027", "DTSTAMP:2028") };
    expect(await source.list()).toEqual(first);
    current = { etag: '"3"', ics: meetingOf("a", "Review").ics };
    expect(await source.list()).not.toEqual(first);
    expect(await summariesIn(source)).toEqual(["Review"]);
  });

  test("is asked for in Drover's name, and at Outlook also in that of a browser", async () => {
    const { origin, requests } = await serve(({ path, headers }) =>
      path.startsWith("/owa/") && !/^Mozilla\/5\.0 \(.+\) Chrome\/\d+/.test(headers["user-agent"])
        ? new Response("Outlook is not supported on this browser.", { status: 500 })
        : new Response(ics),
    );
    for (const path of [PATH, "/owa/calendar/0123/calendar.ics"]) await feedSource(origin + path).list();
    expect(requests.map(({ headers }) => headers["user-agent"])).toEqual([
      expect.stringMatching(/^Drover\//),
      expect.stringMatching(/ Drover\//),
    ]);
  });

  test("is followed to another server, without its password", async () => {
    const other = await serve(() => new Response(ics));
    const { origin, requests } = await serve(() => Response.redirect(other.origin, 302));
    expect(await summariesIn(feedSource(origin.replace("//", "//lead:p%40ss@") + PATH))).toEqual(["Planning"]);
    expect(requests[0].headers.authorization).toBe(`Basic ${btoa("lead:p@ss")}`);
    expect(other.requests[0].headers.authorization).toBeUndefined();
  });

  test.each([
    ["is gone", () => new Response(PATH, { status: 404 }), refusal("not_found", /`feed`/)],
    ["is out of order", () => new Response(null, { status: 503 }), refusal("unavailable", /503/)],
    ["is a web page", () => new Response("<html>Sign in</html>"), refusal("invalid", /no calendar/)],
    ["is cut short", () => new Response(ics.slice(0, -20)), refusal("unavailable", /cut short/)],
    ["is too large", () => new Response(new Uint8Array(MAX_CALENDAR_BYTES + 1)), refusal("too_large", /20 MB/)],
    ["goes in circles", () => new Response(null, { status: 302, headers: { location: PATH } }), refusal("invalid")],
  ])("that %s is refused without its address", async (_, answer, expected) => {
    const { origin } = await serve(answer);
    const error = await feedSource(origin + PATH)
      .list()
      .catch((error) => error);
    expect(error).toMatchObject(expected);
    expect(inspect(error)).not.toMatch(/private|127\.0\.0\.1/);
  });

  test("that never ends is given up on", async () => {
    const { origin } = await serve(
      () => new Response(new ReadableStream({ start: (body) => body.enqueue(Buffer.from("B")) })),
    );
    const listing = feedSource(origin + PATH, { timeoutMs: 100 }).list();
    await expect(listing).rejects.toMatchObject(refusal("unavailable", /too long/));
  });
});
