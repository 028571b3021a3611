// Runs the named parts of the experiment, or all, and reports on every part that has results. Linux only.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Argument, program } from "commander";
import { drawCharts } from "./charts.ts";
import { PARTS } from "./parts.ts";
import { report } from "./report.ts";

const RESULTS = join(import.meta.dirname, "../results");

program
  .addArgument(new Argument("[parts...]").choices([...Object.keys(PARTS), "report"]))
  .option("--real-model", "use the model that the environment names, in real time, and pay for it")
  .parse();
const { realModel: isRealModel = false } = program.opts();
const wanted = program.args.length > 0 ? program.args : Object.keys(PARTS);
const folder = join(RESULTS, isRealModel ? "real" : "scripted");
const fileOf = (part) => join(folder, `${part}.json`);

mkdirSync(folder, { recursive: true });
for (const [part, groups] of Object.entries(PARTS).filter(([part]) => wanted.includes(part))) {
  const results = [];
  for (const [index, group] of groups.entries()) {
    console.error(`${part}: ${index + 1} of ${groups.length}`);
    results.push(...(await Promise.all(group.map((run) => run({ isRealModel, compression: isRealModel ? 1 : 10 })))));
    writeFileSync(fileOf(part), JSON.stringify(results));
  }
}

const finished = Object.keys(PARTS).filter((part) => existsSync(fileOf(part)));
if (finished.length === 0) program.error("No part has results yet. Run one first: npm run experiment -- drover");
const results = Object.fromEntries(finished.map((part) => [part, JSON.parse(readFileSync(fileOf(part), "utf8"))]));
report(results);
await drawCharts(results, isRealModel ? folder : join(import.meta.dirname, "../../docs/design/charts"));
