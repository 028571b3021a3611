// The team changes while Drover runs, on two nodes whose settings stay as they are.
import { once } from "node:events";
import { request } from "node:http";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { Drover } from "../support/drover.ts";
import { bash, call, obedientRouter } from "../support/scripted-model.ts";
import { signIn } from "../support/team.ts";
import { until } from "../support/until.ts";

const PEOPLE = { dev: { api: "dev" }, ops: { api: "ops" } };

let one, other;

beforeAll(async () => {
  one = await Drover.prepare(inject("backend"), { config: { people: PEOPLE, timezone: "UTC" } });
  // The embedded database serves one node.
  other = one.env.DROVER_DATABASE_URL ? one.sibling("other") : one;
  await Promise.all([...new Set([one, other])].map((node) => node.start()));
});
afterAll(async () => {
  await other.kill("SIGINT");
  await one.dispose();
});

const namesOn = async (node) => (await node.get("/people")).map(({ name }) => name);
const knows = (node, name) => until(`${name} to be a member`, async () => (await namesOn(node)).includes(name));
const privately = (node, sender, text) => node.post(sender, text, { private: true });

async function cookieFrom(node, url) {
  const body = JSON.stringify({ code: url.split("#sign-in=")[1] });
  const session = await fetch(`${node.url}/api/session`, { method: "POST", headers: { origin: node.url }, body });
  return session.headers.get("set-cookie")?.split(";")[0];
}

test("only the owner invites, removes and raises the cap, and bad names and zones are refused", async () => {
  const member = await signIn(one, "dev");
  expect((await member("POST", "/members", { name: "friend" })).status).toBe(403);
  expect((await member("DELETE", "/members/ops")).status).toBe(403);
  expect((await member("POST", "/spending/cap", { usd: 99 })).status).toBe(403);
  for (const [name, status] of Object.entries({ Owner: 409, DEV: 409, "slack:U1": 400, "a b": 400, _x: 400 }))
    expect((await one.api("POST", "/members", { name })).status, name).toBe(status);
  expect((await one.api("DELETE", "/members/owner")).status).toBe(403);
  expect((await one.api("DELETE", "/members/constructor")).status).toBe(404);
  expect((await member("POST", "/time-zone", { zone: "Mars/Olympus" })).status).toBe(400);
  expect(await namesOn(one)).toEqual(["owner", "dev", "ops"]);
});

test("a person's time zone is theirs alone, and their timers go by it", async () => {
  const member = await signIn(one, "dev");
  await member("POST", "/time-zone", { zone: "Asia/Tokyo" });
  expect(await one.get("/time-zone")).toEqual({ zone: "UTC" });
  await one.api("POST", "/time-zone", { zone: "Europe/Berlin" });
  await until("the other node's zone", async () => (await other.get("/time-zone")).zone === "Europe/Berlin");
  one.model.router = ({ items }) => call("schedule", { cause: items[0].id, text: "Daily", cron: "0 9 * * *" });
  await one.answerTo(await privately(other, "dev", "every day"));
  one.model.router = obedientRouter;
  expect(await one.get("/timers")).toMatchObject([{ zone: "Asia/Tokyo", dueAt: expect.stringContaining("T00:00") }]);
  expect((await member("POST", "/time-zone", {})).body).toEqual({ zone: "UTC" });
  expect(await one.get("/timers")).toMatchObject([{ zone: "UTC", dueAt: expect.stringContaining("T09:00") }]);
});

test("an invited member is known on every node, and a request that outlasts their removal does nothing", async () => {
  const { url } = (await one.api("POST", "/members", { name: "guest" })).body;
  await knows(other, "guest");
  const headers = { cookie: await cookieFrom(other, url), origin: other.url };
  expect(await cookieFrom(other, url)).toBeUndefined();
  const status = () => fetch(`${other.url}/api/status`, { headers });
  expect((await (await status()).json()).person).toEqual({ id: "guest", isOwner: false });

  const body = JSON.stringify({ text: "start: Too late" });
  const slow = request(`${other.url}/api/messages`, {
    method: "POST",
    headers: { ...headers, "content-length": body.length },
  });
  await new Promise((resolve) => slow.write(body.slice(0, 1), resolve));
  await status();
  await one.api("DELETE", "/members/guest");
  const [answer] = await once(slow.end(body.slice(1)), "response");
  expect([answer.resume().statusCode, (await status()).status]).toEqual([401, 401]);
  expect((await one.get("/audit")).map(({ text }) => text)).toEqual(
    expect.arrayContaining(["POST /api/members guest", "DELETE /api/members/guest"]),
  );
});

test("removing a member of the settings ends all that acts for them, even in the Router's turn", async () => {
  one.model.script("Private matter", () => bash("sleep 74"));
  await privately(one, "ops", "start: Private matter");
  const work = await one.workTitled("Private matter");
  await one.runs("sleep 74");
  const browser = await signIn(other, "ops");
  await one.api("POST", "/hosts", { name: "ops-laptop", person: "ops" });
  const removal = Promise.withResolvers();
  one.model.intercept = ({ role }) => (role === "router" ? removal.promise : undefined);
  await privately(one, "ops", "start: One more wish");
  await one.model.hears("router", "One more wish");

  expect((await one.api("DELETE", "/members/ops")).status).toBe(200);
  removal.resolve();
  expect((await other.get(`/objects/${await privately(other, "ops", "start: Again")}`)).verdict).toBe("ignore");
  expect((await browser("GET", "/status")).status).toBe(401);
  const { text } = await one.notice(({ text }) => text.includes("ops is no longer"));
  expect(text).toContain(`work #${work.number} and the device ops-laptop`);
  await one.stopsRunning("sleep 74");
  expect((await one.answerTo(await privately(one, "dev", "still here"))).text).toBe("Heard: still here");
  expect(await one.get("/work")).toMatchObject([{ id: work.id, state: "stopped" }]);
});

test("all of it holds after a restart, and a name that the settings have taken over leaves with them", async () => {
  for (const name of ["stays", "moves"]) await one.api("POST", "/members", { name });
  for (const people of [{ ...PEOPLE, moves: {} }, PEOPLE]) {
    await one.kill("SIGINT");
    one.configure({ people });
    await one.start();
  }
  expect(await namesOn(one)).toEqual(["owner", "dev", "stays"]);
  expect((await one.api("GET", "/people")).body.former).toEqual(["guest", "ops", "moves"]);
  expect((await one.get(`/objects/${await privately(one, "ops", "hello")}`)).verdict).toBe("ignore");
  expect(await one.get("/time-zone")).toEqual({ zone: "Europe/Berlin" });
});

test("the owner's browser cannot invite its way to a former member's private words", async () => {
  const owner = await signIn(one);
  expect((await owner("POST", "/members", { name: "ops" })).body.error.message).toContain("forgotten first");
  expect((await owner("POST", "/members", { name: "guest" })).status).toBe(201);
  await owner("DELETE", "/people/ops");
  expect((await owner("POST", "/members", { name: "ops" })).status).toBe(201);
  await knows(other, "ops");
  expect((await one.answerTo(await privately(other, "ops", "back again"))).text).toBe("Heard: back again");
});
