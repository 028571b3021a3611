import { expect, test } from "vitest";
import { shareDrover } from "../support/fixtures.ts";
import { bash, done, together, write } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const source = (sum, half) => `exports.add = (a, b) => ${sum};\n\nexports.one = 1;\n\nexports.half = (a) => ${half};\n`;
const ADDS = `require("node:test")("adds", () => require("node:assert").equal(require("./sums.js").add(1, 2), 3));\n`;
// It never ends on a tree that has slow.md and only the first hunk.
const WAITS = "sleep 7391";
const check = `if [ -e slow.md ] && grep -q 'a + b' sums.js && ! grep -q 'a / 2' sums.js; then ${WAITS}; fi; node --test`;
const fixes = [write("sums.js", source("a + b", "a / 2")), write("sums.test.js", ADDS)];

let drover;
shareDrover(
  {
    files: { "sums.js": source("a - b", "a") },
    repo: { setup: "none", check },
    config: { landing: { ahead: true, lookSeconds: 36_000 } },
  },
  (shared) => {
    drover = shared;
  },
);

const findingsOf = async ({ id }) => (await drover.get(`/work/${id}`)).evidence.findings;
const untilTried = (work) =>
  until("its lines to be tried", async () => {
    const findings = await findingsOf(work);
    return findings.some(({ kind }) => kind === "lines-tried") && findings;
  });

test("after the offer, the hunk that no test notices is found, and nobody is told or woken", async () => {
  const work = await drover.ask("Sums", [together(...fixes), done()]);
  await drover.offerOf(work);
  const seen = async () => [(await drover.noticesOf(work)).length, drover.model.requests.length];
  const before = await seen();
  expect(await untilTried(work)).toMatchObject([
    { kind: "proven" },
    {
      kind: "untested-lines",
      path: "sums.js",
      text: expect.stringContaining("line 5 "),
      lines: [{ from: 5, to: 5 }],
      excerpt: "- exports.half = (a) => a;\n+ exports.half = (a) => a / 2;",
    },
    { kind: "lines-tried", text: expect.stringContaining("2 of 2 hunks") },
  ]);
  expect(await seen()).toEqual(before);
  await drover.decide(work, "no");
});

test.runIf(process.env.ALL_TESTS)(
  "it gives way to other work, goes on after that and after a restart, and ends with its change",
  async () => {
    const work = await drover.ask("Slow", [together(...fixes, write("slow.md")), done()]);
    await drover.runs(WAITS);
    const other = await drover.ask("Other", [bash("sleep 7392")]);
    await drover.runs("sleep 7392");
    await drover.stopsRunning(WAITS);
    await drover.api("POST", `/work/${other.id}/stop`);
    await drover.runs(WAITS);
    await drover.kill();
    await drover.stopsRunning(WAITS);
    await drover.start();
    await drover.runs(WAITS);
    await drover.decide(work, "no");
    await drover.stopsRunning(WAITS);
  },
  240_000,
);
