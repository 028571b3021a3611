// A work item's commits, outside its sandbox. What is shown and delivered comes from here, never from the clone.
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { clip } from "../../core/text.ts";
import type { Change } from "../../core/work.ts";
import { orNothing, splitAtNul } from "../program.ts";
import { git } from "./git.ts";

const MAX_DIFF_CHARACTERS = 1_000_000;

export async function takeBundle(results: string, bundle: Buffer): Promise<void> {
  const file = join(results, "incoming.bundle");
  await writeFile(file, bundle);
  await git(results, ["bundle", "unbundle", file]).finally(() => rm(file));
}

/** The commits since `base`, for a sandbox. */
export async function makeBundle(results: string, base: string, commit: string): Promise<Buffer> {
  const file = join(results, "outgoing.bundle");
  await Promise.all([`${file}.lock`, join(results, "refs/outgoing.lock")].map((lock) => rm(lock, { force: true })));
  await git(results, ["update-ref", "refs/outgoing", commit]);
  await git(results, ["bundle", "create", "--quiet", file, `${base}..refs/outgoing`]);
  return readFile(file).finally(() => rm(file));
}

export async function describeChange(results: string, base: string, commit: string): Promise<Change> {
  const diff = (...options: string[]): Promise<string> => git(results, ["diff", ...options, base, commit]);
  const [names, stat, patch] = await Promise.all([
    diff("--name-only", "--no-renames", "-z"),
    diff("--stat=100", "--stat-graph-width=20", "--stat-count=15"),
    orNothing(diff()),
  ]);
  return {
    commit,
    files: splitAtNul(names),
    stat,
    diff: clip(patch ?? "The diff is too large to show.", MAX_DIFF_CHARACTERS),
  };
}
