// A person's own copy of a Worker's result, to try or to edit. What they commit there, the Worker goes on from.

import { existsSync } from "node:fs";
import { readdir, realpath } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, Refusal } from "../../core/errors.ts";
import { clip, count, lines } from "../../core/text.ts";
import { branchNameOf } from "../../core/work.ts";
import { SetupFailure } from "../checks/fresh-checkout.ts";
import { mergeIn } from "../clone/committing.ts";
import type { GitSettings } from "../git/git.ts";
import { commitAt, git, userGit } from "../git/git.ts";
import { readIgnoredFiles, writeIgnoredFiles } from "../git/ignored-files.ts";
import { copyLargeFiles } from "../git/lfs.ts";
import { currentBranchOf, takeCommit } from "../git/repository.ts";
import { accessOf } from "../git/settings.ts";
import { fetchSubmodules } from "../git/submodules.ts";
import type { Run } from "../sandbox/command.ts";
import { orNothing, splitAtNul } from "../system/program.ts";
import { type Assignment, cloneOf, withBench, withoutLibraries } from "./assignment.ts";
import { bringIn, secure } from "./commits.ts";
import { install, uninstall } from "./installed.ts";
import { linkedTo } from "./libraries.ts";

/** Makes the checkout, or brings it up to date. Returns what keeps it from being ready to run, if anything does. */
export async function checkOut(assignment: Assignment, folder: string): Promise<string | undefined> {
  const { work, workspace } = assignment;
  const { repo, trustsCommits } = cloneOf(assignment);
  const settings: GitSettings = trustsCommits ? [] : [["lfs.url", `file://${repo.path}`]];
  const commit =
    work.submission?.commit ??
    (workspace.state.isReady ? await secure(await assignment.enter(), assignment) : workspace.state.saved);
  if (!commit) throw new Refusal("conflict", "Its Worker has not started yet, so there is nothing to check out.");
  const branch = branchNameOf(work);
  const isNew = !existsSync(folder) || (await readdir(folder)).length === 0;
  if (!isNew && (folder !== work.checkout || (await currentBranchOf(folder)) !== branch))
    throw new Refusal(
      "conflict",
      `${folder} is not empty, and is not a checkout of this work on its branch. Name a new folder.`,
    );

  if (isNew) await userGit("/", ["clone", "--quiet", "--no-checkout", "--", repo.path, folder]);
  await takeCommit(folder, workspace.results, commit);
  await copyLargeFiles(workspace.results, join(folder, ".git"));
  if (isNew) {
    await userGit(folder, ["checkout", "--quiet", "-B", branch, commit], { settings });
    await writeIgnoredFiles(folder, await readIgnoredFiles(repo.path, repo.copy));
  } else await moveForward(folder, commit, settings);
  workspace.remember({ shared: commit });

  const troubles: (string | undefined)[] = [];
  const noting = (): unknown =>
    troubles.push("Its submodules were not fetched. Run `git submodule update --init` there.");
  try {
    // A model has written this commit, so it may name no submodule that the person's repository does not have.
    if (isNew) await fetchSubmodules(folder, repo.path, await accessOf(repo.path), false).catch(noting);
    const real = await realpath(folder);
    troubles.push(await withBench(withoutLibraries(assignment), (bench) => install(bench, commit, real)));
  } catch (error) {
    assignment.signal.throwIfAborted();
    troubles.push(
      `Its dependencies could not be installed. ${error instanceof SetupFailure ? error.output : messageOf(error)}`,
    );
  }
  for (const { name } of await linkedTo(assignment, commit))
    troubles.push(`It was checked against a change to ${name}, which is not linked there.`);
  return lines(...troubles) || undefined;
}

async function moveForward(folder: string, commit: string, settings: GitSettings): Promise<void> {
  // The commit may now track a file that setup had made, such as a lock file.
  await uninstall(
    folder,
    splitAtNul(await userGit(folder, ["diff", "-z", "--name-only", "--no-renames", "--diff-filter=A", "HEAD", commit])),
  );
  const merge = ["merge", "--quiet", "--ff-only", "--no-overwrite-ignore", commit];
  if ((await orNothing(userGit(folder, merge, { settings }))) !== undefined) return;
  throw new Refusal(
    "conflict",
    `${folder} has changes of yours that the Worker has not taken up yet. Commit them, and tell it to go on.`,
  );
}

/** The head of the person's checkout, if it has commits that the Worker lacks. */
export async function newsFromPerson({ work, workspace }: Assignment): Promise<string | undefined> {
  const head = work.checkout ? await headOf(work.checkout, branchNameOf(work)) : undefined;
  return head === workspace.state.shared ? undefined : head;
}

/** Merges the person's new commits into the clone. Returns what to tell the Worker, if there were any. */
export async function adopt(
  assignment: Assignment,
  enter: () => Promise<Run>,
): Promise<{ text: string; hasConflicts: boolean } | undefined> {
  const { work, workspace } = assignment;
  const head = await newsFromPerson(assignment);
  if (!head || !work.checkout) return undefined;
  const { results, state } = workspace;
  const shared = state.shared ?? cloneOf(assignment).base;
  await takeCommit(results, work.checkout, head);
  await copyLargeFiles(join(work.checkout, ".git"), results);
  const theirs = (await git(results, ["rev-list", `${shared}..${head}`])).split("\n").filter(Boolean);
  workspace.remember({ byPerson: [...state.byPerson, ...theirs] });

  const run = await enter();
  await secure(run, assignment);
  await bringIn(run, assignment, head);
  // Someone who amended the Worker's last commit meant to replace it.
  const conflicts = await mergeIn(run, head, shared, "Merge changes made by hand");
  workspace.remember({ shared: head });
  const text = lines(
    `The person has made ${count(theirs.length, "commit")} of their own, now in your branch. Build on them, and do not undo them:`,
    clip(await git(results, ["log", "--stat", "--format=%h %s", `${shared}..${head}`]), 3000),
    conflicts &&
      `They conflict with your changes. Resolve these files, keeping what the person meant, and \`git add\` them:\n${conflicts}`,
  );
  return { text, hasConflicts: conflicts !== "" };
}

function headOf(folder: string, branch: string): Promise<string | undefined> {
  return existsSync(join(folder, ".git")) ? commitAt(folder, `refs/heads/${branch}`) : Promise.resolve(undefined);
}
