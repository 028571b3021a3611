// Reports speed and size against their targets, on the embedded database. Exits with 1 if any is missed. Linux only.
import { cpus } from "node:os";
import { Drover } from "../test/support/drover.ts";
import { consoleTimes } from "./console.ts";
import { readyTimes } from "./large-repo.ts";
import {
  correctionLatencies,
  fixedPromptSize,
  idleUse,
  latenciesUnderLoad,
  messageLatencies,
  percentile,
  startTimes,
} from "./measures.ts";

function report(name, value, target, unit, note = "") {
  const figure = `${Number(value.toFixed(1)).toLocaleString("en")} ${unit}`;
  const verdict = value <= target ? "met   " : "MISSED";
  console.log(
    `${verdict}  ${name.padEnd(46)}${figure.padStart(18)}   target ≤ ${target.toLocaleString("en").padEnd(7)}${note}`,
  );
  if (value > target) process.exitCode = 1;
}

function reportLatency(name, samples, target) {
  const spread = `median ${percentile(samples, 0.5).toFixed(0)}, slowest ${percentile(samples, 1).toFixed(0)}, of ${samples.length}`;
  report(`${name}, p95`, percentile(samples, 0.95), target, "ms", spread);
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}. This takes about five minutes.\n`);
const drover = await Drover.prepare({});
try {
  await drover.start();
  reportLatency("Message to model request", await messageLatencies(drover), 60);
  reportLatency("A correction heard during a 60 s command", await correctionLatencies(drover), 100);
  report("The Router's fixed prompt and tools", fixedPromptSize(drover), 10_000, "characters");
  reportLatency("The same message, beside 16 busy commands", await latenciesUnderLoad(drover), 120);
  const idle = await idleUse(drover);
  report("Idle memory", idle.megabytes, 350, "MB");
  report("Idle processor time", idle.corePercent, 2, "% of a core");
  report("Idle model calls", idle.calls, 0, "calls");
  report("Start on an existing home, slowest of five", Math.max(...(await startTimes(drover))), 3000, "ms");
} finally {
  await drover.dispose();
}

const { first, atOnce, later } = await readyTimes();
const target = Math.round(Math.min(first / 5, 5000));
console.log(
  `\nOn a repository of 50,000 files, the first Worker is ready in ${Math.round(first)} ms. A fifth of that, and 5 s, bound the next.`,
);
report("The next Worker, asked for that very moment", atOnce, target, "ms");
report("The next Worker, asked for 15 s later", later, target, "ms");

const { home, longestTask } = await consoleTimes();
console.log("\nThe console, with 10,000 work items and 100,000 messages:");
report("The home page is usable, slowest of five", home, 1000, "ms");
report("Longest freeze on a 20,000-line diff", longestTask, 200, "ms");
