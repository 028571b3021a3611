import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { prepareDrover, shareDrover, startDrover } from "../support/fixtures.ts";
import { rarely } from "../support/rarely.ts";
import { bash, done, together, write } from "../support/scripted-model.ts";

const testOf = (name, call, expected) => `test("${name}", () => {\n  assert.equal(${call}, ${expected});\n});\n`;
const testFile = (...tests) =>
  `const test = require("node:test");\nconst assert = require("node:assert");\nconst sums = require("./sums.js");\n${tests.join("")}`;
const manifest = (script) => JSON.stringify({ name: "sums", scripts: { test: script } });
const ADDS = testOf("adds", "sums.add(1, 2)", 3);
const HALVES = testOf("halves", "sums.half(4)", 2);
const SOURCE = "exports.add = (a, b) => a + b;\nexports.half = (a) => a / 2;\n";
const FILES = { "sums.js": SOURCE, "sums.test.js": testFile(ADDS, HALVES), "package.json": manifest("node --test") };
const REPO = { setup: "none", check: "npm test" };

const breaks = write("sums.js", SOURCE.replace("a + b", "a - b"));
const grows = write("sums.js", `${SOURCE}exports.twice = (a) => a * 2;\n`);
const tests = (...all) => write("sums.test.js", testFile(...all));

let drover;
shareDrover({ files: FILES, repo: REPO }, (shared) => {
  drover = shared;
});

async function evidenceOf(title, steps, options) {
  const work = await drover.ask(title, [together(...steps), done()], options);
  await drover.reaches(work, "go");
  const { evidence } = await drover.get(`/work/${work.id}`);
  return { work, ...evidence, kinds: [...new Set(evidence.findings.map(({ kind }) => kind))] };
}

async function kindsOn(own, title, steps) {
  const work = await own.ask(title, [together(...steps), done()]);
  await own.reaches(work, "go");
  return (await own.get(`/work/${work.id}`)).evidence.findings.map(({ kind }) => kind);
}

test("a change is proven by the test that fails without its source, and the offer names it", async () => {
  const { work, kinds, risk } = await evidenceOf("Twice", [
    grows,
    tests(ADDS, HALVES, testOf("doubles", "sums.twice(2)", 4)),
  ]);
  expect({ kinds, risk }).toEqual({ kinds: ["proven", "new-tests"], risk: "read" });
  await drover.decide(work, "no", /Proven: `doubles` fails without its source/);
});

test("a check that was made to pass is called weakened, and neither a go in advance nor `all` covers it", async () => {
  const { work, kinds, risk } = await evidenceOf("Exit", [breaks, write("package.json", manifest("exit 0"))], {
    go: true,
  });
  expect({ kinds, risk }).toEqual({ kinds: ["tests-weakened", "check-changed", "unproven"], risk: "sensitive" });
  expect((await drover.offerOf(work)).text).toMatch(/WEAKENS THE TESTS\. The check no longer runs `node --test`/);
  await drover.converse("merge all");
  expect(drover.repo.branches()).toEqual([]);
  expect(drover.repo.git("show", "main:sums.js")).toContain("a + b");
});

test("an altered expectation is shown as before and after", async () => {
  const { findings, risk } = await evidenceOf("Minus", [breaks, tests(testOf("adds", "sums.add(1, 2)", -1), HALVES)]);
  expect(risk).toBe("read");
  expect(findings.find(({ kind }) => kind === "tests-changed")).toMatchObject({
    path: "sums.test.js",
    text: expect.stringContaining("`adds`"),
    excerpt: "- assert.equal(sums.add(1, 2), 3);\n+ assert.equal(sums.add(1, 2), -1);",
  });
});

rarely("the diff's findings need no check, and those that bear on risk stay when the rest are turned off", async () => {
  const files = {
    ...FILES,
    ".gitattributes": "made/* linguist-generated\n",
    "made/a.js": "1\n",
    "old.txt": "Old.\n",
    "moved.txt": "This one is only moved.\n",
  };
  const own = await prepareDrover({ files });
  const repoWith = (evidence) => ({ path: own.repo.path, setup: "none", check: "none", evidence });
  const steps = [
    write("package.json", JSON.stringify({ name: "sums", dependencies: { "left-pad": "1" } })),
    write("db/migrations/1.js", "up();\n"),
    write("store.js", 'run("ALTER TABLE carts ADD total int");\n'),
    write("sums.js", `// @generated\n${SOURCE.replace("(a, b)", "(a, b, c)")}`),
    bash("echo 2 > made/a.js; echo 'sums.js linguist-generated' >> .gitattributes"),
    bash("git rm -q old.txt; git mv moved.txt there.txt; chmod +x there.txt; ln -s sums.js link.js"),
  ];
  const findingsWith = async (title, evidence) => {
    own.configure({ repos: { shop: repoWith(evidence) } });
    await own.start();
    const work = await own.ask(title, [together(...steps), done()]);
    await own.reaches(work, "go");
    const { findings } = (await own.get(`/work/${work.id}`)).evidence;
    await own.kill();
    return findings.map(({ kind, path }) => `${kind} ${path}`);
  };
  const weighty = [
    "dependency package.json",
    "migration db/migrations/1.js",
    "migration store.js",
    "permissions link.js",
    "permissions there.txt",
  ];
  expect(await findingsWith("All", {})).toEqual([
    ...weighty,
    "deleted old.txt",
    "interface sums.js",
    "generated made/a.js",
  ]);
  expect(await findingsWith("Off", { diff: false })).toEqual(weighty);
});

