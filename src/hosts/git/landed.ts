// With no remote, changes land on the local branch. While a person has that checked out, they land on a branch beside it.

import { orNothing } from "../system/program.ts";
import { git, isAncestor, userGit } from "./git.ts";
import { fetchLocal } from "./remote.ts";
import { settingsOf } from "./settings.ts";
import { commitTree, DROVER, mergeTrees, treeOf } from "./three-way.ts";

export interface SideBranch {
  name: string;
  head: string;
}

export interface LocalTip {
  /** Holds what the branch has, and what has landed beside it. */
  tip: string;
  side?: SideBranch;
  /** The branch's own head lacks something that has landed. */
  isAhead: boolean;
}

/** `source` is Drover's copy, which has the tip afterwards. `head` is the branch's own. */
export async function localTipOf(source: string, repo: string, branch: string, head: string): Promise<LocalTip> {
  await fetchLocal(source, repo, head);
  const side = await sideBranchOf(repo, branch);
  if (!side) return { tip: head, isAhead: false };
  await fetchLocal(source, repo, side.head);
  const tip = await joined(source, repo, { name: branch, head }, side);
  return { tip, side, isAhead: tip !== head };
}

/** Its upstream says which branch it stands beside. */
export async function nameSideBranch(repo: string, branch: string, stem: string): Promise<string> {
  const taken = (await sideBranches(repo)).map(({ name }) => name);
  let name = stem;
  for (let attempt = 2; taken.includes(name); attempt++) name = `${stem}-${attempt}`;
  await userGit(repo, ["config", `branch.${name}.remote`, "."]);
  await userGit(repo, ["config", `branch.${name}.merge`, `refs/heads/${branch}`]);
  return name;
}

async function sideBranchOf(repo: string, branch: string): Promise<SideBranch | undefined> {
  // An upstream is a setting, and those are known without asking git again.
  if ((await settingsOf(repo, "^branch\\.drover[/-]landed.*\\.merge$")).length === 0) return undefined;
  return (await sideBranches(repo)).find(({ upstream }) => upstream === `refs/heads/${branch}`);
}

async function sideBranches(repo: string): Promise<(SideBranch & { upstream: string })[]> {
  const format = "--format=%(refname:lstrip=2) %(objectname) %(upstream)";
  const listing = await userGit(repo, [
    "for-each-ref",
    format,
    "refs/heads/drover/landed*",
    "refs/heads/drover-landed*",
  ]);
  return listing.split("\n").flatMap((line) => {
    const [name, head, upstream = ""] = line.split(" ");
    return name && head ? { name, head, upstream } : [];
  });
}

/** The same two heads give the same commit. If they conflict, that is for the person to settle, and the side branch stands. */
async function joined(source: string, repo: string, own: SideBranch, side: SideBranch): Promise<string> {
  if (await isAncestor(source, side.head, own.head)) return own.head;
  const forkPoint = await orNothing(userGit(repo, ["merge-base", "--fork-point", `refs/heads/${own.name}`, side.head]));
  // What the person has taken off their branch must not come back by way of the side branch.
  const isRewritten = forkPoint !== undefined && !(await isAncestor(source, forkPoint, own.head));
  if (!isRewritten && (await isAncestor(source, own.head, side.head))) return side.head;
  const base = isRewritten ? forkPoint : await orNothing(git(source, ["merge-base", own.head, side.head]));
  const merged = base && (await mergeTrees(source, { base, commit: side.head, onto: own.head }));
  if (!merged || merged.conflicts.length > 0) return side.head;
  if (merged.tree === (await treeOf(source, own.head))) return own.head;
  const date = await git(source, ["log", "-1", "--format=%cI", own.head]);
  const labels = isRewritten
    ? { parents: [own.head], message: `Move what had landed onto the rewritten ${own.name}` }
    : { parents: [side.head, own.head], message: `Merge branch '${own.name}' into ${side.name}` };
  return commitTree(source, merged.tree, labels.parents, { ...labels, author: DROVER, date }, date);
}
