// How changes stand against their target as it is now. It runs nothing of theirs.

import type { FindingOf, HostTask } from "../../core/jobs.ts";
import { commitAt, git, isAncestor, userGit } from "../git/git.ts";
import { placeOf, type Tip } from "../git/target.ts";
import { changedFiles, patchIdsOf } from "../git/three-way.ts";
import { orNothing } from "../system/program.ts";
import { type Assignment, cloneOf } from "../workspace/assignment.ts";
import { Assembly } from "./assembly.ts";
import type { Member } from "./members.ts";
import { PATCH_FORMAT, wasRebased } from "./rebased.ts";
import { findReverted } from "./reverts.ts";

/** Of the target's commits that touch a change's files. */
const MOST_COMMITS_SEARCHED = 200;

type Looked = FindingOf<"look">;
type Sighting = Looked["changes"][number];

export async function look(assignment: Assignment, task: HostTask & { kind: "look" }): Promise<Looked> {
  const { repo, source } = cloneOf(assignment);
  const tip = await source.tipOf(repo, task.branch);
  // On a forge, the pull request says what has become of a branch. Elsewhere, a merge of it may be still to be pushed.
  const mayBeGone = !repo.forge && !repo.url && !(await hasUnpushed(repo.path, source.folder, tip));
  const branches = mayBeGone ? await branchesIn(repo.path) : undefined;
  const isGone = ({ delivered }: Member): boolean =>
    delivered !== undefined && branches?.has(delivered.branch) === false;
  const due = task.members.filter((member) => member.triedOn !== tip.tip || isGone(member));
  const sight = async (assembly: Assembly): Promise<Sighting[]> => {
    const [changes, alreadyIn]: [Sighting[], Member[]] = [[], await assembly.alreadyIn()];
    for (const member of assembly.members) {
      const found = alreadyIn.includes(member) ? "merged" : await tryAlone(assembly, member);
      const { work } = member;
      if (found === "merged" || isGone(member))
        changes.push({ work, is: found === "merged" ? found : "gone", files: [] });
      else changes.push({ work, is: found.length > 0 ? "conflicts" : "clean", files: found });
    }
    return changes;
  };
  const changes = due.length > 0 ? await Assembly.with(assignment, tip, due, sight) : [];
  const reverted = await orNothing(findReverted(source.folder, tip.tip, task.watched));
  return { kind: "looked", branch: tip.branch, place: placeOf(tip), tip: tip.tip, changes, reverted };
}

/** Gives the files with conflicts, unless the target has the change. One that stands on others is tried with those. */
async function tryAlone(assembly: Assembly, member: Member): Promise<"merged" | string[]> {
  const { tree, conflicts } = await assembly.lay(member, assembly.tipTree);
  if (conflicts.length === 0) return tree === assembly.tipTree ? "merged" : [];
  if (await orNothing(wasRewrittenInto(assembly, member))) return "merged";
  return member.parents.length > 0 ? [] : conflicts;
}

/** By a squash or a rebase, after which the target has changed the same lines again. */
async function wasRewrittenInto({ folder, tip }: Assembly, { base, commit }: Member): Promise<boolean> {
  const files = await changedFiles(folder, base, commit);
  const logOf = (head: string, ...options: string[]): Promise<string> =>
    git(folder, [
      "--literal-pathspecs",
      "log",
      `--max-count=${MOST_COMMITS_SEARCHED}`,
      ...options,
      `${base}..${head}`,
      "--",
      ...files,
    ]);
  // `git merge --squash` names the commits that it stands for.
  if ((await logOf(tip.tip, "--format=%b")).includes(`commit ${commit}`)) return true;
  const patchesOf = (head: string): Promise<string> => logOf(head, "--no-merges", "--unified=0", PATCH_FORMAT);
  const theirs = await patchesOf(tip.tip);
  if (wasRebased(await patchesOf(commit), theirs)) return true;
  const [whole] = await patchIdsOf(folder, await git(folder, ["diff", "--unified=0", base, commit]));
  return whole !== undefined && (await patchIdsOf(folder, theirs)).includes(whole);
}

async function hasUnpushed(repo: string, history: string, { remote, branch, tip }: Tip): Promise<boolean> {
  const head = remote && (await commitAt(repo, `refs/heads/${branch}`));
  return Boolean(head && !(await orNothing(isAncestor(history, head, tip))));
}

/** Also those that are left only on a remote. */
async function branchesIn(repo: string): Promise<Set<string>> {
  const refs = await userGit(repo, ["for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"]);
  return new Set(refs.split("\n").map((ref) => ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "")));
}
