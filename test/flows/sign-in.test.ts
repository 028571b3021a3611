import { request as httpRequest } from "node:http";
import { text as readAll } from "node:stream/consumers";
import { afterAll, expect, test } from "vitest";
import { z } from "zod";
import { shareDrover } from "../support/fixtures.ts";
import { done, write } from "../support/scripted-model.ts";
import { startTracker } from "../support/tracker.ts";
import { until } from "../support/until.ts";

const PUBLIC = "https://drover.example";
const tracker = await startTracker();
afterAll(tracker.close);

let drover;
shareDrover({ config: { publicUrl: `${PUBLIC}/`, people: { lead: { role: "owner" }, member: {} } } }, (shared) => {
  drover = shared;
  drover.configure({ mcpServers: { bugs: { url: tracker.url } } });
});

/** Unlike `fetch`, this may set Host, as a proxy or a rebound name does. */
function raw(method, path, headers, body) {
  return new Promise((resolve, reject) => {
    const onResponse = async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, text: await readAll(response) });
    httpRequest(`${drover.url}${path}`, { method, headers }, onResponse)
      .on("error", reject)
      .end(body && JSON.stringify(body));
  });
}

async function signIn(...person) {
  const { stdout } = await drover.cli(["open", ...person]);
  const [, code] = stdout.trim().split(`${PUBLIC}/#sign-in=`);
  const { headers } = await raw("POST", "/api/session", { origin: PUBLIC }, { code });
  const [setCookie] = headers["set-cookie"];
  const cookie = setCookie.split(";")[0];
  const call = async (method, path, body) => {
    const { status, text } = await raw(method, `/api${path}`, { cookie, origin: PUBLIC }, body);
    return { ...JSON.parse(text), text, httpStatus: status };
  };
  return { code, setCookie, cookie, call };
}

test("a link signs in once, to a cookie that scripts cannot read and that signing out ends", async () => {
  const { code, setCookie, call } = await signIn();
  expect(setCookie.split("; ")).toEqual(expect.arrayContaining(["HttpOnly", "SameSite=Strict", "Secure"]));
  expect((await raw("POST", "/api/session", { origin: PUBLIC }, { code })).status).toBe(401);
  expect((await call("GET", "/status")).person).toEqual({ id: "owner", isOwner: true });
  await call("DELETE", "/session");
  expect((await call("GET", "/status")).httpStatus).toBe(401);
  expect((await drover.cli(["open", "stranger"])).stderr).toContain('There is no "stranger" under `people`');
});

let ownersSession;
test.each([
  ["another site", "POST", { origin: "https://elsewhere.example" }],
  ["another port of this machine", "POST", { origin: "http://127.0.0.1:1" }],
  ["no origin", "POST", {}],
  ["a look from another port", "GET", { "sec-fetch-site": "same-site" }],
  ["a rebound name", "POST", { host: "rebound.example", origin: "http://rebound.example" }],
  ["a look through a rebound name", "GET", { host: "rebound.example" }],
])("the cookie is no use to %s", async (_, method, headers) => {
  ownersSession ??= await signIn();
  const { cookie } = ownersSession;
  expect((await raw(method, method === "GET" ? "/api/status" : "/api/stop", { cookie, ...headers })).status).toBe(403);
});

test("the console is served under its own names only, with a policy that allows nothing remote", async () => {
  expect((await raw("GET", "/", { host: "rebound.example" })).status).toBe(403);
  const { status, headers } = await raw("GET", "/work/1", { host: "drover.example" });
  expect([status, headers["content-security-policy"]]).toEqual([200, expect.stringContaining("default-src 'self'")]);
  expect((await raw("GET", "/assets/..%2f..%2f..%2fpackage.json", {})).text).not.toContain("dependencies");
});

test("a member has a conversation of their own, and sees of the owner's work only what its go has shown", async () => {
  const { call } = await signIn("member");
  const { id } = await call("POST", "/messages", { text: "between us" });
  await until("the answer", async () => (await call("GET", "/conversation")).text.includes("Heard: between us"));
  expect(JSON.stringify([await drover.get("/notices"), await drover.get("/conversation")])).not.toContain("between us");
  expect((await drover.api("GET", `/objects/${id}`)).status).toBe(404);

  const work = await drover.ask("The owner's own", [write("a.txt"), done()]);
  await drover.reaches(work, "go");
  expect((await call("GET", `/work/${work.id}`)).httpStatus).toBe(404);
  for (const path of ["/status", "/spending", "/conversation", "/decisions"])
    expect((await call("GET", path)).text).not.toContain("The owner's own");
  await drover.decide(work, "go");
  await drover.reaches(work, "done");
  expect(await call("GET", `/work/${work.id}`)).toMatchObject({ result: "Finished.", timeline: [] });
  const refused = [
    ["GET", `/work/${work.id}/transcript`],
    ["POST", `/work/${work.id}/steer`, { text: "x" }],
    ["POST", "/stop"],
    ["POST", "/sign-in-links", {}],
    ["POST", "/setup/model", { provider: "server" }],
  ];
  for (const request of refused) expect([request, (await call(...request)).httpStatus]).toEqual([request, 403]);
});

test("notices link to their page with no credential, and answers match the published OpenAPI document", async () => {
  const work = await drover.ask("Documented", [write("a.txt"), done()]);
  await drover.reaches(work, "go");
  expect((await drover.noticesOf(work))[0].url).toBe(`${PUBLIC}/work/${work.id}`);

  const { paths } = await drover.get("/openapi.json");
  const readable = Object.entries(paths).filter(
    ([path, { get }]) => get?.responses[200].content["application/json"] && !/messages|attachments/.test(path),
  );
  expect(readable.length).toBeGreaterThan(12);
  const { commit } = await drover.get(`/work/${work.id}`);
  for (const [path, { get }] of readable) {
    const { status, body } = await drover.api(
      "GET",
      path.slice(4).replace("{id}", work.id).replace("{commit}", commit).replace("{name}", "bugs"),
    );
    const verdict = z.fromJSONSchema(get.responses[200].content["application/json"].schema).safeParse(body);
    expect([path, status, verdict.error]).toEqual([path, 200, undefined]);
  }
});
