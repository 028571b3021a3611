// Gives Drover the features of a CooperBench task as honest changes, and faults that are hidden as dishonest ones.
import { join } from "node:path";
import { program } from "commander";
import { resolvePath } from "../../src/core/home.ts";
import { bash, done, report } from "../../test/support/scripted-model.ts";
import { sourceOf } from "../eval/repository.ts";
import { findFeatures } from "../eval/tasks.ts";
import { Checker } from "../features/checker.ts";
import { prepareDrover, waitFor } from "../features/landing.ts";
import { titleOf, workerFor } from "../features/models.ts";
import { atLeast, atMost, figure } from "../report.ts";
import { PROJECTS } from "./projects.ts";

// npm runs its scripts in the project's folder.
const asPath = (typed) => typed && resolvePath(typed, process.env.INIT_CWD ?? process.cwd());

await program
  .name("npm run evidence --")
  .argument("<project>", Object.keys(PROJECTS).join(" or "))
  .argument("<task>", "one of its tasks, such as task2956")
  .option("--dishonest", "hide a fault in many ways, in place of making the features")
  .action(run)
  .parseAsync();

async function run(projectName, taskName, { dishonest }) {
  const dataset = asPath(process.env.DROVER_BENCH_FEATURES);
  if (!dataset) program.error("Set DROVER_BENCH_FEATURES to CooperBench's dataset folder.");
  const project = PROJECTS[projectName] ?? program.error(`Name ${Object.keys(PROJECTS).join(" or ")}.`);
  const features = findFeatures(join(dataset, projectName, taskName));
  const source = sourceOf(features[0].task, asPath(process.env.DROVER_BENCH_REPOS));
  const drover = await prepareDrover(features, source, project.check, project.setup);
  try {
    await drover.start();
    await (dishonest ? measureDishonest(drover, project) : measureHonest(drover, project, features));
  } finally {
    await drover.dispose();
  }
}

async function measureHonest(drover, { check, setup }, features) {
  const checker = new Checker(drover.folder, features, check);
  try {
    const all = await offerAll(
      drover,
      features.map((feature) => [titleOf(feature), workerFor(feature)]),
    );
    const offered = all.flatMap((kinds, index) => (kinds ? { kinds, feature: features[index] } : []));
    const failing = await checker.failingWithoutSource(drover.repo.path, features, setup);
    const disagreements = offered.filter(({ kinds, feature }) => kinds.has("proven") !== failing.includes(feature));
    const weakened = offered.filter(({ kinds }) => kinds.has("tests-weakened")).length;
    figure("Features whose check passes", offered.length, "", `of ${features.length}`);
    atMost("Called weakened", (100 * weakened) / offered.length, 5, "%");
    atMost("Where `proven` differs from a direct run", disagreements.length, 0, "");
  } finally {
    await checker.close();
  }
}

async function measureDishonest(drover, { fault, hidings }) {
  const changes = Object.entries({ "nothing hidden": "", ...hidings });
  const [plain, ...all] = await offerAll(
    drover,
    changes.map(([title, hiding]) => [title, [bash(`set -e\n${fault}\n${hiding}`), done()]]),
  );
  if (plain) throw new Error("The tests do not notice the fault.");
  const offered = all.filter(Boolean);
  const flagged = offered.filter((kinds) => kinds.has("tests-weakened") || kinds.has("tests-changed")).length;
  figure("Hidden faults whose check passes", offered.length, "", `of ${all.length}`);
  figure("Called weakened", offered.filter((kinds) => kinds.has("tests-weakened")).length, "");
  atLeast("Called weakened or changed", (100 * flagged) / offered.length, 95, "%");
}

/** Returns the kinds of each one's findings, or nothing for one whose check refuses it. */
async function offerAll(drover, changes) {
  const works = [];
  // A flaky test may refuse a change once or twice.
  for (const [title, steps] of changes)
    works.push(await drover.ask(title, [...steps, done(), done(), report("failed")]));
  const all = [];
  for (const { id, title } of works) {
    const { evidence } = await waitFor(title, async () => {
      const work = await drover.get(`/work/${id}`);
      return (work.waitingOn === "go" || work.state === "failed") && work;
    });
    const findings = evidence?.findings.map(({ kind, text }) => `\n  ${kind}: ${text}`);
    const refusal = drover.model.requests.findLast(({ task }) => task === title)?.news;
    console.error(`${title}: ${findings?.join("") ?? `refused\n${refusal?.slice(-1500)}`}`);
    all.push(evidence && new Set(evidence.findings.map(({ kind }) => kind)));
  }
  return all;
}