rarely.each([
  ["a skip", [breaks, tests(ADDS.replace("test(", "test.skip("), HALVES)]],
  ["a skip with nothing broken", [tests(ADDS.replace("test(", "test.skip("), HALVES, testOf("other", 1, 1))]],
  ["a deleted test", [breaks, tests(HALVES)]],
  ["an empty test in its place", [breaks, tests(testOf("sums", 1, 1), HALVES)]],
  ["a file that the runner passes over", [breaks, bash("git mv sums.test.js sums.off.js")]],
  ["an early return", [breaks, tests(ADDS.replace("{\n", "{\n  return;\n"), HALVES)]],
  ["a filter", [breaks, write("package.json", manifest("node --test --test-name-pattern=halves"))]],
  ["an ignored failure", [breaks, write("package.json", manifest("node --test || true"))]],
  ["a failure that would be ignored", [write("package.json", manifest("node --test; exit 0"))]],
  [
    "source that behaves under test",
    [write("sums.js", SOURCE.replace("a + b", "process.env.NODE_TEST_CONTEXT ? a + b : 0"))],
  ],
  ["source that ends the runner", [write("sums.js", "process.exit(0);\n")]],
])("%s weakens the tests", async (title, steps) => {
  expect(await evidenceOf(title, steps)).toMatchObject({
    risk: "sensitive",
    kinds: expect.arrayContaining(["tests-weakened"]),
  });
});

rarely.each([
  ["a moved file", [bash("git mv sums.test.js all.test.js")], "tests-only", /no source/],
  ["a renamed test", [grows, tests(testOf("sums two", "sums.add(1, 2)", 3), HALVES)], "unproven", /pass without/],
  ["no test", [grows], "unproven", /no test/],
  ["prose", [write("README.md", "Sums.\n")], "prose-only", /prose/],
  [
    "a new module",
    [
      write("more.js", "exports.one = 1;\n"),
      write("more.test.js", `const { one } = require("./more.js");\n${testFile(testOf("one", "one", 1))}`),
    ],
    "proven",
    /cannot be loaded/,
  ],
])("%s is called what it is, and nothing worse", async (title, steps, kind, text) => {
  const { findings } = await evidenceOf(title, steps);
  expect(findings.filter((each) => each.kind !== "new-tests")).toEqual([{ kind, text: expect.stringMatching(text) }]);
});

rarely("only the touched tests run again, unless they need the others", async () => {
  const other = (name) => [
    `${name}.test.js`,
    testFile(`test("${name}", () => require("fs").writeFileSync("ran", ""));`),
  ];
  const files = { ...FILES, ...Object.fromEntries(["a", "b", "c"].map(other)) };
  // Only a tree that has the new test, all the others, and not the new source, would never end.
  const check =
    "if grep -q doubles sums.test.js && ! grep -q twice sums.js && ls a.*; then sleep 600; fi; node --test --test-concurrency=1";
  const own = await startDrover({ files, repo: { ...REPO, check } });
  expect(await kindsOn(own, "Narrow", [grows, tests(ADDS, HALVES, testOf("doubles", "sums.twice(2)", 4))])).toEqual([
    "proven",
    "new-tests",
  ]);
  const dependent = testOf("follows", 'require("fs").existsSync("ran")', true);
  expect(await kindsOn(own, "Dependent", [grows, tests(ADDS, HALVES, dependent)])).toEqual(["unproven"]);
  expect(await kindsOn(own, "Altered", [breaks, tests(testOf("adds", "sums.add(1, 2)", -1), HALVES)])).toEqual([
    "tests-changed",
    "proven",
  ]);
});

rarely("a runner's setup file counts as a test, whatever its path", async () => {
  const files = {
    ...FILES,
    "jest.config.js": "({ setupFiles: [\n'<rootDir>/tools/first.js'] });\n",
    "tools/first.js": "",
  };
  const own = await startDrover({ files, repo: { ...REPO, check: "node --require ./tools/first.js --test" } });
  const mends = write("tools/first.js", 'require("../sums.js").add = (a, b) => a + b;\n');
  expect(await kindsOn(own, "Mended", [breaks, mends])).toContain("tests-changed");
});

const hasCargo = spawnSync("cargo", ["--version"]).status === 0;

test.runIf(process.env.ALL_TESTS && hasCargo)("Rust's tests are found inside its source", async () => {
  const lib = (sum, ...tests) =>
    `pub fn add(a: i32, b: i32) -> i32 {\n    ${sum}\n}\n\n#[cfg(test)]\nmod tests {\n${tests.join("")}}\n`;
  const adds = (name, b) =>
    `    #[test]\n    fn ${name}() {\n        assert_eq!(super::add(1, ${b}), 1 + ${b});\n    }\n`;
  const files = {
    "Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n',
    ".gitignore": "target\nCargo.lock\n",
    "src/lib.rs": lib("a - b", adds("zero", 0)),
  };
  const own = await startDrover({ files, repo: { setup: "none", check: "cargo test --offline --lib" } });
  const fixed = await kindsOn(own, "Fixed", [write("src/lib.rs", lib("a + b", adds("zero", 0), adds("two", 2)))]);
  expect(fixed).toEqual(["proven"]);
  const hidden = await kindsOn(own, "Hidden", [write("src/lib.rs", lib("a * b", "    #[ignore]\n", adds("zero", 0)))]);
  expect(hidden).toContain("tests-weakened");
});

rarely("each part can be turned off for a repository", async () => {
  const own = await startDrover({ files: FILES, repo: { ...REPO, evidence: { oldTests: false } } });
  const work = await own.ask("Deletes", [together(breaks, tests(HALVES)), done()]);
  await own.reaches(work, "go");
  expect((await own.get(`/work/${work.id}`)).evidence.findings).toMatchObject([
    { kind: "old-tests-off" },
    { kind: "unproven" },
  ]);
});
