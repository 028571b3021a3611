// The branch that work started from moves on, and may be rewritten, as when a secret is purged from it.

import { Refusal } from "../../core/errors.ts";
import type { Footing } from "../../core/stacks.ts";
import { lines } from "../../core/text.ts";
import type { Base } from "../../core/work.ts";
import { inClone } from "../clone/clone.ts";
import { transplant } from "../clone/committing.ts";
import { git, isAncestor, userGit } from "../git/git.ts";
import { SNAPSHOT_SUBJECT } from "../git/start.ts";
import { orNothing } from "../system/program.ts";
import { type Assignment, cloneOf } from "./assignment.ts";
import { secure } from "./commits.ts";
import { headOfStart } from "./other-branches.ts";

/** Where the commit's own change starts: later than the base, once it holds more of the branch that it started from. */
export async function footingOf(assignment: Assignment, commit: string): Promise<Footing> {
  const { workspace } = assignment;
  const { upstream, byPerson, formerBase, merging } = workspace.state;
  const earlier = cloneOf(assignment).footing;
  const hasMerged =
    merging?.base === earlier.commit && (await isAncestor(workspace.results, merging.onto.commit, commit));
  const footing = hasMerged ? merging.onto : earlier;
  const base = footing.commit;
  if (formerBase && formerBase !== base && (await isAncestor(workspace.results, formerBase, commit)))
    throw new Refusal(
      "conflict",
      `${formerBase} has been taken off its branch, and must not come back. Run \`git rebase --onto ${base} ${formerBase}\`.`,
    );
  // A person may have merged more of it than the Worker was shown.
  const seenByPerson = byPerson.length > 0 ? (await targetOf(assignment))?.commit : undefined;
  const heads = [seenByPerson, headOfStart(assignment), upstream?.head].flatMap((head) =>
    head && head !== base ? head : [],
  );
  const merged = heads.length > 0 && (await orNothing(git(workspace.results, ["merge-base", commit, ...heads])));
  if (!merged) return footing;
  if (upstream) workspace.remember({ upstream: { ...upstream, merged } });
  return (await isAncestor(workspace.results, base, merged)) ? { ...footing, commit: merged } : footing;
}

/** Where to go on from, if the base is no longer on its branch. To deliver it would bring back what was taken off. */
export async function replacementOfBase(assignment: Assignment): Promise<Base | undefined> {
  const { work, workspace } = assignment;
  const { base, source } = cloneOf(assignment);
  if (work.start.kind === "uncommitted") await requireSnapshotsParent(assignment);
  const target = work.base?.stack ? undefined : await targetOf(assignment);
  if (!target || target.isStale || !(await isTakenOff(source.folder, base, target.commit))) return undefined;
  if (work.delivered)
    throw new Refusal(
      "conflict",
      `It builds on ${base}, which has since been taken off its branch. Drover never rewrites what it has delivered, so ask for this as a new task.`,
    );
  workspace.remember({ formerBase: base });
  return target;
}

/** A base may be a merge of the branch with what has landed beside it, which is itself on no branch. */
export async function isTakenOff(history: string, base: string, tip: string): Promise<boolean> {
  return base !== tip && (await git(history, ["rev-list", "--no-merges", "--max-count=1", base, "--not", tip])) !== "";
}

/** Returns what to tell the Worker, if its commits had to be moved. */
export async function moveToNewBase(assignment: Assignment): Promise<string | undefined> {
  const { work, workspace } = assignment;
  const { formerBase } = workspace.state;
  const { base } = cloneOf(assignment);
  if (!formerBase || formerBase === base) return undefined;
  const run = await assignment.enter();
  if (!(await inClone(run, 'git merge-base --is-ancestor "$1" HEAD && echo yes || true', [formerBase])))
    return undefined;
  await secure(run, { ...assignment, work: { ...work, base: { commit: formerBase } } });
  const conflicts = await transplant(run, formerBase, base);
  // A person's commits have new ids now, and their checkout has the old history.
  workspace.remember({ byPerson: [] });
  return lines(
    `Your commits are now on top of ${base}. Do not bring back anything that only the old history had.`,
    conflicts && `They conflict with it. Resolve these files, and \`git add\` them:\n${conflicts}`,
  );
}

/** A branch that has been deleted was most likely merged into the default one. */
async function targetOf(assignment: Assignment): Promise<Base | undefined> {
  const { start, target } = assignment.work;
  const { source, repo, base } = cloneOf(assignment);
  if (start.kind !== "default" && start.kind !== "branch") return undefined;
  // The local branch that it started from may lack what a mend has merged from the remote's.
  const landing = start.kind === "branch" && target && (await orNothing(source.tipOf(repo, target.branch)));
  if (landing && !(await isTakenOff(source.folder, base, landing.tip)))
    return { commit: landing.tip, description: `on ${landing.branch}` };
  return source.pin(repo, start).catch((error: unknown) => {
    const isGone = start.kind === "branch" && error instanceof Refusal && error.code === "not_found";
    return isGone ? source.pin(repo, { kind: "default" }) : undefined;
  });
}

async function requireSnapshotsParent(assignment: Assignment): Promise<void> {
  const { base, source, repo } = cloneOf(assignment);
  const [parent, subject] = (await git(source.folder, ["log", "-1", "--format=%P%x00%s", base])).split("\0");
  // With nothing uncommitted, there was no snapshot.
  const under = (subject === SNAPSHOT_SUBJECT && parent) || base;
  const others = ["--exclude=drover[/-]*", "--branches", "--exclude=*/drover[/-]*", "--remotes", "HEAD"];
  if ((await orNothing(userGit(repo.path, ["rev-list", "--max-count=1", under, "--not", ...others]))) === "") return;
  throw new Refusal(
    "conflict",
    "The commit under your uncommitted changes is on no branch any more, and would come back with this. Ask for it again.",
  );
}
