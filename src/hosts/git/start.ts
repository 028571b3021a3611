// Where work starts. Everything is fetched into Drover's own copy, so not even a ref of the user's moves.

import { rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, Refusal } from "../../core/errors.ts";
import { clip, count, oneLine } from "../../core/text.ts";
import type { Base, Start } from "../../core/work.ts";
import { orNothing, splitAtNul } from "../system/program.ts";
import { commitAt, git, userGit } from "./git.ts";
import { localTipOf } from "./landed.ts";
import type { Remote } from "./remote.ts";
import { fetchLocal, fetchRemote } from "./remote.ts";
import { currentBranchOf, identityIn } from "./repository.ts";
import { settingsOf } from "./settings.ts";

export const SNAPSHOT_SUBJECT = "Uncommitted changes";
const DEFAULT_BRANCHES = ["main", "master", "trunk"];

/** `source` is Drover's copy, which has the commit afterwards. */
export function findStart(source: string, repo: string, start: Start, remote: Remote | undefined): Promise<Base> {
  switch (start.kind) {
    case "default":
      return fromDefaultBranch(source, repo, remote);
    case "branch":
      return fromBranch(source, repo, start, remote);
    case "pull":
      return fromPull(source, start.number, remote);
    case "uncommitted":
      return fromSnapshot(source, repo);
  }
}

export async function fromRemoteAlone(source: string, remote: Remote): Promise<Base> {
  const fresh = await fetchRemote(source, remote, ["HEAD"]);
  if (!fresh) throw new Refusal("not_found", "The repository's remote has no default branch. Push one first.");
  return { commit: fresh.commit, description: `on ${fresh.branch ?? "the default branch"}`, target: fresh.branch };
}

async function fromDefaultBranch(source: string, repo: string, remote: Remote | undefined): Promise<Base> {
  const branch = await localDefaultBranch(repo, remote);
  const local = await commitAt(repo, branch ? `refs/heads/${branch}` : "HEAD");
  const asItIs = async (commit: string | undefined, description: string): Promise<Base> => {
    if (!commit) throw new Refusal("invalid", `${repo} has no commit to start from. Is it still a git repository?`);
    return { commit: await fetchLocal(source, repo, commit), description };
  };
  if (!remote) return branch && local ? fromLocalBranch(source, repo, branch, local) : asItIs(local, "at HEAD");

  // With the local history here first, the remote has only the news to send.
  // A partial clone cannot give all of it.
  const hasLocal = local && (await orNothing(fetchLocal(source, repo, local)));
  try {
    const fresh = await fetchRemote(source, remote, ["HEAD", `refs/heads/${branch}`]);
    if (!fresh) {
      const base = await (branch && local ? fromLocalBranch(source, repo, branch, local) : asItIs(local, "at HEAD"));
      return { ...base, description: `${base.description}, which is not on ${remote.name} yet` };
    }
    const unpushed =
      hasLocal && fresh.branch === branch && fresh.commit !== local
        ? Number(await git(source, ["rev-list", "--count", `${fresh.commit}..${local}`]))
        : 0;
    const without = unpushed > 0 ? `, without your ${count(unpushed, "unpushed commit")}` : "";
    const description = `on ${remote.name}/${fresh.branch ?? branch}${without}`;
    return { commit: fresh.commit, description, target: fresh.branch };
  } catch (error) {
    const lastSeen = await commitAt(repo, `refs/remotes/${remote.name}/${branch}`);
    const why = `${remote.name} could not be reached (${clip(oneLine(messageOf(error)), 120)})`;
    const where = lastSeen ? `${remote.name}/${branch} as last fetched` : branch;
    return { ...(await asItIs(lastSeen ?? local, `on ${where}, because ${why}`)), isStale: true };
  }
}

