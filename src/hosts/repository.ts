// The user's repository. Drover reads its commits and adds branches; its checkout and index are never touched.
import { existsSync } from "node:fs";
import { messageOf, Refusal } from "../core/errors.ts";
import type { Base } from "../core/work.ts";
import { orNothing, userGit } from "./git.ts";

/** The top of the repository at `path`. A refusal's message completes a sentence about the setting. */
export async function locateRepository(path: string): Promise<string> {
  if (!existsSync(path)) throw new Refusal("invalid", `does not exist (${path}). Fix the path.`);
  const isBare = await userGit(path, "rev-parse", "--is-bare-repository").catch((error: unknown) => {
    const isPlainFolder = /not a (git repository|directory)/i.test(messageOf(error));
    throw new Refusal(
      "invalid",
      isPlainFolder
        ? `is not a git repository (${path}). Run \`git init\` there, or fix the path.`
        : `cannot be opened (${path}). ${messageOf(error)}`,
    );
  });
  const top = await userGit(path, "rev-parse", isBare === "true" ? "--absolute-git-dir" : "--show-toplevel");
  if (await commitAt(top, "HEAD")) return top;
  throw new Refusal("invalid", `is an empty repository, with no commits (${top}). Make a first commit there.`);
}

export async function currentBase(repo: string): Promise<Base> {
  const commit = await commitAt(repo, "HEAD");
  if (!commit) throw new Refusal("invalid", `${repo} has no commit to start from. Is it still a git repository?`);
  return { commit, branch: (await orNothing(userGit(repo, "symbolic-ref", "--short", "HEAD"))) ?? null };
}

export interface Delivery {
  /** The repository that holds the commit. */
  from: string;
  commit: string;
  branch: string;
  /** Where Drover last left that branch. */
  previous: string | undefined;
}

/** Returns the branch's name. One that the user has moved or checked out is theirs, so the next free name is used. */
export async function placeBranch(repo: string, { from, commit, branch, previous }: Delivery): Promise<string> {
  const settings = ["-c", "protocol.version=2", "-c", "fetch.fsckObjects=true"];
  await userGit(
    repo,
    ...settings,
    "fetch",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    from,
    commit,
  );

  // A branch called `drover` rules out every `drover/…`.
  const stem = (await commitAt(repo, "refs/heads/drover")) ? branch.replace("/", "-") : branch;
  for (let attempt = 1; ; attempt++) {
    const name = attempt === 1 ? stem : `${stem}-${attempt}`;
    const ref = `refs/heads/${name}`;
    const current = await commitAt(repo, ref);
    if (current === commit) return name;
    if (current && (current !== previous || (await isCheckedOut(repo, ref)))) continue;
    await userGit(repo, "update-ref", "-m", "drover: deliver", ref, commit, current ?? "");
    return name;
  }
}

function commitAt(repo: string, ref: string): Promise<string | undefined> {
  return orNothing(userGit(repo, "rev-parse", "--verify", "--quiet", `${ref}^{commit}`));
}

async function isCheckedOut(repo: string, ref: string): Promise<boolean> {
  return (await userGit(repo, "worktree", "list", "--porcelain")).split("\n").includes(`branch ${ref}`);
}
