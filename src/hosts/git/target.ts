// The branch that changes land on: where it is now, and moving it forward.

import { messageOf, Refusal } from "../../core/errors.ts";
import { orNothing } from "../system/program.ts";
import { commitAt, isAncestor, userGit } from "./git.ts";
import { type LocalTip, localTipOf, nameSideBranch } from "./landed.ts";
import { largeFilesIn } from "./lfs.ts";
import { fetchRemote, push, type Remote } from "./remote.ts";
import { isCheckedOut, ownBranchName } from "./repository.ts";
import { localDefaultBranch, withoutRemote } from "./start.ts";

export type Tip = { branch: string; tip: string } & (
  | { remote: Remote }
  | (LocalTip & { remote?: never; head: string })
);

/** The remote's branch if it has one of this name, and else the local one. `source` has the tip afterwards. */
export async function findTip(
  source: string,
  repo: string,
  wanted: string | null,
  remote: Remote | undefined,
): Promise<Tip> {
  const branch = wanted === null ? await localDefaultBranch(repo, remote) : withoutRemote(wanted, remote);
  const refs = [...(wanted === null ? ["HEAD"] : []), `refs/heads/${branch}`];
  const unreachable = (error: unknown): never => {
    throw new Refusal("unavailable", `${remote?.name} cannot be reached: ${messageOf(error)}`);
  };
  const fresh = remote && (await fetchRemote(source, remote, refs).catch(unreachable));
  if (fresh?.branch && remote) return { branch: fresh.branch, tip: fresh.commit, remote };
  const head = branch && (await commitAt(repo, `refs/heads/${branch}`));
  if (!branch || !head)
    throw new Refusal("not_found", `There is no branch ${branch ?? "that it started from"} any more.`);
  return { branch, head, ...(await localTipOf(source, repo, branch, head)) };
}

/** The commits that stand on branches already, and so must stay as they are. */
export function settledAt(tip: Tip): string[] {
  return tip.remote ? [tip.tip] : [tip.head, ...(tip.side ? [tip.side.head] : [])];
}

/** The branch that holds the tip, as its user calls it. */
export function placeOf(tip: Tip): string {
  if (tip.remote) return `${tip.remote.name}/${tip.branch}`;
  return tip.isAhead && tip.side ? tip.side.name : tip.branch;
}

/**
 * Moves the target to a commit that descends from its tip, and returns the branch that has moved. Git refuses if that has
 * moved meanwhile. The user's repository must have the commit.
 */
export async function advanceTo(repo: string, tip: Tip, commit: string): Promise<string> {
  if (tip.remote) {
    await push(repo, tip.remote, commit, tip.branch, (await largeFilesIn(repo, `${tip.tip}..${commit}`)).length > 0);
    return placeOf(tip);
  }
  const move = async (name: string, from = ""): Promise<string> => {
    await userGit(repo, ["update-ref", "-m", "drover: land", `refs/heads/${name}`, commit, from]);
    return name;
  };
  const { branch, head, side } = tip;
  if (!(await isCheckedOut(repo, branch)) && (await orNothing(isAncestor(repo, head, commit))))
    return move(branch, head);
  if (side && (await isCheckedOut(repo, side.name)))
    throw new Refusal(
      "conflict",
      `${side.name} is checked out, and Drover moves no branch under you. Switch to another.`,
    );
  return move(
    side?.name ?? (await nameSideBranch(repo, branch, await ownBranchName(repo, "drover/landed"))),
    side?.head,
  );
}
