// One feature, from its base commit to a verdict.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../src/core/errors.ts";
import { redact } from "../../src/core/secrets.ts";
import { removeTrees } from "../../src/hosts/system/folders.ts";
import { attempt } from "./attempt.ts";
import { spendingOf } from "./figures.ts";
import { applyReference, checkOutBase, writeSolution } from "./repository.ts";

/** With no `settings`, it tries the reference solution and the base. Nothing of it is left for the next feature. */
export async function evaluate(feature, { folder, source, judge, settings, minutes, signal }) {
  const repository = join(folder, "project");
  const startedAt = Date.now();
  const result = { name: feature.name, passed: false, ending: "error", ...spendingOf([]) };
  const test = async (revision) => {
    const file = join(folder, "solution.patch");
    await writeSolution(repository, revision, feature, file);
    const solution = readFileSync(file);
    return { ...(await judge.test(feature, repository, solution, signal)), solution: solution.toString() };
  };
  try {
    await checkOutBase(repository, source, feature.task.base);
    if (settings) {
      const home = join(folder, "home");
      const parts = { folder: home, repository, settings, minutes, signal };
      const { calls, branch, ...outcome } = await attempt(feature, parts);
      Object.assign(result, outcome, spendingOf(calls));
      if (branch) Object.assign(result, await test(`refs/heads/${branch}`));
    } else {
      Object.assign(result, await test(await applyReference(repository, feature)), { ending: "reference" });
      const onBase = await test(feature.task.base);
      Object.assign(result, { passesOnBase: onBase.passed, outputOnBase: onBase.output });
    }
  } catch (error) {
    signal.throwIfAborted();
    result.error = redact(messageOf(error));
  } finally {
    await removeTrees(folder);
  }
  return { ...result, seconds: Math.round((Date.now() - startedAt) / 1000) };
}