async function fromBranch(
  source: string,
  repo: string,
  { name, isTarget }: Start & { kind: "branch" },
  remote: Remote | undefined,
): Promise<Base> {
  const isValid = (await orNothing(userGit(repo, ["check-ref-format", `refs/heads/${name}`]))) !== undefined;
  const local = isValid && (await commitAt(repo, `refs/heads/${name}`));
  const onRemote = withoutRemote(name, remote);
  const fresh =
    isValid && (!local || isTarget) && remote && (await fetchRemote(source, remote, [`refs/heads/${onRemote}`]));
  if (fresh)
    return {
      commit: fresh.commit,
      description: `on ${remote.name}/${onRemote}`,
      branch: onRemote,
      target: onRemote,
    };
  if (local) return { ...(await fromLocalBranch(source, repo, name, local)), branch: name };
  throw new Refusal(
    "not_found",
    `There is no branch "${name}"${remote ? `, here or on ${remote.name}` : ""}. Ask again with another.`,
  );
}

async function fromPull(source: string, number: number, remote: Remote | undefined): Promise<Base> {
  const fresh = remote && (await fetchRemote(source, remote, [`refs/pull/${number}/head`]));
  if (!fresh)
    throw new Refusal(
      "not_found",
      `The repository's remote has no pull request ${number}. Is it the one on the forge?`,
    );
  return { commit: fresh.commit, description: `of pull request ${number}` };
}

/** Commits what `git status` shows, with an index and an object store of Drover's own. */
async function fromSnapshot(source: string, repo: string): Promise<Base> {
  const head = await commitAt(repo, "HEAD");
  if (!head) throw new Refusal("invalid", `${repo} has no commit checked out.`);
  await fetchLocal(source, repo, head);
  const branch = (await currentBranchOf(repo)) ?? "HEAD";
  const status = await userGit(repo, [
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=all",
    "--ignore-submodules=dirty",
  ]);
  const paths = splitAtNul(status)
    .map((entry) => entry.slice(3))
    .filter((path) => !path.endsWith("/"));
  if (paths.length === 0) return { commit: head, description: `on ${branch}, which has no uncommitted changes` };

  const index = join(source, "snapshot.index");
  const { name, email } = (await identityIn(repo)) ?? { name: "Drover", email: "drover@localhost" };
  const conversions = await settingsOf(repo, "^(core\\.(autocrlf|eol|filemode|symlinks)$|filter\\.lfs\\.)");
  const inSource = (args: string[], input?: string): Promise<string> =>
    userGit(repo, ["--git-dir", source, "--work-tree", repo, ...args], {
      env: { GIT_INDEX_FILE: index },
      settings: [...conversions, ["user.name", name], ["user.email", email]],
      input,
    });
  await rm(index, { force: true });
  await inSource(["read-tree", head]);
  await inSource(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], `${paths.join("\0")}\0`);
  const commit = await inSource(["commit-tree", "-p", head, "-m", SNAPSHOT_SUBJECT, await inSource(["write-tree"])]);
  return { commit, description: `on ${branch}, with your uncommitted changes to ${count(paths.length, "file")}` };
}

export async function localDefaultBranch(repo: string, remote: Remote | undefined): Promise<string | undefined> {
  const tracked = remote && (await orNothing(userGit(repo, ["symbolic-ref", `refs/remotes/${remote.name}/HEAD`])));
  if (tracked) return tracked.slice(`refs/remotes/${remote.name}/`.length);
  // Most checkouts are on it, which takes one question.
  const head = await orNothing(userGit(repo, ["rev-parse", "--symbolic-full-name", "HEAD"]));
  const checkedOut = DEFAULT_BRANCHES.find((name) => head === `refs/heads/${name}`);
  if (checkedOut) return checkedOut;
  const current = await currentBranchOf(repo);
  const preferred = await orNothing(userGit(repo, ["config", "init.defaultBranch"]));
  const usual = [...DEFAULT_BRANCHES, ...(preferred ? [preferred] : [])];
  for (const name of current && usual.includes(current) ? [current, ...usual] : usual) {
    if (await commitAt(repo, `refs/heads/${name}`)) return name;
  }
  return current;
}

export function withoutRemote(branch: string, remote: Remote | undefined): string {
  return remote && branch.startsWith(`${remote.name}/`) ? branch.slice(remote.name.length + 1) : branch;
}

/** With all that has landed on it. */
async function fromLocalBranch(source: string, repo: string, branch: string, head: string): Promise<Base> {
  const { tip, side, isAhead } = await localTipOf(source, repo, branch, head);
  return {
    commit: tip,
    description: `on ${branch}${isAhead ? `, with what has landed on ${side?.name}` : ""}`,
    target: branch,
  };
}
