// A commit in a copy of its template, where nothing that the Worker has left lying about counts.

import { dirname, join } from "node:path";
import { newId } from "../../core/ids.ts";
import { clipMiddle, fenced, lines } from "../../core/text.ts";
import { inClone } from "../clone/clone.ts";
import { copyLargeFiles } from "../git/lfs.ts";
import { type CommandResult, type Run, runSetupCommand } from "../sandbox/command.ts";
import { plainFolder, removeTrees } from "../system/folders.ts";
import { orNothing } from "../system/program.ts";
import { chooseCommands, detectCommandsIn } from "../templates/build.ts";
import { tryCheck } from "../templates/trial.ts";
import { type Assignment, cloneOf } from "./assignment.ts";
import { bringIn } from "./commits.ts";

class SetupFailure extends Error {}

/** The copy has `commit`, and `arrange` checks out what is to be tried. `files` is the copy's clone. */
export function tryInFreshCopy(
  assignment: Assignment,
  command: string,
  commit: string,
  arrange: (run: Run, files: string) => Promise<unknown>,
): Promise<CommandResult> {
  return cloneOf(assignment).withTemplate(async (template, recipe) => {
    const folder = join(dirname(template.folder), newId("try"));
    const files = join(folder, "files");
    const before = async (run: Run): Promise<void> => {
      await bringIn(run, assignment, commit);
      await arrange(run, files);
    };
    try {
      await template.copyTo(folder);
      await copyLargeFiles(assignment.workspace.results, await plainFolder(files, ".git"));
      return await tryCheck(folder, recipe.site, command, assignment.signal, { before });
    } finally {
      void orNothing(removeTrees(folder));
    }
  });
}

/** With what the commit's own setup installs. A model wrote that commit, so its setup is lent no logins. */
export async function checkAfresh(
  assignment: Assignment,
  command: string,
  commit: string,
): Promise<CommandResult & { setupFailure?: string }> {
  const checkOut = (run: Run): Promise<string> => inClone(run, 'git checkout --quiet --force --detach "$1"', [commit]);
  try {
    return await tryInFreshCopy(assignment, command, commit, async (run, files) => {
      await checkOut(run);
      const { setup } = chooseCommands(cloneOf(assignment).repo, detectCommandsIn(files));
      if (!setup) return;
      const { ok, text } = await runSetupCommand(run, setup);
      if (!ok) throw new SetupFailure(lines(setup, fenced(clipMiddle(text, 2000))));
      await checkOut(run);
    });
  } catch (error) {
    if (!(error instanceof SetupFailure)) throw error;
    // It may need a login, or not bear a second run. What it installed on the base commit is not the Worker's either.
    return { ...(await tryInFreshCopy(assignment, command, commit, checkOut)), setupFailure: error.message };
  }
}
