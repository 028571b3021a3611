// A repository's remote: fetching from it, and pushing to it, which is never forced.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { GitSettings } from "./git.ts";
import { git, userGit } from "./git.ts";

export const ANSWER_SECONDS = 20;

export interface Remote {
  name: string;
  url: string;
  /** Drover's own, if the remote is on a forge. */
  login: GitSettings;
  /** That and the user's ways, for a command that runs outside their repository. */
  access: GitSettings;
}

/** The first of `refs` that the remote has, if any. */
export async function lookUpRef(
  folder: string,
  { url, access }: Remote,
  refs: string[],
): Promise<{ ref: string; commit: string; branch?: string } | undefined> {
  const listing = await userGit(folder, ["ls-remote", "--symref", "--", url, ...refs], {
    settings: access,
    timeoutSeconds: ANSWER_SECONDS,
  });
  const rows = listing.split("\n").map((row) => row.split("\t"));
  for (const ref of refs) {
    const values = rows.flatMap(([value = "", name]) => (name === ref ? value : []));
    const commit = values.find((value) => !value.startsWith("ref:"));
    const target = values.find((value) => value.startsWith("ref:")) ?? ref;
    if (commit) return { ref, commit, branch: /refs\/heads\/(.+)/.exec(target)?.[1] };
  }
  return undefined;
}

export async function fetchRemote(
  source: string,
  remote: Remote,
  refs: string[],
): Promise<{ commit: string; branch?: string } | undefined> {
  const found = await lookUpRef(source, remote, refs);
  // An earlier start is kept whole, so a second visit to the remote would bring nothing.
  if (!found || isKept(source, found.commit)) return found;
  await userGit(source, ["fetch", "--quiet", "--update-shallow", "--", remote.url, `+${found.ref}:refs/fetched`], {
    settings: remote.access,
  });
  return { commit: await git(source, ["rev-parse", "refs/fetched"]), branch: found.branch };
}

/** From the user's repository. */
export async function fetchLocal(source: string, repo: string, commit: string): Promise<string> {
  if (!isKept(source, commit))
    await userGit(source, ["fetch", "--quiet", "--update-shallow", repo, `${commit}:${keeperOf(commit)}`]);
  return commit;
}

/** The ref that keeps a commit, with all its history, in Drover's copy. */
export function keeperOf(commit: string): string {
  return `refs/bases/${commit}`;
}

export function isKept(source: string, commit: string): boolean {
  return existsSync(join(source, keeperOf(commit)));
}

/** From the user's repository, by the remote's name, so that its push URL applies. Fails unless it only adds commits. */
export async function push(
  repo: string,
  { name, login: settings }: Remote,
  commit: string,
  branch: string,
  hasLargeFiles: boolean,
): Promise<void> {
  if (hasLargeFiles) await userGit(repo, ["lfs", "push", name, commit], { settings });
  const options = ["--quiet", "--no-follow-tags", "--recurse-submodules=no"];
  await userGit(repo, ["push", ...options, "--", name, `${commit}:refs/heads/${branch}`], { settings });
}
