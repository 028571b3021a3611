// The commit that a change in a stack is made on. It is kept among the work's own results, where no other Worker can read it.

import { existsSync } from "node:fs";
import { Refusal } from "../../core/errors.ts";
import type { WorkId } from "../../core/ids.ts";
import type { Footing, Stacking } from "../../core/stacks.ts";
import { commitAt, git } from "../git/git.ts";
import { copyLargeFiles } from "../git/lfs.ts";
import { takeCommit } from "../git/repository.ts";
import { takeBundle } from "../git/results.ts";
import { originalsOf, squashed } from "../git/squash.ts";
import { commitTree } from "../git/three-way.ts";
import { Merger } from "../merging/merger.ts";
import { orNothing } from "../system/program.ts";
import { type Assignment, cloneOf, type Project } from "./assignment.ts";

export interface Clash {
  kind: "clash";
  work: WorkId;
  files: string[];
}

interface Ground {
  /** The repository that it is made in. */
  results: string;
  workspace: Assignment["workspace"];
  saves: Assignment["savesUnder"];
  branch: string | null;
}

export function makeFooting(assignment: Assignment, project: Project, stacking: Stacking): Promise<Footing | Clash> {
  const { work, workspace, savesUnder: saves } = assignment;
  return footingIn(
    { results: workspace.results, workspace, saves, branch: work.target?.branch ?? null },
    project,
    stacking,
  );
}

export async function footingIn(
  ground: Ground,
  project: Pick<Project, "repo" | "source" | "author">,
  { parts, withTip }: Stacking,
): Promise<Footing | Clash> {
  const { results, branch } = ground;
  const { repo, source, author } = project;
  const tip = withTip ? (await source.tipOf(repo, branch)).tip : undefined;
  if (tip && parts.length === 0) return { commit: tip };

  const foundations = [...(tip ? [tip] : []), ...parts.map(({ foundation }) => foundation)];
  for (const commit of foundations) await source.obtain(repo, commit);
  if (!existsSync(results)) await source.lend(results, "bare");
  await takeParts(ground, project, parts);
  const [foundation = ""] = (await git(source.folder, ["merge-base", "--independent", ...foundations])).split("\n");
  let commit = tip ?? parts[0]?.commit ?? "";
  for (const part of parts.filter((each) => each.commit !== commit)) {
    const base = await git(results, ["merge-base", commit, part.commit]);
    if (base === commit) commit = part.commit;
    else {
      const merger = await Merger.open(results, source, foundation);
      const { tree, conflicts } = await merger.merge({ base, commit: part.commit, onto: commit }, !repo.forge);
      if (conflicts.length > 0) return { kind: "clash", work: part.work, files: conflicts };
      commit = await commitTree(results, tree, [commit, part.commit], {
        message: "Merge the changes to build on",
        author,
      });
    }
  }
  return { commit, stack: { foundation, under: Object.fromEntries(parts.map((part) => [part.work, part.commit])) } };
}

async function takeParts(
  { results, workspace, saves }: Ground,
  { repo, source }: Pick<Project, "repo" | "source">,
  parts: Stacking["parts"],
): Promise<void> {
  for (const { base, bundle } of saves.filter((save) => save.bundle.length > 0)) {
    await source.obtain(repo, base);
    await takeBundle(results, bundle);
  }
  for (const { work, commit } of parts) {
    const theirs = workspace.resultsOf(work);
    if (existsSync(theirs)) await copyLargeFiles(theirs, results);
    for (const from of [theirs, repo.path])
      if (!(await commitAt(results, commit))) await orNothing(takeCommit(results, from, commit));
    if (!(await commitAt(results, commit)))
      throw new Refusal("not_found", `It builds on commit ${commit}, which this host no longer has. Ask for it again.`);
  }
}

/**
 * A change that has been merged with a new footing becomes one commit on that, if nobody has its commits yet. Or it would
 * keep in its history whatever the changes under it were corrected for.
 */
export async function flatten(assignment: Assignment, onto: Footing, merged: string): Promise<string> {
  const { work, workspace } = assignment;
  const { footing, author } = cloneOf(assignment);
  const { results, state } = workspace;
  const isOut = work.delivered || state.shared || Object.keys(state.relabelled).length > 0;
  const own = work.submission?.commit;
  if (!footing.stack || isOut || !own || merged === own) return merged;
  return commitTree(
    results,
    merged,
    [onto.commit],
    squashed(await originalsOf(results, footing.commit, own), work.title, author),
  );
}
