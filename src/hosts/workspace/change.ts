// Turns what a Worker has done into a commit outside its sandbox, or refuses it.

import type { CommitDiff } from "../../core/changes.ts";
import { Refusal } from "../../core/errors.ts";
import { git, isAncestor } from "../git/git.ts";
import { describeChange } from "../git/results.ts";
import { requireNoLinks } from "../libraries/traces.ts";
import type { Run } from "../sandbox/command.ts";
import { splitAtNul } from "../system/program.ts";
import type { Assignment } from "./assignment.ts";
import { adopt } from "./checkout.ts";
import { secure } from "./commits.ts";
import type { Change } from "./contents.ts";
import { concludeMerge } from "./mend.ts";
import { footingOf } from "./moved-base.ts";
import { requireBuildsOnPushed } from "./pull-branch.ts";

export function commitChange(run: Run, assignment: Assignment, description: string | undefined): Promise<Change> {
  const change = commitAndDescribe(run, assignment, description);
  const { holder } = assignment.workspace;
  if (holder) holder.change = change;
  return change;
}

async function commitAndDescribe(run: Run, assignment: Assignment, description: string | undefined): Promise<Change> {
  const { results, state } = assignment.workspace;
  await concludeMerge(run, assignment);
  const adopted = await adopt(assignment, async () => run);
  if (adopted?.hasConflicts) throw new Refusal("conflict", adopted.text);
  const commit = await secure(run, assignment, description);
  await requireBuildsOnPushed(assignment, commit);
  const footing = await footingOf(assignment, commit);
  const base = footing.commit;
  if (state.links) await requireNoLinks(results, base, commit, state.links.crates);
  const change = await describeChange(results, base, commit);
  const lost = state.byPerson.length > 0 && state.shared && !(await isAncestor(results, state.shared, change.commit));
  if (lost)
    throw new Refusal("conflict", `The person's commits are no longer in your branch. Merge ${state.shared} again.`);
  return { ...change, base, footing };
}

/** Less the files that stand exactly as somebody has changed them on the forge. */
export async function ownAmong(
  { work, workspace: { results, state } }: Assignment,
  { commit, files }: CommitDiff,
): Promise<string[]> {
  const changed = async (...range: string[]): Promise<Set<string>> =>
    new Set(splitAtNul(await git(results, ["diff", "--name-only", "--no-renames", "-z", ...range])));
  let own = new Set(files);
  const others = [state.pushed?.commit, state.upstream?.head].filter((each) => each !== undefined);
  for (const theirs of others.filter((each) => each !== work.base?.commit))
    own = own.difference((await changed(`${work.base?.commit}...${theirs}`)).difference(await changed(theirs, commit)));
  return [...own];
}
