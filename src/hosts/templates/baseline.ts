// How a check goes on the base commit.
import { dirname, join } from "node:path";
import { newId } from "../../core/ids.ts";
import { removeTrees } from "../system/folders.ts";
import { orNothing } from "../system/program.ts";
import type { Recipe } from "./build.ts";
import { SharedTasks } from "./shared-tasks.ts";
import type { Template } from "./template.ts";
import { type Trial, trialKey, tryCheck } from "./trial.ts";

const trials = new SharedTasks<Trial>();

export function baseRunsOf({ record }: Template, recipe: Recipe, check: string): Trial[] {
  const key = trialKey(check, recipe.site);
  record.baseRuns[key] ??= [];
  return record.baseRuns[key];
}

/** One more run, in a copy that is thrown away afterwards. */
export function runOnBase(template: Template, recipe: Recipe, check: string, signal: AbortSignal): Promise<Trial> {
  return trials.join(`${template.folder} ${trialKey(check, recipe.site)}`, signal, async (wanted) => {
    const folder = join(dirname(template.folder), newId("try"));
    try {
      await template.copyTo(folder);
      const trial = await tryCheck(folder, recipe.site, check, wanted);
      baseRunsOf(template, recipe, check).push(trial);
      return trial;
    } finally {
      void orNothing(removeTrees(folder));
    }
  });
}
