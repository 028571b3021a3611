// What is left of a merged change: its workspace, and its branch.

import { commitAt, userGit } from "../git/git.ts";
import { DROVERS_BRANCH, isCheckedOut } from "../git/repository.ts";
import { removeTrees } from "../system/folders.ts";
import { orNothing } from "../system/program.ts";
import { type Assignment, cloneOf } from "../workspace/assignment.ts";
import { reclaim } from "../workspace/reclaim.ts";

/** `isFinished` says that the clone holds nothing beyond what was merged. */
export async function freeWorkspace(assignment: Assignment, isFinished: boolean): Promise<void> {
  const { work, workspace } = assignment;
  if (!isFinished || !work.submission) return reclaim(assignment);
  await workspace.site.close();
  workspace.remember({ saved: work.submission.commit, isReady: false, wasReclaimed: true });
  await removeTrees(workspace.site.folder);
}

/** A branch that somebody has moved or checked out is theirs. */
export async function removeBranch(assignment: Assignment): Promise<void> {
  const { delivered, pull } = assignment.work;
  const { repo, source } = cloneOf(assignment);
  if (!delivered || !DROVERS_BRANCH.test(delivered.branch)) return;
  const ref = `refs/heads/${delivered.branch}`;
  if ((await commitAt(repo.path, ref)) === delivered.head && !(await isCheckedOut(repo.path, delivered.branch)))
    await userGit(repo.path, ["update-ref", "-d", ref, delivered.head]);
  const remote = pull && DROVERS_BRANCH.test(pull.branch) && (await source.remote(repo));
  if (!remote) return;
  // The lease only makes the deletion depend on where the branch is. The forge may have deleted it already.
  const deletion = [
    `--force-with-lease=refs/heads/${pull.branch}:${delivered.head}`,
    "--",
    remote.name,
    `:refs/heads/${pull.branch}`,
  ];
  await orNothing(userGit(repo.path, ["push", "--quiet", ...deletion], { settings: remote.login }));
}
