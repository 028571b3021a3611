// Files that git must pass through a filter before they are stored, as git-crypt's are. No sandbox has such a filter or
// its key, so such a file would be stored as it is.

import { existsSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { splitAtNul } from "../system/program.ts";
import { git } from "./git.ts";
import { gitFolderOf } from "./repository.ts";
import { settingsOf } from "./settings.ts";

/** Their users need not have unlocked, and so set up, their own checkout. */
const ENCRYPTS = /crypt|secret|sops|\bage\b|vault|redact|seal/i;
const LARGEST_LFS_POINTER = 1024;

export interface Unfiltered {
  path: string;
  filter: string;
}

/** `written` are the blobs that a change adds. The attributes count as each of `commits` has them. */
export async function findUnfiltered(
  results: string,
  repo: string,
  commits: string[],
  written: { path: string; blob: string }[],
): Promise<Unfiltered[]> {
  const own = join(await gitFolderOf(repo), "info/attributes");
  const search = ["grep", "-l", "filter=", ...commits, "--", ":(glob)**/.gitattributes"];
  const isUsed =
    (existsSync(own) && (await readFile(own, "utf8")).includes("filter=")) ||
    (await git(results, search, { alsoFine: [1] }));
  if (!isUsed || written.length === 0) return [];

  const settings = await settingsOf(repo, "^filter\\..*\\.required$");
  const required = settings.filter(([, value]) => !/^(false|no|off|0|)$/i.test(value)).map(([key]) => key.slice(7, -9));
  const found = new Map<string, string>();
  for (const commit of commits)
    for (const { path, filter } of await filtersAt(
      results,
      commit,
      own,
      written.map(({ path }) => path),
    )) {
      if (filter !== "lfs" && (required.includes(filter) || ENCRYPTS.test(filter))) found.set(path, filter);
      const blobs = filter === "lfs" && commit === commits.at(-1) ? written.filter((each) => each.path === path) : [];
      for (const { blob } of blobs)
        if (Number(await git(results, ["cat-file", "-s", blob])) > LARGEST_LFS_POINTER) found.set(path, filter);
    }
  return [...found].map(([path, filter]) => ({ path, filter }));
}

async function filtersAt(
  results: string,
  commit: string,
  ownAttributes: string,
  paths: string[],
): Promise<Unfiltered[]> {
  const index = join(results, "attributes.index");
  const env = { GIT_INDEX_FILE: index };
  await rm(`${index}.lock`, { force: true });
  await git(results, ["read-tree", commit], { env });
  const answer = splitAtNul(
    await git(results, ["check-attr", "--cached", "-z", "--stdin", "filter"], {
      env,
      input: paths.join("\0"),
      settings: [["core.attributesFile", ownAttributes]],
    }),
  );
  return answer.flatMap((path, at) => (at % 3 === 0 ? { path, filter: answer[at + 2] ?? "" } : []));
}
