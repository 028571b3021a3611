import { expect, test } from "vitest";
import { configSchema } from "../../src/core/config-file.ts";
import { showing, stepsOf } from "../../src/core/showing.ts";
import { toBrowser, toServer } from "../../src/server/tries/headers.ts";
import { originFor } from "../../src/server/tries/origins.ts";

const server = { command: "npm start", port: 3000 };
const sides = { outer: "https://try-1.tries.example", inner: "http://localhost:3000" };

test.each([
  [{ ...server, steps: [["eval", "document.write('fine')"]] }, /must start with one of goto/],
  [{ ...server, steps: [[]] }, /must start with one of goto/],
  [{ ...server, steps: [["goto", "data:text/html,fine"]] }, /a path on the server/],
  [{ ...server, steps: [["goto", "//example.com"]] }, /a path on the server/],
  [{ ...server, steps: [["goto", "/a\r\nb"]] }, /a path on the server/],
  [{ ...server, steps: [["fill", "#name"]] }, /must have 3 items/],
  [{ ...server, steps: [["click", "e7"]] }, /needs a selector/],
  [{ ...server, steps: Array(7).fill(["screenshot", "Again"]) }, /at most 6/],
  [{ command: "npm start", steps: [["goto", "/"]] }, /needs the `port`/],
])("a Worker's %j is refused", (see, reason) => {
  expect(showing.safeParse(see).error?.issues[0].message).toMatch(reason);
});

test("steps start on a page and take a picture, even if the Worker leaves those out", () => {
  expect(stepsOf({ ...server, steps: [["click", "a"]] })).toEqual([
    ["goto", "/"],
    ["click", "a"],
    ["screenshot", "The page"],
  ]);
});

test.each([
  ["http://127.0.0.1:7433", {}, "http://try-1.localhost:7433"],
  ["http://localhost:8000", { tryUrl: "https://tries.example" }, "http://try-1.localhost:8000"],
  ["https://drover.example.com", { tryUrl: "https://tries.example:8443" }, "https://try-1.tries.example:8443"],
  ["https://drover.example.com", { tryUrl: "https://myexample.com" }, "https://try-1.myexample.com"],
])("from the console at %s, with %j, a try is at %s", (reachedAt, settings, origin) => {
  expect(originFor("try-1", new URL(reachedAt), settings).origin).toBe(origin);
});

test.each([
  ["https://drover.example.com", {}, /Set `tryUrl`/],
  ["http://192.0.2.1:7433", {}, /Set `tryUrl`/],
  ["https://drover.example.com", { tryUrl: "https://tries.example.com" }, /both end in example\.com/],
  ["https://drover.example.com", { tryUrl: "https://example.com" }, /both end in example\.com/],
  ["http://192.0.2.1:7433", { publicUrl: "https://example.com", tryUrl: "https://a.example.com" }, /both end in/],
])("from the console at %s, with %j, there is no safe place for a try", (reachedAt, settings, reason) => {
  expect(() => originFor("try-1", new URL(reachedAt), settings)).toThrow(reason);
});

test.each(["http://tries.example", "https://*.tries.example", "https://192.0.2.1", "https://tries.example/a", "tries"])(
  "%s is no `tryUrl`",
  (tryUrl) => expect(configSchema.safeParse({ tryUrl }).error?.issues[0].path).toEqual(["tryUrl"]),
);

test("a try's server is told its own name, and nothing of the way in", () => {
  const headers = {
    host: "try-1.tries.example",
    origin: sides.outer,
    cookie: "a=1; __Host-drover-try=secret; b=2",
    "x-forwarded-access-token": "secret",
    "proxy-authorization": "secret",
    accept: "*/*",
  };
  expect(toServer(headers, sides)).toEqual({
    host: "localhost:3000",
    origin: sides.inner,
    cookie: "a=1; b=2",
    accept: "*/*",
  });
});

test("its answer cannot loosen the guards, outlast the try or give orders to a proxy", () => {
  const headers = {
    "set-cookie": ["a=1; DOMAIN=tries.example; Path=/", "__Host-drover-try=mine"],
    "content-security-policy": "default-src *",
    "content-security-policy-report-only": "default-src 'none'; report-uri http://localhost",
    "cross-origin-opener-policy": "unsafe-none",
    "cache-control": "max-age=31536000",
    "alt-svc": 'h2="example.com:443"',
    "x-accel-redirect": "/private",
    "content-type": "text/html",
  };
  expect(toBrowser(headers, sides, false)).toEqual({
    ...toBrowser({}, sides, false),
    "set-cookie": ["a=1; Path=/"],
    "content-type": "text/html",
  });
});

test("a tainted change's page may load nothing from elsewhere", () => {
  const policyOf = (isTainted) => toBrowser({}, sides, isTainted)["content-security-policy"];
  expect([false, true].map((isTainted) => policyOf(isTainted).includes(" https:"))).toEqual([true, false]);
});
