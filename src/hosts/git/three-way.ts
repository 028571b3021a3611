// Merges with no checkout, in a repository of Drover's own.

import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "../../core/errors.ts";
import type { Author } from "../../core/repos.ts";
import { orNothing, splitAtNul } from "../system/program.ts";
import { git } from "./git.ts";
import { rawDiff } from "./raw-diff.ts";

const OLDEST_GIT = 38;
/** `git merge-file` exits with the number of conflicts, up to 127. */
const CONFLICT_COUNTS = Array.from({ length: 127 }, (_, index) => index + 1);
export const DROVER: Author = { name: "Drover", email: "drover@localhost" };
const SCAFFOLD = { author: DROVER, date: "2000-01-01T00:00:00Z" };

/** What `commit` has done since `base` is to be done to `onto`, which may be a tree. */
export interface Sides {
  base: string;
  commit: string;
  onto: string;
}

export interface Merged {
  /** Files with conflicts have git's markers in it. */
  tree: string;
  conflicts: string[];
}

export interface CommitLabels {
  message: string;
  author: Author;
  /** Without it, the author. */
  committer?: Author;
  date?: string;
}

let gitVersion: Promise<string> | undefined;

/** `onto` need not descend from `base`, so nothing of the change's own history comes along. */
export async function mergeTrees(repo: string, { base, commit, onto }: Sides): Promise<Merged> {
  await requireNewGit();
  const merge = ["merge-tree", "--write-tree", "-z", "--name-only", await scaffold(repo, onto, base), commit];
  const output = await git(repo, merge, { alsoFine: [1], settings: [["merge.conflictStyle", "diff3"]] });
  const [listing = "", messages] = output.split("\0\0");
  const [tree, ...conflicts] = splitAtNul(listing);
  if (!tree) throw new Refusal("conflict", `Git could not merge commit ${commit}.`);
  // Some conflicts, as of a folder that was split, belong to no file.
  return { tree, conflicts: messages !== undefined && conflicts.length === 0 ? ["."] : conflicts };
}

/** The tree that `git merge` makes, unless it has conflicts. */
export function mergeWhole(repo: string, onto: string, commit: string): Promise<string | undefined> {
  return orNothing(git(repo, ["merge-tree", "--write-tree", onto, commit]));
}

/** Of three texts as from `readBytes`. It fails for binary ones. */
export async function mergeTexts(
  repo: string,
  texts: [ours: string, base: string, theirs: string],
  options: string[],
): Promise<string> {
  const files = texts.map(() => join(repo, `text-${crypto.randomUUID()}`));
  try {
    for (const [index, file] of files.entries()) await writeFile(file, texts[index] ?? "", "latin1");
    await git(repo, ["merge-file", "--quiet", ...options, ...files], { alsoFine: CONFLICT_COUNTS });
    return await readFile(files[0] as string, "latin1");
  } finally {
    await Promise.all(files.map((file) => rm(file, { force: true })));
  }
}

/** Whether the commit's attributes have git keep both sides of this file. */
export async function isMergedByUnion(repo: string, commit: string, path: string): Promise<boolean> {
  return (await attributeAt(repo, commit, "merge", [path]))[0] === "union";
}

/** Its value for each path, as the commit's attributes have it. */
export function attributeAt(repo: string, commit: string, name: string, paths: string[]): Promise<string[]> {
  return withIndexOf(repo, commit, async (inIndex) => {
    const answer = await inIndex(["check-attr", "--cached", "-z", "--stdin", name], paths.join("\0"));
    return answer.split("\0").filter((_, index) => index % 3 === 2);
  });
}

/** A commit that only serves to merge or to check a tree. The same input gives the same id. */
export function scaffold(repo: string, tree: string, ...parents: string[]): Promise<string> {
  const { author, date } = SCAFFOLD;
  return commitTree(repo, tree, parents, { message: "Trial merge", author, date }, date);
}

