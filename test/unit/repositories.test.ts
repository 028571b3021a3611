import { describe, expect, test } from "vitest";
import { courseOf } from "../../src/hosts/checks/course.ts";
import { conform, subjectFor } from "../../src/hosts/git/conventions.ts";
import { identityIn } from "../../src/hosts/git/repository.ts";
import { tracesIn } from "../../src/hosts/templates/logins.ts";
import { Repo } from "../support/repo.ts";
import { configFileOf, temporaryFolder } from "../support/temporary.ts";

test.each([
  ["//host/:_authToken=0123456789abcdef", ["0123456789abcdef"]],
  ['[registries.x]\ntoken = "Bearer 0123456789abcdef"', ["0123456789abcdef"]],
  ["<password>0123456789abcdef</password>", ["0123456789abcdef"]],
  ["machine host login me password short", ["password short"]],
  ["index-url = https://me:pw@host/simple", ["me:pw@", btoa("me:pw")]],
  ['BUNDLE_GEMS__EXAMPLE: "me:0123456789abcdef"', ["me:0123456789abcdef"]],
  ["https://an-organisation@git.example/shop", []],
  ["_authToken=$NPM_TOKEN\nalways-auth=true", []],
])("the traces of %j are known, and no ordinary word is among them", (text, traces) => {
  expect(tracesIn(text)).toEqual(traces);
});

describe("whether an old failure keeps the rest of a check from running", () => {
  const scripts = (all) => ({ "package.json": JSON.stringify({ scripts: all }) });
  const stops = async (command, files) => (await courseOf(command, async (path) => files[path])).stopsEarly;

  test.each([
    ["lint && node --test", {}],
    ["npm test", scripts({ test: "eslint . && vitest" })],
    ["npm test", scripts({ pretest: "eslint .", test: "vitest" })],
    ["npx --yes pnpm@9.1.0 test", scripts({ test: "vitest", posttest: "tsc" })],
    ["yarn test", scripts({ test: "npm run all", all: "a && b" })],
    ["npm test", scripts({ test: "npm test" })],
    ["npm test", scripts({ test: "run-s lint unit" })],
    ["npm test", scripts({ test: "mocha --bail" })],
    ["pnpm --recursive --if-present test", scripts({})],
    [
      "cd web && npm test",
      { ...scripts({ test: "a" }), "web/package.json": scripts({ test: "a && b" })["package.json"] },
    ],
    ["make test", { Makefile: "test:\n\tlint\n\n\t@pytest\n" }],
    ["make test", { Makefile: "test: lint\n\tpytest\nlint:\n\truff check\n" }],
    ["make test", { Makefile: "RUN := ./ci\ntest:\n\t$(RUN)\n", ci: "#!/bin/sh -e\na\nb\n" }],
    ["make test", { Makefile: "include other.mk\n" }],
    ["./check.sh", { "check.sh": "#!/usr/bin/env bash\nset -euo pipefail\nlint\npytest\n" }],
    ["sh check.sh", { "check.sh": "lint || exit 1\npytest\n" }],
    ["sh -e check.sh", { "check.sh": "for each in t/*; do node $each; done\n" }],
    ["bash -c 'a && b'", {}],
    [".venv/bin/python -m pytest -qx", {}],
    ["cargo test", {}],
  ])("`%s` with %j stops early", async (command, files) => {
    expect(await stops(command, files)).toBe(true);
  });

  test.each([
    ["node --test", {}],
    ["npm test", scripts({ test: "NODE_ENV=test vitest run 'a && b'", build: "a && b", prebuild: "c" })],
    ["npm test", scripts({ test: "npm run unit", unit: "cd src && node --test" })],
    [
      "make test",
      { Makefile: ".PHONY: test\nbuild:\n\ta\n\tb\ntest: data.txt\n\t@echo Testing\n\tpytest \\\n\t  -q\n" },
    ],
    ["./check.sh", { "check.sh": '#!/bin/sh\nset -e\ncd "$(dirname "$0")"\n# a && b\nexec node --test "$@"\n' }],
    ["sh check.sh", { "check.sh": "lint\npytest\n" }],
    ["uv run --frozen --with pytest pytest", {}],
    [".venv/bin/python -m pytest", {}],
    ["cargo test --workspace --no-fail-fast", {}],
  ])("`%s` with %j runs to its end", async (command, files) => {
    expect(await stops(command, files)).toBe(false);
  });
});

test.each([
  ["Add totals", ["Add a cart", "Fix it"], "Add totals"],
  ["Add totals\n\nFix nothing.", ["feat: a", "fix(b): c"], "feat: add totals\n\nFix nothing."],
  ["README: say more", ["feat: a", "fix(b): c"], "docs: README: say more"],
  ['Fix "total" being short', ["feat: a"], 'fix: "total" being short'],
  ["Add a failing test", ["feat: a"], "test: add a failing test"],
  ["Fix totals", ["build: a", "build: b", "docs: c", "Fix the cart"], "Fix totals"],
  ["perf(cart): be quick", ["feat: a"], "perf(cart): be quick"],
])("%j among %j", (message, subjects, expected) => {
  expect(conform(message, subjects)).toBe(expected);
});

test("a follow-up's subject says what it is for", () => {
  const subjects = [{ kind: "repair" }, { kind: "comment" }].map((round) => subjectFor({ delivered: {}, round }));
  expect(subjects).toEqual(["Repair the failing checks", "Address review comments"]);
});

describe("a repository's settings", () => {
  const read = (entry) => configFileOf(`repos:\n  shop:\n    path: /shop\n    ${entry}\n`).config.repos.shop;

  test.each([
    [
      "hosts: [Example.com, 'http://a.example/simple/', 'b.example:8443', '*.c.example']",
      { hosts: ["example.com:443", "a.example:80", "b.example:8443", "*.c.example:443"] },
    ],
    ["ports: 6379", { ports: [6379] }],
    ["env: { DEBUG: true, LEVEL: 3, EMPTY: '' }", { env: { DEBUG: "true", LEVEL: "3", EMPTY: "" } }],
    [
      "services: { db: { postgres: shop }, queue: run-it }",
      { services: { db: { postgres: ["shop"], user: "postgres", port: 5432 }, queue: { run: "run-it" } } },
    ],
  ])("%s", (entry, expected) => {
    expect(read(entry)).toMatchObject(expected);
  });

  test.each([
    ["hosts: '*'", "line 4: repos.shop.hosts.0 must be a host"],
    ["ports: [99999]", "must be a port"],
    ["services: { db: { port: 1 } }", "needs either `run: COMMAND` or `postgres: DATABASE`"],
    ["services: { db: { postgres: 'a;b' } }", "may hold only letters"],
    ["url: https://git.example/shop.git", "has both a `path` and a `url`"],
  ])("%s is refused", (entry, message) => {
    expect(() => read(entry)).toThrow(message);
  });
});

test("a change to the user's git settings counts at once, also in a file that they include", async () => {
  const repo = new Repo(temporaryFolder());
  const nameNow = async () => (await identityIn(repo.path)).name;
  expect(await nameNow()).toBe("Developer");
  repo.git("config", "user.name", "Ada");
  expect(await nameNow()).toBe("Ada");
  repo.git("config", "include.path", "more");
  expect(await nameNow()).toBe("Ada");
  repo.write({ ".git/more": "[user]\nname = Grace\n" });
  expect(await nameNow()).toBe("Grace");
});
