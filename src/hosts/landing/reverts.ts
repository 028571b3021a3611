// Which landed changes somebody has reverted with git.

import { z } from "zod";
import type { WorkId } from "../../core/ids.ts";
import { git } from "../git/git.ts";
import { patchIdsOf } from "../git/three-way.ts";
import { commit, id, texts } from "../shapes/values.ts";
import { orNothing, splitAtNul } from "../system/program.ts";

/** Of the target's new commits that touch those changes' files. */
const MOST_PATCHES = 200;

export const watched = z.object({
  work: id("wrk"),
  /** Without it, the change is the one commit `to`. */
  from: commit.optional(),
  to: commit,
  files: texts,
  /** What came before this commit has been searched. */
  searchedTo: commit,
});

export type Watched = z.output<typeof watched>;

/** A revert names one of its commits, as `git revert` does, or is its exact inverse, whatever its message. */
export async function findReverted(folder: string, tip: string, all: Watched[] = []): Promise<WorkId[]> {
  const reverted: WorkId[] = [];
  for (const [searchedTo, changes] of Map.groupBy(all, (change) => change.searchedTo)) {
    if (searchedTo === tip) continue;
    const log = (options: string[], files: string[] = []): Promise<string> =>
      git(folder, [
        "--literal-pathspecs",
        "log",
        "--ignore-missing",
        ...options,
        tip,
        `^${searchedTo}`,
        "--",
        ...files,
      ]);
    const messages = await log(["--format=%B", "--grep=This reverts commit"]);
    const named = messages.match(/(?<=This reverts commit )[0-9a-f]{7,}/g) ?? [];
    const changed = new Set(splitAtNul(await log(["--format=", "--name-only", "--no-renames", "-z"])));
    const touched = changes.filter(({ files }) => files.some((file) => changed.has(file)));
    const patches =
      touched.length > 0 &&
      (await orNothing(
        log(
          [`--max-count=${MOST_PATCHES}`, "--no-merges", "--no-renames", "--unified=0", "--format=commit %H"],
          touched.flatMap(({ files }) => files),
        ),
      ));
    const ids = patches ? await patchIdsOf(folder, patches) : [];
    for (const change of changes)
      if ((await isNamed(folder, change, named)) || (touched.includes(change) && (await isUndone(folder, change, ids))))
        reverted.push(change.work);
  }
  return reverted;
}

async function isNamed(folder: string, { to, from = `${to}^` }: Watched, named: string[]): Promise<boolean> {
  const commits = named.length > 0 && (await orNothing(git(folder, ["rev-list", `${from}..${to}`])));
  return (commits ? commits.split("\n") : []).some((each) => named.some((name) => each.startsWith(name)));
}

async function isUndone(folder: string, { to, from = `${to}^` }: Watched, patchIds: string[]): Promise<boolean> {
  const inverse = await orNothing(git(folder, ["diff", "--no-renames", "--unified=0", to, from]));
  return (inverse ? await patchIdsOf(folder, inverse) : []).some((each) => patchIds.includes(each));
}
