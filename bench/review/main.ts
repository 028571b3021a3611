// Has a model review real changes, some with a planted bug, and prints what it finds. Scripts play all the rest.
import { join } from "node:path";
import { program } from "commander";
import { resolvePath } from "../../src/core/home.ts";
import { git } from "../../src/hosts/git/git.ts";
import { bash, call, done, report } from "../../test/support/scripted-model.ts";
import { sourceOf } from "../eval/repository.ts";
import { findFeatures } from "../eval/tasks.ts";
import { PROJECTS } from "../evidence/projects.ts";
import { prepareDrover, waitFor } from "../features/landing.ts";
import { askModel, titleOf, workerFor } from "../features/models.ts";
import { CHANGES, MERGED } from "./changes.ts";

const HISTORY = "click-history";
const TASKS = [...Object.keys(CHANGES), HISTORY];

// npm runs its scripts in the project's folder.
const folderIn = (name) =>
  resolvePath(process.env[name] ?? program.error(`Set ${name}.`), process.env.INIT_CWD ?? process.cwd());

await program
  .name("npm run review --")
  .argument("<task>", TASKS.join(", "))
  .requiredOption("--model-url <url>", "an OpenAI-compatible server for the Reviewer")
  .option("--model <name>", "its model", "default")
  .action(run)
  .parseAsync();

async function run(task, modelOptions) {
  if (!TASKS.includes(task)) program.error(`Name one of ${TASKS.join(", ")}.`);
  const { check } = PROJECTS[task === HISTORY ? "pallets_click_task" : task.split("/")[0]];
  for (const change of task === HISTORY ? await mergedCommits() : featuresOf(task)) {
    const source = sourceOf(change.task, folderIn("DROVER_BENCH_REPOS"));
    // The tests of click's pager fail by chance.
    const drover = await prepareDrover([change], source, check.replace("pytest", "pytest -k 'not pager'"));
    drover.model.reviewer = (request) => askModel(request, modelOptions);
    try {
      await review(await drover.start(), change);
    } finally {
      await drover.dispose();
    }
  }
}

function featuresOf(task) {
  return findFeatures(join(folderIn("DROVER_BENCH_FEATURES"), task), Object.keys(CHANGES[task])).map((feature) => {
    const bug = CHANGES[task][titleOf(feature)];
    return { ...feature, bug, steps: [workerFor(feature)[0], bash(bug || "true")] };
  });
}

/** Each one's message is its brief. */
function mergedCommits() {
  const url = "https://github.com/pallets/click";
  const ask = (...args) => git(sourceOf({ url }, folderIn("DROVER_BENCH_REPOS")), args);
  return Promise.all(
    MERGED.map(async (name) => ({
      name,
      brief: await ask("log", "-1", "--format=%B", name),
      task: { url, base: await ask("rev-parse", `${name}^`) },
      steps: [bash(`git apply <<'END_OF_PATCH'\n${await ask("format-patch", "-1", "--stdout", name)}\nEND_OF_PATCH`)],
    })),
  );
}

async function review(drover, { name, brief, steps, bug }) {
  const title = titleOf({ name });
  const order = { title, brief, intent: "execute", pipeline: "quick" };
  drover.model.router = ({ items: [{ id }] }) =>
    id.startsWith("evt_") ? call("start_work", { cause: id, ...order }) : call("reply", { to: id, text: "It failed." });
  // The Worker mends nothing, so what is confirmed stays.
  const { id } = await drover.ask(title, [...steps, done(), done(), done(), report("failed")]);
  const { evidence } = await waitFor(title, async () => {
    const work = await drover.get(`/work/${id}`);
    return (work.waitingOn === "go" || work.state === "failed") && work;
  });
  console.log(`${name}, ${bug ? `with ${bug}` : "as it is"}: ${evidence?.risk ?? "its check fails"}`);
  for (const { kind, text, confirmedBy } of evidence?.findings ?? [])
    if (kind.includes("review")) console.log(`  ${confirmedBy ? "confirmed" : kind}: ${text}`);
}
