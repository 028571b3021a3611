// A work item's commits, outside its sandbox. What is shown and delivered comes from here, never from the clone.
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { clip } from "../core/text.ts";
import type { Submission } from "../core/work.ts";
import { git, orNothing } from "./git.ts";

const MAX_DIFF_CHARACTERS = 1_000_000;

export async function takeBundle(results: string, bundle: Buffer): Promise<void> {
  const file = join(results, "incoming.bundle");
  await writeFile(file, bundle);
  await git(results, "bundle", "unbundle", file).finally(() => rm(file));
}

export async function describeChange(
  results: string,
  base: string,
  commit: string,
): Promise<Omit<Submission, "checks">> {
  const diff = (...options: string[]): Promise<string> => git(results, "diff", ...options, base, commit);
  const [names, stat, patch] = await Promise.all([
    diff("--name-only", "--no-renames", "-z"),
    diff("--stat=100", "--stat-graph-width=20", "--stat-count=15"),
    orNothing(diff()),
  ]);
  const files = names.split("\0").filter(Boolean);
  return { commit, files, stat, diff: clip(patch ?? "The diff is too large to show.", MAX_DIFF_CHARACTERS) };
}
