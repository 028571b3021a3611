// Has a model review CooperBench's features, some with a planted bug, and prints what it finds. Scripts play all the rest.
import { join } from "node:path";
import { program } from "commander";
import { resolvePath } from "../../src/core/home.ts";
import { bash, call, done, report } from "../../test/support/scripted-model.ts";
import { sourceOf } from "../eval/repository.ts";
import { findFeatures } from "../eval/tasks.ts";
import { PROJECTS } from "../evidence/projects.ts";
import { prepareDrover, waitFor } from "../features/landing.ts";
import { askModel, titleOf, workerFor } from "../features/models.ts";
import { CHANGES } from "./changes.ts";

// npm runs its scripts in the project's folder.
const asPath = (typed) => typed && resolvePath(typed, process.env.INIT_CWD ?? process.cwd());

await program
  .name("npm run review --")
  .argument("<task>", Object.keys(CHANGES).join(", "))
  .requiredOption("--model-url <url>", "an OpenAI-compatible server for the Reviewer")
  .option("--model <name>", "its model", "default")
  .action(run)
  .parseAsync();

async function run(task, modelOptions) {
  const dataset = asPath(process.env.DROVER_BENCH_FEATURES);
  if (!dataset) program.error("Set DROVER_BENCH_FEATURES to CooperBench's dataset folder.");
  const bugs = CHANGES[task] ?? program.error(`Name one of ${Object.keys(CHANGES).join(", ")}.`);
  const features = findFeatures(join(dataset, task), Object.keys(bugs));
  const source = sourceOf(features[0].task, asPath(process.env.DROVER_BENCH_REPOS));
  const { check } = PROJECTS[task.split("/")[0]];
  // The tests of click's pager fail by chance.
  const drover = await prepareDrover(features, source, check.replace("pytest", "pytest -k 'not pager'"));
  drover.model.reviewer = (request) => askModel(request, modelOptions);
  try {
    await drover.start();
    for (const feature of features) await review(drover, feature, bugs[titleOf(feature)]);
  } finally {
    await drover.dispose();
  }
}

async function review(drover, feature, bug) {
  const title = titleOf(feature);
  const order = { title, brief: feature.brief, intent: "execute", pipeline: "quick" };
  drover.model.router = ({ items: [{ id }] }) =>
    id.startsWith("evt_") ? call("start_work", { cause: id, ...order }) : call("reply", { to: id, text: "It failed." });
  // The Worker mends nothing, so what is confirmed stays.
  const [make] = workerFor(feature);
  const { id } = await drover.ask(title, [make, bash(bug || "true"), done(), done(), done(), report("failed")]);
  const { evidence } = await waitFor(title, async () => {
    const work = await drover.get(`/work/${id}`);
    return (work.waitingOn === "go" || work.state === "failed") && work;
  });
  console.log(`${feature.name}, ${bug ? `with ${bug}` : "as it is"}: ${evidence?.risk ?? "its check fails"}`);
  for (const { kind, text, confirmedBy } of evidence?.findings ?? [])
    if (kind.includes("review")) console.log(`  ${confirmedBy ? "confirmed" : kind}: ${text}`);
}
