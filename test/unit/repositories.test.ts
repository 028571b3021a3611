import { describe, expect, test } from "vitest";
import { strays } from "../../src/hosts/clone/check-tree.ts";
import { conform, subjectFor } from "../../src/hosts/git/conventions.ts";
import { stopsEarly } from "../../src/hosts/templates/chains.ts";
import { detectCommands } from "../../src/hosts/templates/detect.ts";
import { newFailures } from "../../src/hosts/templates/failures.ts";
import { tracesIn } from "../../src/hosts/templates/logins.ts";
import { configFileOf } from "../support/temporary.ts";

describe("finding commands", () => {
  const json = JSON.stringify;
  const tested = { scripts: { test: "vitest" }, devDependencies: { vitest: "1" } };

  test.each([
    [{ "README.md": "" }, undefined, undefined],
    [{ "package.json": "{ broken" }, undefined, undefined],
    [
      { "package.json": json({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }) },
      undefined,
      undefined,
    ],
    [{ "package.json": json(tested), "package-lock.json": "" }, "npm ci", "npm test"],
    [
      { "package.json": json(tested), "yarn.lock": "" },
      "npx --yes yarn install --frozen-lockfile",
      "npx --yes yarn test",
    ],
    [
      { "package.json": json({ ...tested, packageManager: "pnpm@9.1.0+sha1.x" }), "pnpm-lock.yaml": "" },
      "npx --yes pnpm@9.1.0 install --frozen-lockfile",
      "npx --yes pnpm@9.1.0 test",
    ],
    [
      { "package.json": json({ packageManager: "pnpm@1; touch x" }) },
      "npx --yes pnpm install --no-lockfile",
      undefined,
    ],
    [
      { "pyproject.toml": "[project]\n", "uv.lock": "" },
      "uv sync --frozen --all-extras",
      "uv run --frozen --with pytest pytest",
    ],
    [
      { "pyproject.toml": "[project]\n[project.optional-dependencies]\ndev = []\ntest = []\n" },
      expect.stringContaining("--editable '.[test]' pytest"),
      ".venv/bin/python -m pytest",
    ],
    [
      { "go.mod": "", "Cargo.toml": "" },
      "go mod download && cargo fetch",
      expect.stringMatching(/go test .* && cargo test/),
    ],
    [{ Makefile: "all:\ncheck: all\n" }, undefined, "make check"],
  ])("%j", (files, setup, check) => {
    expect(detectCommands({ read: (name) => files[name], has: (program) => program === "uv" })).toEqual({
      setup,
      check,
    });
  });
});

describe("comparing failures", () => {
  const failed = (...rows) => `${rows.join("\n")}\n[Exit code 1.]`;
  const RUNNERS = {
    pytest: (names, run) =>
      failed(
        ...names.map((name) => `FAILED tests/test_a.py::${name} - assert 1 == 2`),
        `== ${names.length} failed, ${run} passed in 0.${run}s ==`,
      ),
    go: (names, run) =>
      failed(
        ...names.map((name) => `--- FAIL: ${name} (0.0${run}s)\n    a_test.go:${run}: got 1`),
        `FAIL\tshop\t0.00${run}s`,
      ),
    cargo: (names, run) =>
      failed(
        `test handles_error_${run} ... ok`,
        ...names.map((name) => `test ${name} ... FAILED`),
        `test result: FAILED. ${run} passed; ${names.length} failed`,
      ),
    tap: (names, run) =>
      failed(
        ...names.map((name, index) => `not ok ${run + index} - ${name}\n  location: '/w/wrk_${run}/a.js:${run}:1'`),
        `# fail ${names.length}`,
      ),
    mocha: (names, run) =>
      failed(
        `${run} passing (${run}ms)`,
        `${names.length} failing`,
        ...names.map((name, index) => `${index + 1}) ${name}:\n AssertionError: expected 1`),
      ),
    tsc: (names, run) =>
      failed(...names.map((name) => `a.ts(${run},${run}): error TS2304: Cannot find name '${name}'.`)),
  };

  test.each(Object.entries(RUNNERS))(
    "%s: the same failure is known, whatever else moved; another or a further one is new",
    (_, output) => {
      const base = output(["case_1"], 3);
      expect(newFailures(output(["case_1"], 7), base)).toEqual([]);
      expect(newFailures(output(["case_2"], 3), base).join()).toContain("case_2");
      expect(newFailures(output(["case_1", "case_2"], 3), base).join()).toContain("case_2");
      expect(newFailures(base, output(["case_1", "case_2"], 3))).toEqual([]);
    },
  );

  test.each(["./main.go:5:2: undefined: foo", "a.js needs formatting", ""])(
    "%j, which stops the check before the old failure, is new",
    (output) => {
      expect(newFailures(failed(output), RUNNERS.go(["case_1"], 3))).not.toEqual([]);
    },
  );

  test("a check that names no failure is compared whole, and another ending is always new", () => {
    expect(newFailures(failed("a.js needs formatting"), failed("a.js needs formatting"))).toEqual([]);
    expect(
      newFailures(failed("a.js needs formatting", "b.js needs formatting"), failed("a.js needs formatting")),
    ).toEqual(["b.js needs formatting"]);
    expect(newFailures("FAIL a\n[Killed by SIGKILL.]", failed("FAIL a"))).toEqual(["[Killed by SIGKILL.]"]);
  });
});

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
  const stops = (command, files) => stopsEarly(command, async (path) => files[path]);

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

test("only the ignored paths that a Worker made itself are hidden from a check", () => {
  const ignored = [".env", "dist/", "lib/", "lib/a.js", "node_modules/", "pkg/", "pkg/node_modules/", "pkg/notes.log"];
  expect(strays(ignored, [".env", "dist/"])).toEqual(["lib/", "pkg/notes.log"]);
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
