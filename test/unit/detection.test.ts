import { posix } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { detectCommands } from "../../src/hosts/detection/detect.ts";

const detect = (files) =>
  detectCommands({
    read: (name) => files[name],
    list: (folder) =>
      Object.keys(files).flatMap((path) => (posix.dirname(path) === folder ? posix.basename(path) : [])),
    has: (program) => program === "uv",
  });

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
      "uv sync --frozen --all-extras && uv pip install --quiet pytest",
      "uv run --no-sync pytest",
    ],
    [
      { "pyproject.toml": "[project]\n[tool.uv.workspace]\n", "uv.lock": 'name = "pytest"\nversion = "8.3.4"\n' },
      "uv sync --frozen --all-extras --all-packages && uv pip install --quiet pytest==8.3.4",
      "uv run --no-sync pytest",
    ],
    [
      { "package.json": json({ ...tested, packageManager: "yarn@4.9.1+sha1.x" }), "yarn.lock": "" },
      "npx --yes @yarnpkg/cli-dist@4.9.1 install --immutable",
      "npx --yes @yarnpkg/cli-dist@4.9.1 test",
    ],
    [
      { "package.json": json(tested), "bun.lock": "" },
      "npx --yes bun install --frozen-lockfile",
      "npx --yes bun run test",
    ],
    [
      { "pyproject.toml": "[project]\n[project.optional-dependencies]\ndev = []\ntest = []\n" },
      expect.stringContaining("--editable '.[test]' pytest"),
      ".venv/bin/python -m pytest",
    ],
    [{ "go.mod": "", "Cargo.toml": "" }, "go mod download && cargo fetch", "go test ./..."],
    [{ "pom.xml": "", mvnw: "" }, undefined, "./mvnw --batch-mode --fail-at-end verify"],
    [{ "build.gradle.kts": "" }, undefined, "gradle --no-daemon --continue check"],
    [{ Gemfile: "", "spec/a_spec.rb": "" }, expect.stringMatching(/bundle install$/), "bundle exec rspec"],
    [{ Gemfile: "", Rakefile: "task" }, expect.stringMatching(/bundle install$/), "bundle exec rake"],
    [{ Makefile: "all:\ncheck: all\n" }, undefined, "make check"],
  ])("%j", (files, setup, check) => {
    expect(detect(files)).toMatchObject({ setup, check });
  });
});

describe("finding what else must pass", () => {
  const scripts = { test: "mocha", lint: "eslint .", typecheck: "tsc", format: "prettier --write .", build: "tsc -b" };
  const node = { "package.json": JSON.stringify({ scripts }) };
  const ci = (steps, on = ["push"]) => ({
    ".github/workflows/ci.yml": stringify({
      on,
      jobs: { all: { steps: steps.map((run) => (run.length ? { run } : run)) } },
    }),
  });
  const gofmt = 'if [ -n "$(gofmt -l .)" ]; then\nexit 1\nfi';

  test.each([
    ["a workflow's steps", { ...node, ...ci(["npm install eslint", "npm run lint", "npm test"]) }, ["npm run lint"]],
    [
      "the lines of one step",
      { ...node, ...ci(["npm ci && npm run lint\nnpx tsc --noEmit"]) },
      ["npm run lint", "npx tsc --noEmit"],
    ],
    ["scripts, with no workflow", node, ["npm run lint", "npm run typecheck"]],
    [
      "scripts, beside a release",
      { ...node, ...ci(["npx biome ci"], ["release"]) },
      ["npm run lint", "npm run typecheck"],
    ],
    ["the manager that works here", { ...node, "yarn.lock": "", ...ci(["yarn lint"]) }, ["npx --yes yarn run lint"]],
    [
      "the build that comes first",
      { ...node, ...ci(["npm run build", "npm run typecheck"]) },
      ["npm run build && npm run typecheck"],
    ],
    ["nothing that rewrites files", { ...node, ...ci(["npm run format", "npx eslint --fix ."]) }, []],
    ["nothing that CI forgives", ci([{ run: "make lint", "continue-on-error": true }, "shellcheck *.sh || true"]), []],
    ["nothing that only CI knows", ci(["eslint $" + "{{ steps.changed.outputs.files }}"]), []],
    [
      "a step by its name",
      ci([{ name: "Lint", run: "./tools/verify", "working-directory": "my app" }]),
      ["cd 'my app' && ./tools/verify"],
    ],
    [
      "a script as a whole",
      { "go.mod": "", ...ci(["go vet ./...", gofmt]) },
      ["go build ./...", "go vet ./...", `set -e\n${gofmt}`],
    ],
    ["no test run for its options", ci(["gotestsum --format=dots ./..."]), []],
    [
      "Python's environment",
      { "requirements.txt": "", ...ci(["pip install ruff", "ruff check ."]) },
      ["PATH=.venv/bin:$PATH ruff check ."],
    ],
    [
      "the other languages",
      { ...node, "Cargo.toml": "", ...ci(["cargo fmt --check"]) },
      ["cargo test --workspace --no-fail-fast", "cargo fmt --check"],
    ],
    ["a Makefile's targets", { Makefile: "test:\nlint:\nfmt:\n" }, ["make lint"]],
    ["a broken workflow", { ".github/workflows/ci.yml": "on: [push\njobs: 3" }, []],
  ])("%s", (_, files, checks) => expect(detect(files).otherChecks).toEqual(checks));

  test("a workflow counts however it was saved", () => {
    const [[path, text]] = Object.entries(ci(["npm ci\nnpm run lint\n"]));
    expect(detect({ ...node, [path]: `\uFEFF${text.replaceAll("\n", "\r\n")}` }).otherChecks).toEqual(["npm run lint"]);
  });
});
