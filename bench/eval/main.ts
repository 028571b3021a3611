// Gives CooperBench's features to a Worker or another coding agent, and runs their hidden tests on what it delivers.
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { InvalidArgumentError, Option, program } from "commander";
import { readConfigFile } from "../../src/core/config-file.ts";
import { Refusal } from "../../src/core/errors.ts";
import { homeOf, resolvePath } from "../../src/core/home.ts";
import { useProxyOf } from "../../src/core/proxy.ts";
import { readSecrets } from "../../src/core/secrets-file.ts";
import { useInstalledPrograms } from "../../src/hosts/sandbox/install.ts";
import { isWithin, privateFolders, realPaths, toolFolders } from "../../src/hosts/sandbox/view.ts";
import { removeTrees } from "../../src/hosts/system/folders.ts";
import { evaluate } from "./evaluate.ts";
import { isUsable, tableOfAttempts, tableOfReferences, totalOf } from "./figures.ts";
import { Judge } from "./judge.ts";
import { sourceOf } from "./repository.ts";
import { OWN_WORKER, settingsOf } from "./settings.ts";
import { findFeatures } from "./tasks.ts";

// npm runs its scripts in the project's folder.
const asPath = (typed) => resolvePath(typed, process.env.INIT_CWD ?? process.cwd());

function asAmount(typed) {
  if (Number(typed) > 0 && Number(typed) <= 86_400) return Number(typed);
  throw new InvalidArgumentError("It must be above 0, and at most 86400.");
}

program
  .name("npm run eval --")
  .argument("<folder>", "CooperBench's dataset, or a project, task or feature in it", asPath)
  .option("--only <names...>", "features, by parts of their names, such as task26 or task26/feature2")
  .option("--agent <name>", "a coding agent, such as opencode, in place of Drover's Worker", OWN_WORKER)
  .addOption(new Option("--reference", "ask no model: test feature.patch, and the base").conflicts("agent"))
  .option("--clones <folder>", "take each repository from its clone in this folder, and not by its URL", asPath)
  .option("--json <file>", "write the results there too, after each feature", asPath)
  .option("--model-timeout <seconds>", "how long the model may be silent", asAmount)
  .option("--minutes <minutes>", "how long the work on one feature may take", asAmount, 60)
  .action(run);

await program.parseAsync().catch((error) => {
  if (!(error instanceof Refusal)) throw error;
  program.error(error.message);
});

async function run(folder, options) {
  const { env } = process;
  const home = homeOf(env);
  for (const [name, value] of Object.entries(readSecrets(home))) env[name] ||= value;
  useInstalledPrograms(home, env);
  await useProxyOf(env);

  const features = findFeatures(folder, options.only);
  const sources = features.map(({ task }) => sourceOf(task, options.clones));
  const { readable } = readConfigFile(home.config).config.sandbox;
  const settings = options.reference ? undefined : await settingsOf(home, options);
  if (options.json) mkdirSync(dirname(options.json), { recursive: true });
  const telling = [folder, ...sources.filter(isAbsolute), ...(options.json ? [dirname(options.json)] : [])];
  if (settings) requireOutOfSight(telling, readable);

  const stopping = new AbortController();
  const { signal } = stopping;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.on(name, () => stopping.abort(new Refusal("unavailable", "Stopped.")));
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "drover-eval-")));
  const judge = new Judge(join(scratch, "judge"), readable);
  const results = [];
  try {
    await judge.requireSandbox();
    for (const [index, feature] of features.entries()) {
      console.error(`${index + 1} of ${features.length}: ${feature.name}`);
      const parts = { source: sources[index], judge, settings, minutes: options.minutes, signal };
      const result = await evaluate(feature, { folder: join(scratch, "feature"), ...parts });
      if (result.error) console.error(result.error);
      results.push(result);
      const agent = settings ? options.agent : "reference";
      const report = { agent, model: settings?.model, total: totalOf(results), features: results };
      if (options.json) writeFileSync(options.json, `${JSON.stringify(report, null, 2)}\n`);
    }
  } finally {
    if (results.length > 0) console.log((settings ? tableOfAttempts : tableOfReferences)(results));
    await judge.close();
    await removeTrees(scratch);
  }
  if (results.some((result) => result.error || !(settings || isUsable(result)))) process.exitCode = 1;
}

/** A sandbox shows the system's folders, the toolchains, and what the user has opened. */
function requireOutOfSight(paths, readable) {
  const shown = [...toolFolders(), ...realPaths(readable)];
  const seen = realPaths(paths).find(
    (path) =>
      !privateFolders().some((folder) => isWithin(path, folder)) || shown.some((folder) => isWithin(path, folder)),
  );
  if (seen)
    throw new Refusal("forbidden", `A Worker could read solutions in ${seen}. Use a folder that its sandbox hides.`);
}
