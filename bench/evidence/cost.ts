// The time from `done` to the offer, in units of the check's own time.
import { execFile } from "node:child_process";
import { loadavg } from "node:os";
import { promisify } from "node:util";
import { Drover } from "../../test/support/drover.ts";
import { done, together, write } from "../../test/support/scripted-model.ts";
import { until } from "../../test/support/until.ts";
import { atMost } from "../report.ts";
import { percentile } from "../statistics.ts";

const ROUNDS = 3;
const PATIENCE_MS = 600_000;

const testOf = (name, body) => `require("node:test")("${name}", async () => {\n  ${body};\n});\n`;
const WAITS = "await new Promise((end) => setTimeout(end, 10_000))";
const COMPUTES = "while (process.cpuUsage().user + process.cpuUsage().system < 600_000)";
const suiteOf = (count, body) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${index}.test.js`, testOf("old", body)]));

const CASES = [
  ["waits", "node --test", suiteOf(1, WAITS)],
  ["computes, in 16 files", "node --test --test-concurrency=1", suiteOf(16, COMPUTES)],
  ["computes, in one file", "node --test", suiteOf(1, COMPUTES.replace("600_000", "10_000_000"))],
];

export async function evidenceCosts() {
  for (const [name, check, tests] of CASES) {
    const drover = await Drover.prepare({}, { files: { "sums.js": "", ...tests }, repo: { setup: "none", check } });
    try {
      await drover.start();
      const ratios = [];
      for (let round = 1; round <= ROUNDS; round++) {
        const test = testOf("new", `require("node:assert").equal(require("./sums.js").round, ${round})`);
        const edits = [write("sums.js", `exports.round = ${round};\n`), write("0.test.js", tests["0.test.js"] + test)];
        const ms = await untilOffered(drover, `Round ${round}`, together(...edits));
        const startedAt = performance.now();
        await promisify(execFile)("bash", ["-c", check], { cwd: drover.repo.path });
        ratios.push(ms / (performance.now() - startedAt));
      }
      const note = `${ratios.map((each) => each.toFixed(2)).join(", ")}; load ${loadavg()[0].toFixed(1)}`;
      atMost(`Done to offer, check ${name}`, percentile(ratios, 0.5), 1.3, "checks", note);
    } finally {
      await drover.dispose();
    }
  }
}

async function untilOffered(drover, title, edits) {
  let doneAt;
  const finish = () => {
    doneAt = performance.now();
    return done();
  };
  const { id } = await drover.ask(title, [edits, finish]);
  const isOffered = async () => (await drover.get("/decisions")).some(({ work, commit }) => work === id && commit);
  await until(`the offer of ${title}`, isOffered, PATIENCE_MS);
  const ms = performance.now() - doneAt;
  const { findings } = (await drover.get(`/work/${id}`)).evidence;
  if (!findings.some(({ kind }) => kind === "proven")) throw new Error(`${title} was not proven.`);
  return ms;
}
