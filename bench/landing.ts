// From the word `merge` until main has the changes, counted in checks. The check only waits, for the witness's answer.
import assert from "node:assert/strict";
import { globSync, readFileSync, rmSync, statSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { Drover } from "../test/support/drover.ts";
import { Repo } from "../test/support/repo.ts";
import { done, report, together, write } from "../test/support/scripted-model.ts";
import { until } from "../test/support/until.ts";
import { startWitness, tellWitness, verifyLandings } from "../test/support/witness.ts";
import { offeredWork } from "./offers.ts";
import { atMost, figure } from "./report.ts";

const CHECK_MS = 10_000;
const [FEW, MANY] = [20, 200];
const STARTED_AT_ONCE = 20;
const PATIENCE_MS = 900_000;
const FILES = { "README.md": "# Shop\n" };
/** Each passes alone. Halving takes longest to find the later one at this place among twenty. */
const BAD_PAIR = [4, 14];

const changesOf = (count) =>
  Array.from({ length: count }, (_, index) => ({ title: `Change ${index}`, file: `${index}.txt`, isApproved: true }));

const checkFor = ({ url }, hasBadPair) =>
  `${tellWitness(url)}${hasBadPair ? `; [ ! -e ${BAD_PAIR[0]}.txt ] || [ ! -e ${BAD_PAIR[1]}.txt ]` : ""}`;

export async function landingTimes() {
  // These use next to no processor time, so they run beside the rest.
  const queues = Promise.all([oneAtATime(false), oneAtATime(true)]);
  const few = await land(FEW);
  tell(`${FEW} independent changes`, few, 2);
  // The target is "at once".
  tell("The same, checked together beforehand", await land(FEW, { isCheckedAhead: true }), 0.5);
  tell(`The other ${FEW - 1}, with one bad pair`, await land(FEW, { hasBadPair: true }), 8);
  const many = await land(MANY);
  tell(`${MANY} independent changes`, many);
  for (const [name, cost] of [
    ["Time beyond the check", ({ ms }) => ms - CHECK_MS],
    ["Processor time", ({ processorMs }) => processorMs],
    ["Git commands", ({ gitCommands }) => gitCommands],
  ])
    atMost(`${name}, ${MANY} over ${FEW}`, cost(many) / cost(few), MANY / FEW, "times");

  const [plain, withPair] = await queues;
  figure(`${FEW} checked one at a time`, plain.ms / CHECK_MS, "checks", `${plain.runs} runs`);
  figure("The same, with one bad pair", withPair.ms / CHECK_MS, "checks", `${withPair.runs} runs`);
}

function tell(name, { ms, runs, processorMs, gitCommands, load }, target) {
  const note = `${runs} runs, ${seconds(processorMs)} of processor time, ${gitCommands} git commands, load ${load}`;
  if (target) atMost(name, ms / CHECK_MS, target, "checks", note);
  else figure(name, ms / CHECK_MS, "checks", note);
}

const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;

/** The changes are offered and not yet delivered, so the word has that to do too. */
async function land(count, { isCheckedAhead = false, hasBadPair = false } = {}) {
  const witness = await startWitness();
  const drover = await Drover.prepare(
    {},
    {
      files: FILES,
      repo: { check: checkFor(witness, hasBadPair), ports: witness.port },
      config: { budget: { dayTokens: 1e12 }, landing: { ahead: isCheckedAhead } },
    },
  );
  const { repo } = drover;
  const changes = changesOf(count);
  const trace = join(drover.folder, "git-trace");
  drover.env.GIT_TRACE = trace;
  try {
    repo.git("switch", "--quiet", "--detach");
    await drover.start();
    await offerAll(drover, changes);
    if (isCheckedAhead) await allAre(drover, count, ({ together }) => together === "passes");
    await untilIdle(drover);

    witness.onCheck = () => sleep(CHECK_MS);
    const reflog = join(repo.path, ".git/logs/refs/heads/main");
    const before = {
      size: statSync(reflog).size,
      runs: witness.passed.length,
      used: processorMsOf(drover.process.pid),
    };
    rmSync(trace);
    const saidAt = performance.now();
    await drover.say("merge all");
    while (statSync(reflog).size === before.size && performance.now() - saidAt < PATIENCE_MS) await sleep(10);
    const [ms, runs, load] = [performance.now() - saidAt, witness.passed.length - before.runs, loadavg()[0].toFixed(1)];
    const landed = verifyLandings(repo, witness, changes);
    assert.equal(landed.length, hasBadPair ? count - 1 : count);

    witness.onCheck = () => {};
    await until("the merged branches to go", () => repo.branches().length <= count - landed.length, PATIENCE_MS);
    await untilIdle(drover);
    const gitCommands = readFileSync(trace, "utf8").match(/trace: built-in: git /g).length;
    return { ms, runs, load, gitCommands, processorMs: processorMsOf(drover.process.pid) - before.used };
  } finally {
    await drover.dispose();
    witness.stop();
  }
}

async function offerAll(drover, changes) {
  for (const { title, file } of changes) drover.model.script(title, [together(write(file), done()), report("failed")]);
  for (let from = 0; from < changes.length; from += STARTED_AT_ONCE) {
    const some = changes.slice(from, from + STARTED_AT_ONCE);
    await drover.say(some.map(({ title }) => `start: ${title}`).join("\n"));
    await allAre(drover, from + some.length, ({ waitingOn }) => waitingOn === "go");
  }
  const isOffered = async () => (await offeredWork(drover)).size === changes.length;
  await until("the offers", isOffered, PATIENCE_MS);
}

function allAre(drover, count, isWanted) {
  const areThere = async () => (await drover.get("/work?limit=1000")).filter(isWanted).length === count;
  return until(`${count} changes: ${isWanted}`, areThere, PATIENCE_MS);
}

async function untilIdle({ process: { pid } }) {
  for (let used = -Infinity; processorMsOf(pid) - used > 50; await sleep(500)) used = processorMsOf(pid);
}

/** Of a process and all below it, ended or not. */
function processorMsOf(pid) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
    const children = globSync(`/proc/${pid}/task/*/children`).flatMap(
      (file) => readFileSync(file, "utf8").match(/\d+/g) ?? [],
    );
    const times = [...fields.slice(11, 15).map((ticks) => ticks * 10), ...children.map(processorMsOf)];
    return times.reduce((sum, each) => sum + each);
  } catch {
    return 0;
  }
}

/** Plain git: merge the next branch, run the check, and keep the merge only if it passes. */
async function oneAtATime(hasBadPair) {
  const witness = await startWitness();
  witness.onCheck = () => sleep(CHECK_MS);
  const repo = new Repo(join(tmpdir(), `drover-queue-${crypto.randomUUID()}`), FILES);
  const changes = changesOf(FEW);
  try {
    for (const { title, file } of changes) {
      repo.git("switch", "--quiet", "--create", `add-${file}`, "main");
      repo.commit({ [file]: "new\n" }, title);
    }
    const startedAt = performance.now();
    for (const { file } of changes) {
      const merge = `git switch --quiet --detach main && git cherry-pick add-${file}`;
      const script = `${merge} && { ${checkFor(witness, hasBadPair)}; } && git branch --force main`;
      await execa("sh", ["-c", script], { cwd: repo.path, reject: false });
    }
    const ms = performance.now() - startedAt;
    assert.equal(verifyLandings(repo, witness, changes).length, hasBadPair ? FEW - 1 : FEW);
    return { ms, runs: witness.passed.length };
  } finally {
    witness.stop();
    rmSync(repo.path, { recursive: true, force: true });
  }
}
