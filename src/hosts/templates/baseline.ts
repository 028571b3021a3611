// How a check goes on the base commit, in a copy that is thrown away afterwards.
import { dirname, join } from "node:path";
import { newId } from "../../core/ids.ts";
import { lines } from "../../core/text.ts";
import { removeTrees } from "../folders.ts";
import { runCheckCommand } from "../sandbox/command.ts";
import { Site } from "../sandbox/site.ts";
import type { Recipe } from "./build.ts";
import { SharedTasks } from "./shared-tasks.ts";
import type { BaseRun, Template } from "./template.ts";

const runs = new SharedTasks<BaseRun>();

/** The runs so far, with the services and hosts that there are now. */
export function baseRunsOf(template: Template, recipe: Recipe, check: string): BaseRun[] {
  const key = JSON.stringify([check, recipe.site.needs.services, recipe.site.hosts]);
  template.record.baseRuns[key] ??= [];
  return template.record.baseRuns[key];
}

export function runOnBase(template: Template, recipe: Recipe, check: string, signal: AbortSignal): Promise<BaseRun> {
  return runs.join(`${template.folder} ${check}`, signal, async (wanted) => {
    const blocked = new Set<string>();
    const site = new Site(join(dirname(template.folder), newId("try")), {
      ...recipe.site,
      onBlocked: (host) => blocked.add(host),
    });
    try {
      await template.copyTo(site.folder);
      template.keepSpare();
      const run = await site.enter(wanted);
      const trouble = await site.serve(run);
      const { ok, text } = await runCheckCommand(run, check);
      wanted.throwIfAborted();
      const result = { ok, text: lines(!ok && trouble, text), blocked: [...blocked] };
      baseRunsOf(template, recipe, check).push(result);
      return result;
    } finally {
      await site.close();
      void removeTrees(site.folder).catch(() => {});
    }
  });
}
