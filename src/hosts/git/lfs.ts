// Git LFS: large files come in before any model acts, and those that a Worker adds go out with its commits.

import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, mkdir, readdir, rename, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { Refusal } from "../../core/errors.ts";
import { plainFolder } from "../system/folders.ts";
import { orNothing } from "../system/program.ts";
import type { GitSettings } from "./git.ts";
import { git, userGit } from "./git.ts";
import { gitFolderOf, remoteOf } from "./repository.ts";

/** For a clone in which nothing has run yet. Objects that the user or `source` has are not downloaded again. */
export async function fetchLargeFiles(
  clone: string,
  repo: string,
  source: string,
  access: GitSettings,
  mayNameAny: boolean,
): Promise<void> {
  const attributes = await git(clone, ["grep", "-l", "filter=lfs", "--", ".gitattributes", "*/.gitattributes"], {
    alsoFine: [1],
  });
  if (!attributes) return;
  if (!(await orNothing(git(clone, ["lfs", "version"])))) {
    throw new Refusal("unavailable", "The repository uses Git LFS, which is not installed. Install git-lfs.");
  }
  await git(clone, ["lfs", "install", "--local", "--skip-repo"]);
  const stores = [join(await gitFolderOf(repo), "lfs"), join(source, "lfs")];
  const wanted = (await git(clone, ["lfs", "ls-files", "--long"])).match(/^[0-9a-f]{64}/gm) ?? [];
  let isComplete = true;
  for (const oid of wanted) {
    const store = stores.find((each) => existsSync(objectIn(each, oid)));
    if (store) await cp(objectIn(store, oid), objectIn(join(clone, ".git/lfs"), oid));
    else isComplete = false;
  }
  const remote = isComplete ? undefined : await remoteOf(repo);
  if (!isComplete && !remote)
    throw new Refusal("not_found", "Some Git LFS objects are missing, and there is no remote to fetch them from.");
  const serverIn = (folder: string): Promise<string | undefined> =>
    orNothing(git(folder, ["hash-object", "--no-filters", ".lfsconfig"]));
  if (remote && !mayNameAny && (await serverIn(clone)) !== (await serverIn(repo)))
    throw new Refusal("forbidden", "This device fetches them only from where its own checkout does.");
  const settings = [...access, ["remote.origin.url", remote?.url ?? repo] as [string, string]];
  await userGit(clone, remote ? ["lfs", "pull", "origin"] : ["lfs", "checkout"], { settings });
}

/** The objects that the commits in `range` newly point to. */
export async function largeFilesIn(results: string, range: string): Promise<string[]> {
  const patches = await git(results, ["log", "--patch", "--format=", "-G^oid sha256:[0-9a-f]{64}$", range]);
  return [...new Set([...patches.matchAll(/^\+oid sha256:([0-9a-f]{64})$/gm)].flatMap(([, oid]) => oid ?? []))];
}

export function objectIn(store: string, oid: string): string {
  return join(store, "objects", oid.slice(0, 2), oid.slice(2, 4), oid);
}

/** Keeps it only if it is what its name says. */
export async function keepLargeFile(results: string, oid: string, content: Buffer): Promise<void> {
  if (hash("sha256", content) !== oid) return;
  const file = objectIn(join(results, "lfs"), oid);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(join(results, "incoming.lfs"), content);
  await rename(join(results, "incoming.lfs"), file);
}

export async function copyLargeFiles(fromGitFolder: string, toGitFolder: string): Promise<void> {
  const objects = join(fromGitFolder, "lfs/objects");
  for (const path of existsSync(objects) ? await readdir(objects, { recursive: true }) : []) {
    if (!/[0-9a-f]{64}$/.test(path)) continue;
    const target = join(await plainFolder(toGitFolder, join("lfs/objects", dirname(path))), basename(path));
    await cp(join(objects, path), target, { force: false });
  }
}
