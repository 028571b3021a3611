// Lands all features of a CooperBench task for click with `merge all`, beside plain `git merge`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { program } from "commander";
import { Refusal } from "../../src/core/errors.ts";
import { resolvePath } from "../../src/core/home.ts";
import { sourceOf } from "../eval/repository.ts";
import { findFeatures } from "../eval/tasks.ts";
import { atMost, figure } from "../report.ts";
import { Checker, checkOf } from "./checker.ts";
import { landAll, prepareDrover } from "./landing.ts";
import { mergePlainly } from "./plain.ts";

// npm runs its scripts in the project's folder.
const asPath = (typed) => resolvePath(typed, process.env.INIT_CWD ?? process.cwd());

program
  .name("npm run features --")
  .argument("<task>", "a task in CooperBench's pallets_click_task, such as task2800")
  .requiredOption("--model-url <url>", "an OpenAI-compatible server, which resolves the conflicts")
  .option("--model <name>", "the model to ask there, with any key in DROVER_MODEL_KEY", "default")
  .option("--without <word>", "leave the tests with this in their names out of the repository's check")
  .option("--json <file>", "write the results there too, with Drover's notices and the output of failed tests", asPath)
  .action(run);

await program.parseAsync().catch((error) => {
  if (!(error instanceof Refusal)) throw error;
  program.error(error.message);
});

async function run(taskName, options) {
  const [dataset, clones] = [process.env.DROVER_BENCH_FEATURES, process.env.DROVER_BENCH_REPOS];
  if (!dataset) throw new Refusal("invalid", "Set DROVER_BENCH_FEATURES to CooperBench's dataset folder.");
  const features = findFeatures(join(asPath(dataset), "pallets_click_task", taskName));
  const [{ task }] = features;
  if (features.some((feature) => feature.task.base !== task.base))
    throw new Refusal("invalid", "Name one task, such as task2800.");
  const source = sourceOf(task, clones && asPath(clones));
  const check = checkOf(features, options.without);
  const drover = await prepareDrover(features, source, check);
  const checker = new Checker(drover.folder, features, check);
  try {
    await checker.requireGreen(drover.repo.path, task.base);
    const { landed, ...outcome } = await landAll(drover, features, options);
    await drover.kill("SIGINT");
    const redTips = [];
    for (const tip of outcome.tips) {
      const { passed, output } = await checker.check(drover.repo.path, tip);
      if (!passed) redTips.push({ tip, output });
    }
    const broken = [];
    for (const feature of landed) {
      const { passed, output } = await checker.runOwnTests(drover.repo.path, feature);
      if (!passed) broken.push({ name: feature.name, output });
    }
    const plain = await mergePlainly(join(drover.folder, "plain"), source, features, checker);

    figure("Features", features.length, "");
    figure("Merged by plain git, with the check green", plain.length, "");
    figure("Landed by Drover", landed.length, "");
    figure("Times that the person was asked again", outcome.timesAsked, "");
    figure("Requests to the model", outcome.requests, "", `for ${outcome.resolved.length} features`);
    atMost("Red tips of main", redTips.length, 0, "", `of ${outcome.tips.length}`);
    atMost("Landed features whose own tests fail", broken.length, 0, "", broken.map(({ name }) => name).join(" "));
    const results = { plain, landed: landed.map(({ name }) => name), ...outcome, redTips, broken };
    if (options.json) writeFileSync(options.json, `${JSON.stringify(results, null, 2)}\n`);
  } finally {
    await checker.close();
    await drover.dispose();
  }
}
