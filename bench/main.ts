// Reports speed and size against their targets, on the embedded database. Exits with 1 if any is missed. Linux only.
// With arguments, it runs only the parts of those names.

import { cpus } from "node:os";
import { Drover } from "../test/support/drover.ts";
import { startPostgres } from "../test/support/postgres.ts";
import { onEachDatabase } from "./backends.ts";
import { cachedShares } from "./cached-share.ts";
import { consoleTimes, nextChangeTimes } from "./console.ts";
import { crowd } from "./crowd.ts";
import { evidenceCosts } from "./evidence/cost.ts";
import { daemonMeasures, takeoverTimes } from "./hosts.ts";
import { intakeRates } from "./intake.ts";
import { interfaceTimes } from "./interfaces/main.ts";
import { landingTimes } from "./landing.ts";
import { readyTimes } from "./large-repo.ts";
import { growth, prefixReuse, recallsSaved } from "./long-life.ts";
import {
  correctionLatencies,
  fixedPromptSize,
  idleUse,
  latenciesUnderLoad,
  messageLatencies,
  startTimes,
  trivialTaskCost,
} from "./measures.ts";
import { packageMeasures } from "./package.ts";
import { planTimes } from "./plans.ts";
import { pollingCosts } from "./polling.ts";
import { recallQuality } from "./recall-quality.ts";
import { atLeast, atMost, figure, latency } from "./report.ts";
import { searchSpeed } from "./search-speed.ts";
import { stalls } from "./stalls.ts";
import { percentile } from "./statistics.ts";
import { threadOverlaps } from "./threads.ts";
import { triageCalls } from "./triage-calls.ts";
import { workspaceCosts } from "./workspaces.ts";

const data = process.env.DROVER_TEST_DATA;

const PARTS = {
  async server() {
    const drover = await Drover.prepare({});
    try {
      await drover.start();
      latency("Message to model request", await messageLatencies(drover), 60);
      latency("A correction heard during a 60 s command", await correctionLatencies(drover), 100);
      atMost("The Router's fixed prompt and tools", fixedPromptSize(drover), 10_000, "characters");
      latency("The same message, beside 16 busy commands", await latenciesUnderLoad(drover), 120);
      const idle = await idleUse(drover);
      atMost("Idle memory", idle.megabytes, 350, "MB");
      atMost("Idle processor time", idle.corePercent, 2, "% of a core");
      atMost("Idle model calls", idle.calls, 0, "calls");
      atMost("Start on an existing home, slowest of five", Math.max(...(await startTimes(drover))), 3000, "ms");
    } finally {
      await drover.dispose();
    }
  },

  async task() {
    const drover = await Drover.prepare({}, { repo: { check: "true" } });
    try {
      await drover.start();
      atMost("Processor time for a trivial task, mean of 20", await trivialTaskCost(drover), 300, "ms");
    } finally {
      await drover.dispose();
    }
  },

  async repository() {
    const { first, atOnce, later } = await readyTimes();
    const target = Math.round(Math.min(first / 5, 5000));
    figure("The first Worker on 50,000 files", first, "ms", "a fifth of that, and 5 s, bound the next");
    atMost("The next Worker, asked for that very moment", atOnce, target, "ms");
    atMost("The next Worker, asked for 15 s later", later, target, "ms");
  },

  async workspaces() {
    const folder = process.env.DROVER_BENCH_REPOS;
    if (!folder) return console.log("Skipped: DROVER_BENCH_REPOS names no folder of clones.");
    await workspaceCosts(folder);
  },

  async console() {
    const { home, longestTask } = await consoleTimes();
    atMost("The home page is usable, slowest of five", home, 1000, "ms", "10,000 work items, 100,000 messages");
    atMost("Longest freeze on a 20,000-line diff", longestTask, 100, "ms");
    atMost("The next change is drawn, slowest of 20", Math.max(...(await nextChangeTimes())), 100, "ms", "200 waiting");
  },

  async intake() {
    const { singly, inBatches } = await intakeRates();
    atLeast("Events stored singly", singly, 100, "a second");
    atLeast("Events stored in batches of 500", inBatches, 1000, "a second");
  },

  async package() {
    const { megabytes, helpTimes } = await packageMeasures();
    atMost("The installed package", megabytes, 200, "MB");
    latency("drover --help", helpTimes, 200);
  },

  async nodes() {
    const postgres = await startPostgres({ isDurable: true });
    for (const [what, signal] of Object.entries({ killed: "SIGKILL", frozen: "SIGSTOP" }))
      atMost(
        `Takeover from a ${what} node, slowest of three`,
        Math.max(...(await takeoverTimes(postgres.url, signal))),
        15_000,
        "ms",
      );
    await postgres.stop();
  },

  async daemon() {
    const { resumptions, resident, own } = await daemonMeasures();
    atMost("Resumption after a reconnect, slowest of ten", Math.max(...resumptions), 3000, "ms");
    atMost("The daemon's memory after ten tasks", resident, 100, "MB", `${own.toFixed(0)} MB without Node's own code`);
  },

  crowd: () =>
    onEachDatabase(async (name, backend) => {
      const { inFlight, stepsPerSecond, idle, loaded } = await crowd(backend);
      atLeast(`Workers in flight, ${name}`, inFlight, 500, "Workers");
      atLeast("Their steps", stepsPerSecond, 100, "a second");
      latency("Message to model request beside them", loaded, Math.round(2 * percentile(idle, 0.95)));
      figure("The same with no work, p95", percentile(idle, 0.95), "ms", `median ${percentile(idle, 0.5).toFixed(0)}`);
    }),

  async memory() {
    await growth();
    await prefixReuse();
    await recallsSaved();
  },

  landing: landingTimes,

  evidence: evidenceCosts,

  plans: planTimes,

  stalls,

  interfaces: interfaceTimes,

  cache: cachedShares,

  async search() {
    await searchSpeed();
    await recallQuality();
  },

  async polling() {
    if (!data) return console.log("Skipped: DROVER_TEST_DATA names no folder with github-api-examples.json.");
    await pollingCosts(data);
  },

  async rooms() {
    if (!data) return console.log("Skipped: DROVER_TEST_DATA names no folder with the IRC logs.");
    for (const { room, overlap, withoutSystemLines, followsPrevious, sameSender } of threadOverlaps(data)) {
      const others = Object.entries({ withoutSystemLines, followsPrevious, sameSender });
      const note = others.map(([method, value]) => `${method} ${value.toFixed(1)}`).join(", ");
      if (room === "ubuntu") atLeast(`Thread overlap in ${room}`, overlap, 80, "of 100", note);
      else figure(`Thread overlap in ${room}`, overlap, "of 100", note);
    }
    for (const trust of ["outsider", "member"])
      figure(`Triage calls, if all senders are ${trust}s`, triageCalls(data, trust), "per 100");
  },
};

const wanted = process.argv.slice(2);
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}. Parts: ${Object.keys(PARTS).join(", ")}.`);
for (const [name, run] of Object.entries(PARTS)) {
  if (wanted.length > 0 && !wanted.includes(name)) continue;
  console.log(`\n${name}`);
  await run();
}
