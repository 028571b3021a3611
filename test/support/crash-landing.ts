// The crash run's second half: its finished changes are merged a few at a time, and the server is killed during each landing.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { commitToMain } from "./landing.ts";
import { until } from "./until.ts";
import { verifyLandings } from "./witness.ts";

const CHANGES_PER_WORD = 2;

/** Each resolves when the kill is due. Chance alone would rarely hit the first two. */
const AIMS = [
  async function asMainMoves({ reflog, size }) {
    const deadline = Date.now() + 60_000;
    while (statSync(reflog).size === size) {
      assert.ok(Date.now() < deadline, "Main does not move.");
      await sleep(2);
    }
  },
  async function asTheCheckPasses({ witness, checks }) {
    await until("a check", () => witness.passed.length > checks);
  },
  ({ moment }) => sleep(moment / 2),
];

/** The first of `changes` never gets a `merge`. `kill` resolves once no process is left. */
export async function landUnderKills(drover, witness, changes, moments, kill) {
  const { repo } = drover;
  const reflog = join(repo.path, ".git/logs/refs/heads/main");
  const [words, byPeople] = [[], []];
  const verify = () => verifyLandings(repo, witness, changes, byPeople);
  for (let from = 1; from < changes.length; from += CHANGES_PER_WORD) {
    const [round, named] = [words.length, changes.slice(from, from + CHANGES_PER_WORD)];
    const before = { reflog, size: statSync(reflog).size, witness, checks: witness.passed.length };
    for (const change of named) change.isApproved = true;
    words.push(await drover.say(`merge ${named.map(({ number }) => number).join(" ")}`));
    await AIMS[round % AIMS.length]({ ...before, moment: moments[round] });
    await kill();
    verify();
    // What was checked before the kill is then no longer what would land.
    if (round % 2) byPeople.push(commitToMain(repo, { "by-hand.txt": `${round}\n` }));
    await drover.start();
  }

  for (const word of words) await drover.answerTo(word);
  assert.deepEqual(verify(), changes.slice(1));
  await until("the merged branches to go", () => repo.branches().join() === changes[0].branch);
  const [work, notices] = [await drover.get("/work?limit=1000"), await drover.get("/notices?limit=1000")];
  assert.deepEqual(
    work.map(({ merge }) => merge),
    changes.map(({ isApproved }) => (isApproved ? "merged" : "clean")),
  );
  assert.deepEqual(notices.flatMap(({ replyTo }) => (words.includes(replyTo) ? replyTo : [])).sort(), words.sort());
  return changes.length - 1;
}
