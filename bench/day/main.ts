// Plays the day on the named set-ups, or on all, and reports on each that has results. Linux only.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Argument, program } from "commander";
import { resolvePath } from "../../src/core/home.ts";
import { report } from "./report.ts";
import { run, SET_UPS } from "./run.ts";

const names = Object.keys(SET_UPS);
program
  .name("npm run day --")
  .addArgument(new Argument("[set-ups...]").choices([...names, "report"]))
  .option("--small", "six tasks in place of 30")
  .option("--compression <factor>", "how many times faster the model and the person are", Number, 30)
  .option("--steady", "compress time while programs work too, which then counts that many times")
  .parse();
const { small: isSmall = false, compression, steady: isSteady = false } = program.opts();
if (!(compression >= 1)) program.error("Give --compression a number of 1 or more.");

const folder = join(import.meta.dirname, "../results", isSmall ? "small-day" : "day");
const fileOf = (name) => join(folder, `${name}.json`);
// npm runs its scripts in the project's folder.
const pathIn = (variable, what) =>
  resolvePath(process.env[variable] || program.error(`Set ${variable} to ${what}.`), process.env.INIT_CWD ?? ".");

mkdirSync(folder, { recursive: true });
for (const name of names.filter((each) => program.args.length === 0 || program.args.includes(each))) {
  const dataset = pathIn("DROVER_BENCH_FEATURES", "CooperBench's dataset folder");
  const clones = pathIn("DROVER_BENCH_REPOS", "a folder with a clone of click");
  writeFileSync(fileOf(name), JSON.stringify(await run(name, { dataset, clones, isSmall, compression, isSteady })));
}

const finished = names.filter((name) => existsSync(fileOf(name)));
if (finished.length === 0) program.error("No set-up has results yet. Run one first: npm run day -- drover");
report(Object.fromEntries(finished.map((name) => [name, JSON.parse(readFileSync(fileOf(name), "utf8"))])));