export function commitTree(
  repo: string,
  tree: string,
  parents: string[],
  { message, author, committer = author, date = "" }: CommitLabels,
  committedAt = "",
): Promise<string> {
  return git(repo, ["commit-tree", ...parents.flatMap((parent) => ["-p", parent]), `${tree}^{tree}`], {
    input: `${message.trimEnd()}\n`,
    env: {
      GIT_AUTHOR_NAME: author.name,
      GIT_AUTHOR_EMAIL: author.email,
      GIT_AUTHOR_DATE: date,
      GIT_COMMITTER_NAME: committer.name,
      GIT_COMMITTER_EMAIL: committer.email,
      GIT_COMMITTER_DATE: committedAt,
    },
  });
}

export function treeOf(repo: string, commit: string): Promise<string> {
  return git(repo, ["rev-parse", `${commit}^{tree}`]);
}

/** One character for each byte, so that a file in any encoding can be written back as it was. */
export async function readBytes(repo: string, tree: string, path: string): Promise<string | undefined> {
  const name = await orNothing(git(repo, ["unpack-file", `${tree}:${path}`]));
  return name && readFile(join(repo, name), "latin1").finally(() => rm(join(repo, name)));
}

/** The tree with other contents, as from `readBytes`, for some of its files. */
export async function withFiles(repo: string, tree: string, files: Map<string, string>): Promise<string> {
  if (files.size === 0) return tree;
  const draft = join(repo, `blob-${crypto.randomUUID()}`);
  return withIndexOf(repo, tree, async (inIndex) => {
    for (const [path, content] of files) {
      await writeFile(draft, content, "latin1");
      const blob = await git(repo, ["hash-object", "-w", "--no-filters", draft]);
      const [mode] = (await git(repo, ["--literal-pathspecs", "ls-tree", tree, "--", path])).split(" ");
      await inIndex(["update-index", "-z", "--index-info"], `${mode} ${blob}\t${path}\0`);
    }
    return inIndex(["write-tree"]);
  }).finally(() => rm(draft, { force: true }));
}

/** A commit on top of `base` that has these files as `commit` has them, and lacks those that it lacks. */
export async function layOver(
  repo: string,
  base: string,
  { commit, files }: { commit: string; files: string[] },
): Promise<string> {
  const wanted = new Set(files);
  const changes = await rawDiff(repo, base, commit);
  const entries = changes.flatMap(({ path, mode, blob }) => (wanted.has(path) ? `${mode} ${blob}\t${path}\0` : []));
  return withIndexOf(repo, base, async (inIndex) => {
    await inIndex(["update-index", "--replace", "-z", "--index-info"], entries.join(""));
    return scaffold(repo, await inIndex(["write-tree"]), base);
  });
}

async function withIndexOf<Result>(
  repo: string,
  tree: string,
  use: (inIndex: (args: string[], input?: string) => Promise<string>) => Promise<Result>,
): Promise<Result> {
  const env = { GIT_INDEX_FILE: join(repo, `index-${crypto.randomUUID()}`) };
  try {
    await git(repo, ["read-tree", tree], { env });
    return await use((args, input) => git(repo, args, { env, input }));
  } finally {
    await rm(env.GIT_INDEX_FILE, { force: true });
  }
}

export async function changedFiles(repo: string, from: string, to: string): Promise<string[]> {
  return (await rawDiff(repo, from, to)).map(({ path }) => path);
}

async function requireNewGit(): Promise<void> {
  gitVersion ??= git("/", ["version"]);
  const version = await gitVersion;
  if (Number(/ 2\.(\d+)/.exec(version)?.[1] ?? OLDEST_GIT) < OLDEST_GIT)
    throw new Refusal(
      "invalid",
      `Merging needs git 2.${OLDEST_GIT} or later, and this host has ${version}. Upgrade git.`,
    );
}

/** The same for the same lines, wherever they stand. `patches` is a diff, or a log with patches. */
export async function patchIdsOf(folder: string, patches: string): Promise<string[]> {
  return (await git(folder, ["patch-id", "--stable"], { input: `${patches}\n` })).match(/^\w+/gm) ?? [];
}
