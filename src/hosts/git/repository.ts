// The user's repository. Drover reads from it and adds branches; its checkout and index are never touched.

import { existsSync, realpathSync } from "node:fs";
import { glob, mkdir, mkdtemp, readFile, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { messageOf, Refusal } from "../../core/errors.ts";
import type { Author } from "../../core/repos.ts";
import { orNothing } from "../system/program.ts";
import type { GitSettings } from "./git.ts";
import { askUserGit, commitAt, userGit } from "./git.ts";
import { settingsOf } from "./settings.ts";

/** The second form is for a repository that has a branch called `drover`. */
export const DROVERS_BRANCH = /^drover(\/[a-z0-9-]+|-[a-z0-9-]+-[a-z0-9]{4}(-\d+)?)$/;

/** The top of the repository at `path`. A refusal's message completes a sentence about the setting. */
export async function locateRepository(path: string): Promise<string> {
  if (!existsSync(path)) throw new Refusal("invalid", `does not exist (${path}). Fix the path.`);
  const isBare = await userGit(path, ["rev-parse", "--is-bare-repository"]).catch((error: unknown) => {
    const isPlainFolder = /not a (git repository|directory)/i.test(messageOf(error));
    throw new Refusal(
      "invalid",
      isPlainFolder
        ? `is not a git repository (${path}). Run \`git init\` there, or fix the path.`
        : `cannot be opened (${path}). ${messageOf(error)}`,
    );
  });
  const top = await userGit(path, ["rev-parse", isBare === "true" ? "--absolute-git-dir" : "--show-toplevel"]);
  if (await userGit(top, ["rev-list", "--all", "--max-count=1"])) return top;
  throw new Refusal("invalid", `is an empty repository, with no commits (${top}). Make a first commit there.`);
}

/** By way of a draft, so that a clone which is cut short is made again. Does nothing if `path` exists. */
export async function cloneRepository(url: string, path: string, settings: GitSettings): Promise<void> {
  if (existsSync(path)) return;
  await mkdir(dirname(path), { recursive: true });
  const draft = await mkdtemp(`${path}.new`);
  try {
    await userGit("/", ["clone", "--quiet", "--", url, draft], { settings });
    await rename(draft, path);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

/** `origin`, or else the first. */
export async function remoteOf(repo: string): Promise<{ name: string; url: string } | undefined> {
  const remotes = (await settingsOf(repo, "^remote\\..*\\.url$")).map(([key, url]) => ({
    name: key.slice(7, -4),
    url,
  }));
  const remote = remotes.find(({ name }) => name === "origin") ?? remotes[0];
  return remote && { ...remote, url: remote.url.includes(":") ? remote.url : resolve(repo, remote.url) };
}

/** Whose name the user's own commits bear here. */
export async function identityIn(repo: string): Promise<Author | undefined> {
  const { "user.name": name, "user.email": email } = Object.fromEntries(
    await settingsOf(repo, "^user\\.(name|email)$"),
  );
  return name && email ? { name, email } : undefined;
}

/** Git is asked only about the less usual layouts, such as a linked working tree or a bare repository. */
export async function gitFolderOf(repo: string): Promise<string> {
  const folder = join(repo, ".git");
  const isUsual = existsSync(join(folder, "objects")) && !existsSync(join(folder, "commondir"));
  return isUsual ? realpathSync.native(folder) : openRepository(repo);
}

/** Refuses if git cannot open it. Returns its git folder. */
export function openRepository(repo: string): Promise<string> {
  return askUserGit(repo, ["rev-parse", "--path-format=absolute", "--git-common-dir"]);
}

export function currentBranchOf(repo: string): Promise<string | undefined> {
  return orNothing(userGit(repo, ["symbolic-ref", "--short", "HEAD"]));
}

/** Brings a commit in from a repository of Drover's, checking every object, since a Worker made them. */
export async function takeCommit(repo: string, from: string, commit: string): Promise<void> {
  const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
  await userGit(repo, ["fetch", ...options, from, commit], { settings: [["fetch.fsckObjects", "true"]] });
}

/**
 * Returns the branch's name. `previous` is where Drover last left it.
 * One that the user has moved or checked out is theirs, so the next free name is used.
 */
export async function placeBranch(
  repo: string,
  branch: string,
  commit: string,
  previous: string | undefined,
): Promise<string> {
  const stem = await ownBranchName(repo, branch);
  const move = (name: string, from = ""): Promise<string> =>
    userGit(repo, ["update-ref", "-m", "drover: deliver", `refs/heads/${name}`, commit, from]).then(() => name);
  // A first delivery nearly always finds its name free, and git refuses if it is not.
  if (!previous && (await orNothing(move(stem)))) return stem;
  for (let attempt = 1; ; attempt++) {
    const name = attempt === 1 ? stem : `${stem}-${attempt}`;
    const current = await commitAt(repo, `refs/heads/${name}`);
    if (current === commit) return name;
    if (current && (current !== previous || (await isCheckedOut(repo, name)))) continue;
    return move(name, current);
  }
}

/** A branch called `drover` rules out every `drover/…`. */
export async function ownBranchName(repo: string, wanted: string): Promise<string> {
  const isRuledOut = await askUserGit(repo, ["rev-parse", "--verify", "--quiet", "refs/heads/drover"]);
  return isRuledOut ? wanted.replace("/", "-") : wanted;
}

/** In any working tree, also one that is in the middle of rebasing or bisecting it. */
export async function isCheckedOut(repo: string, branch: string): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  const trees = (await askUserGit(repo, ["worktree", "list", "--porcelain"])).split("\n");
  if (trees.includes(`branch ${ref}`)) return true;
  if (!trees.includes("detached")) return false;
  const cwd = await gitFolderOf(repo);
  for await (const file of glob("{,worktrees/*/}{rebase-merge/head-name,rebase-apply/head-name,BISECT_START}", { cwd }))
    if ([ref, branch].includes((await readFile(resolve(cwd, file), "utf8")).trim())) return true;
  return false;
}
