// A seeded schedule of faults, several of which may be under way at once.
import { renameSync } from "node:fs";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "./fast-check.ts";
import { writeFiles } from "./repo.ts";

/** Each lasts `ms`, and returns once its victim is on its way back. */
const FAULTS = {
  async kill(victim, ms) {
    await victim.kill("SIGKILL");
    await sleep(ms);
    await revive(victim);
  },
  async pause(victim, ms) {
    victim.process.kill("SIGSTOP");
    await sleep(ms);
    victim.process.kill("SIGCONT");
  },
  async partition(victim, ms) {
    victim.cutOff();
    await sleep(ms);
    victim.reconnect();
  },
  async drain(node, ms) {
    await node.kill("SIGTERM");
    await sleep(ms);
    await revive(node);
  },
  /** Another with an empty disk takes its place. */
  async replace(node, ms) {
    await node.kill("SIGKILL");
    renameSync(node.home, `${node.home}-${node.name}`);
    writeFiles(node.home, {});
    node.configure({});
    await sleep(ms);
    await revive(node);
  },
  crash: (postgres, ms) => postgres.restart("SIGQUIT", ms / 4),
  restart: (postgres, ms) => postgres.restart("SIGINT", ms / 4),
};

/** As a service manager does. A node that finds no database at its start gives up. */
async function revive(victim) {
  while (!(await Promise.resolve(victim.start()).catch(() => undefined))) await sleep(500);
}

/** Every kind comes once before any comes again. Resolves to how many there were of each. */
export async function inflict({ nodes, daemons, postgres }, { count, seed, longestMs, gapMs, progress }) {
  const kinds = [
    ...["kill", "pause", "partition", "drain", "replace"].map((fault) => ({ fault, on: "node", victims: nodes })),
    ...["kill", "pause", "partition"].map((fault) => ({ fault, on: "daemon", victims: daemons })),
    ...["crash", "restart"].map((fault) => ({ fault, on: "database", victims: [postgres] })),
  ];
  const draw = (arbitrary, numRuns) => fc.sample(fc.noBias(arbitrary), { seed, numRuns });
  const order = await draw(fc.shuffledSubarray(kinds, { minLength: kinds.length }), Math.ceil(count / kinds.length));
  const dice = await draw(
    fc.record({ pick: fc.nat(), ms: fc.integer({ min: 100, max: longestMs }), gap: fc.nat(2 * gapMs) }),
    count,
  );
  const [underWay, tally] = [new Map(), {}];
  for (const [index, { pick, ms, gap }] of dice.entries()) {
    const { fault, on, victims } = order.flat()[index];
    const victim = victims[pick % victims.length];
    await Promise.all([sleep(gap), underWay.get(victim)]);
    progress.share = (index + 1) / count;
    tally[`${on} ${fault}`] = (tally[`${on} ${fault}`] ?? 0) + 1;
    console.error(`${new Date().toISOString()} ${index + 1}: ${fault} ${basename(victim.home ?? on)} for ${ms} ms`);
    underWay.set(victim, FAULTS[fault](victim, ms));
  }
  await Promise.all(underWay.values());
  return tally;
}
