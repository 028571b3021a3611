// A work item's commits, outside its sandbox. What is shown and delivered comes from here, never from the clone.

import { createReadStream } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { CommitDiff } from "../../core/changes.ts";
import { Refusal } from "../../core/errors.ts";
import { isLockFile } from "../../core/paths.ts";
import { clip, lines } from "../../core/text.ts";
import { orNothing } from "../system/program.ts";
import { git, withOutputOf } from "./git.ts";
import { changedFiles } from "./three-way.ts";

const MAX_DIFF_CHARACTERS = 1_000_000;

export async function takeBundle(results: string, bundle: Uint8Array): Promise<void> {
  const file = join(results, "incoming.bundle");
  await writeFile(file, bundle);
  await git(results, ["bundle", "unbundle", file]).finally(() => rm(file));
}

/** The commits since `base`, for a sandbox or another node. */
export async function makeBundle(results: string, base: string, ...commits: string[]): Promise<Buffer> {
  const file = join(results, "outgoing.bundle");
  const refs = commits.map((_, index) => `refs/outgoing-${index}`);
  await Promise.all(
    [file, ...refs.map((ref) => join(results, ref))].map((path) => rm(`${path}.lock`, { force: true })),
  );
  const input = refs.map((ref, index) => `update ${ref} ${commits[index]}\n`).join("");
  await git(results, ["update-ref", "--stdin"], { input });
  await git(results, ["bundle", "create", "--quiet", file, ...refs, `^${base}`]);
  return readFile(file).finally(() => rm(file));
}

export async function describeChange(results: string, base: string, commit: string): Promise<CommitDiff> {
  const [files, stat, start] = await Promise.all([
    changedFiles(results, base, commit),
    git(results, ["diff", "--stat=100", "--stat-graph-width=20", "--stat-count=15", base, commit]),
    orNothing(withOutputOf(results, ["diff", base, commit], startOf)),
  ]);
  const isTooLong = start !== undefined && start.length > MAX_DIFF_CHARACTERS;
  const patch = (isTooLong && (await orNothing(withLocksLast(results, base, commit, files)))) || start;
  return {
    commit,
    files,
    stat,
    diff: clip(patch ?? "The diff is too large to show.", MAX_DIFF_CHARACTERS),
    isCut: patch === undefined || patch.length > MAX_DIFF_CHARACTERS,
  };
}

/** So that the cut falls in a lock file, and not in the source that follows it by name. */
async function withLocksLast(results: string, base: string, commit: string, files: string[]): Promise<string> {
  const locks = files.filter(isLockFile);
  if (locks.length === 0) return "";
  const part = (magic: string): Promise<string> =>
    withOutputOf(results, ["diff", base, commit, "--", ...locks.map((path) => `:(${magic})${path}`)], startOf);
  return lines(await part("literal,exclude"), await part("literal"));
}

/** Refuses one of more than `mostBytes`. */
export async function fileAt(results: string, commit: string, path: string, mostBytes: number): Promise<Buffer> {
  const name = `${commit}:${path}`;
  const bytes = await orNothing(git(results, ["cat-file", "-s", name]));
  if (bytes === undefined) throw new Refusal("not_found", "Its host does not have that file at that commit.");
  if (Number(bytes) > mostBytes)
    throw new Refusal("conflict", "The file is too large to show. Use `drover checkout` to see it.");
  const copy = join(results, await git(results, ["unpack-file", name]));
  return readFile(copy).finally(() => rm(copy));
}

/** More than is kept, whatever its characters: none takes over three bytes. */
async function startOf(patch: string): Promise<string> {
  return (await text(createReadStream(patch, { end: 4 * MAX_DIFF_CHARACTERS }))).trimEnd();
}
