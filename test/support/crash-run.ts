// Kills a busy Drover with `kill -9` at seeded random moments, then checks that nothing was lost, doubled or left behind.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { FAULTS, LIMITS } from "./crash-faults.ts";
import { landUnderKills } from "./crash-landing.ts";
import { Drover } from "./drover.ts";
import * as fc from "./fast-check.ts";
import { bash, call, done, report, write } from "./scripted-model.ts";
import { putOnSmallDisk } from "./small-disk.ts";
import { until } from "./until.ts";
import { startWitness, tellWitness } from "./witness.ts";

/** Every fifth kill comes while the server is still starting. */
const KILLS_PER_EARLY_ONE = 5;

/** `faults` are names from FAULTS. Each comes once before any comes again, in the rounds whose kill is not early. */
export async function crashRun(backend, { kills, seed, faults = [], onKill = () => {} }) {
  const witness = await startWitness();
  const drover = await Drover.prepare(backend, {
    repo: { setup: "sleep 0.1", check: `sleep 0.1; ls result-* && ${tellWitness(witness.url)}`, ports: witness.port },
    config: faults.length > 0 && {
      sandbox: { memoryMegabytes: LIMITS.memoryMegabytes },
      watchdog: { leastFreeMegabytes: 0 },
    },
  });
  const disk = faults.length > 0 && (await putOnSmallDisk(drover, LIMITS.diskMegabytes, 200_000));
  const turns = fc.noBias(fc.shuffledSubarray(faults, { minLength: faults.length }));
  const due = (await fc.sample(turns, { seed, numRuns: kills })).flat();
  drover.model.intercept = ({ step }) => sleep((step * 37) % 60);
  const moments = await fc.sample(fc.noBias(fc.integer({ min: 0, max: 1500 })), { seed, numRuns: kills });
  const messages = [];
  const kill = async () => {
    await drover.kill();
    await until("every process to end", () => drover.processes().length === 0).catch(() =>
      assert.deepEqual(drover.processes(), []),
    );
    onKill();
  };
  try {
    drover.repo.git("switch", "--quiet", "--detach");
    for (const [round, moment] of moments.entries()) {
      const isEarly = round % KILLS_PER_EARLY_ONE === KILLS_PER_EARLY_ONE - 1;
      const fault = (!isEarly && FAULTS[due.shift()]) || {};
      await fault.before?.({ drover });
      const starting = drover.start();
      const talking = starting.then(() => talk(drover, messages, round, fault.command)).catch(() => {});
      if (!isEarly) await starting;
      await fault.during?.({ drover, disk, moment });
      if (fault.told) await drover.model.hears(`Task ${round}`, fault.told);
      await sleep(moment);
      await kill();
      await talking;
    }
    await drover.start();
    await sendUnacknowledged(drover, messages);
    const changes = await verify(drover, messages, faults.length > 0);
    const landed = await landUnderKills(drover, witness, changes, moments, kill);
    assert.doesNotMatch(drover.log, faults.length > 0 ? /\[error\](?!.*ENOSPC)/ : /\[error\]/);
    return { messages: messages.length, branches: changes.length, landed };
  } finally {
    witness.stop();
    if (disk) disk.close();
    await drover.dispose();
  }
}

/** Each task has files of its own, so that they all merge. */
const fileOf = (what, title) => `${what}-${title.split(" ")[1]}.txt`;

async function talk(drover, messages, round, greedyCommand) {
  const title = `Task ${round}`;
  drover.model.script(`Help ${round}`, [bash("sleep 0.1"), report("done")]);
  const steps = [
    ...(greedyCommand ? [greedyCommand] : []),
    bash(`echo once >> ${fileOf("effects", title)}; sleep 0.3`),
    call("delegate", { task: `Help ${round}` }),
  ];
  // On a full disk either of the last two may fail, and a Worker then tries again.
  drover.model.script(
    title,
    ({ step }) => steps[step] ?? ((step - steps.length) % 2 ? done() : write(fileOf("result", title), title)),
  );
  messages.push({ key: title, title, text: `start: ${title}` });
  for (let count = 0; count < 12; count++) {
    messages.push({ key: `${round}.${count}`, text: `Question ${round}.${count}` });
    await sendUnacknowledged(drover, messages);
    await sleep(100);
  }
}

/** As a careful client does: again, with the same key, until it is acknowledged. */
async function sendUnacknowledged(drover, messages) {
  for (const message of messages) message.id ??= await drover.say(message.text, { key: message.key, go: true });
}

async function verify(drover, messages, hadFaults) {
  const isQuiet = async () => {
    const { work, unhandled } = await drover.get("/status");
    return work.length === 0 && unhandled === 0;
  };
  await until("all work to end", isQuiet, 300_000);
  const work = await drover.get("/work?limit=1000");
  const isOfShortage = ({ kind, replyTo }) => hadFaults && kind === "blocked" && !replyTo;
  const notices = (await drover.get("/notices?limit=1000")).filter((notice) => !isOfShortage(notice));
  const tasks = messages.filter(({ title }) => title);
  assert.deepEqual(
    notices.filter(({ kind }) => kind === "failure").map(({ text }) => text),
    [],
  );

  assert.deepEqual(
    work.map(({ title, state }) => [title, state]),
    tasks.map(({ title }) => [title, "done"]),
  );
  assert.deepEqual(drover.repo.branches().sort(), work.map(({ branch }) => branch).sort());
  for (const { title, branch } of work) {
    assert.equal(drover.repo.show(branch, fileOf("result", title)), title);
    if (drover.repo.changedOn(branch).includes(fileOf("effects", title)))
      assert.match(drover.repo.show(branch, fileOf("effects", title)), /^(once)?$/);
  }
  for (const { id, text, title } of messages) {
    const kinds = notices.filter(({ replyTo }) => replyTo === id).map(({ kind }) => kind);
    assert.deepEqual([text, kinds], [text, title ? ["acceptance", "answer"] : ["answer"]]);
  }
  assert.equal(notices.length, messages.length + tasks.length);
  return work.map(({ title, number, branch }) => ({ title, number, branch, file: fileOf("result", title) }));
}
