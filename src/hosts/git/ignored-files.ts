// Ignored files of the user's checkout that tests need, such as .env.
import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { lstat, mkdir, readFile, realpath, stat, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { Refusal } from "../../core/errors.ts";
import { orNothing, splitAtNul } from "../system/program.ts";
import { userGit } from "./git.ts";

const MAX_FILES = 1000;
const MAX_BYTES = 100_000_000;

export interface IgnoredFile {
  path: string;
  content: Buffer;
  mode: number;
  digest: string;
}

/** Those that match `patterns` or the checkout's .worktreeinclude. Files that git does not ignore are never among them. */
export async function readIgnoredFiles(repo: string, patterns: string[]): Promise<IgnoredFile[]> {
  const list = join(repo, ".worktreeinclude");
  const listed = existsSync(list) ? new TextDecoder().decode(await readFile(list)).split(/\r\n?|\n/) : [];
  const all = [...listed.map((line) => line.trim()).filter((line) => line && !line.startsWith("#")), ...patterns];
  if (all.length === 0) return [];
  const matching = await userGit(repo, [
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    ...all.map((pattern) => `--exclude=${pattern}`),
  ]);
  const ignored = splitAtNul(
    await userGit(repo, ["check-ignore", "-z", "--stdin"], { input: matching, alsoFine: [1] }),
  );
  const paths = ignored.filter((path) => !/(^|\/)node_modules\//.test(path));
  const tooMuch = new Refusal(
    "too_large",
    "Over 1,000 files or 100 MB are named for copying. Narrow `copy` or .worktreeinclude.",
  );
  if (paths.length > MAX_FILES) throw tooMuch;

  const files: IgnoredFile[] = [];
  let bytes = 0;
  for (const path of paths) {
    const info = await orNothing(stat(join(repo, path)));
    if (!info?.isFile()) continue;
    bytes += info.size;
    if (bytes > MAX_BYTES) throw tooMuch;
    const content = await readFile(join(repo, path));
    files.push({ path, content, mode: info.mode, digest: hash("sha256", content) });
  }
  return files;
}

/** Returns those that were written. One is left out if the commit has that path, or a link on the way to it. */
export async function writeIgnoredFiles(clone: string, files: IgnoredFile[]): Promise<string[]> {
  const written: string[] = [];
  for (const { path, content, mode } of files) {
    const target = join(clone, path);
    let ancestor = dirname(target);
    while (!(await orNothing(lstat(ancestor)))) ancestor = dirname(ancestor);
    const isDirect = (await orNothing(realpath(ancestor))) === join(await realpath(clone), relative(clone, ancestor));
    if (!isDirect || (await orNothing(lstat(target)))) continue;
    await mkdir(dirname(target), { recursive: true });
    await writeFile(target, content, { mode });
    written.push(path);
  }
  return written;
}

/** Files of variables that the user has and a clone lacks. Those meant for production are not offered. */
export async function findEnvFiles(repo: string): Promise<string[]> {
  const listing = await orNothing(
    userGit(repo, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]),
  );
  return splitAtNul(listing ?? "").filter((path) => /(^|\/)\.env(\.(local|test|testing|dev|development))*$/.test(path));
}
