// Merges a checked commit with its target, with no model. What needs judgement is left for the Worker.

import { posix } from "node:path";
import { quote } from "shell-quote";
import { Refusal } from "../../core/errors.ts";
import type { FindingOf } from "../../core/jobs.ts";
import type { Stacking } from "../../core/stacks.ts";
import { paragraphs } from "../../core/text.ts";
import { checkCommit, repositoryChecks } from "../checks/check.ts";
import { type Bench, inFreshCheckout, SetupFailure } from "../checks/fresh-checkout.ts";
import { objectionToLanding, outcomeOf } from "../checks/outcomes.ts";
import { inClone } from "../clone/clone.ts";
import { load } from "../files/access.ts";
import { isAncestor } from "../git/git.ts";
import { describeChange } from "../git/results.ts";
import { commitTree, readBytes, scaffold, treeOf, withFiles } from "../git/three-way.ts";
import { withUsualMarkers } from "../merging/hunks.ts";
import { Merger, type Resolved } from "../merging/merger.ts";
import { lockFileAt } from "../merging/routine.ts";
import { runSetupCommand } from "../sandbox/command.ts";
import { type Assignment, cloneOf, withBench } from "./assignment.ts";
import { flatten, makeFooting } from "./footing.ts";
import { linksAt } from "./libraries.ts";
import { mergeMessageOf, moveWorkspaceTo } from "./mend.ts";
import { isTakenOff } from "./moved-base.ts";

export async function update(assignment: Assignment, stacking: Stacking): Promise<FindingOf<"update">> {
  const { work, workspace } = assignment;
  const project = cloneOf(assignment);
  const { source, base, footing, author } = project;
  const { results } = workspace;
  if (!work.submission || !work.target) throw new Refusal("conflict", "It has no checked commit to merge.");
  const next = await makeFooting(assignment, project, stacking);
  if ("kind" in next) return next;
  const onto = next.commit;
  if (!footing.stack && !next.stack && (await isTakenOff(source.folder, base, onto)))
    throw new Refusal(
      "conflict",
      `It builds on ${base}, which has been taken off its branch. Ask for it as a new task.`,
    );
  const sides = { base, commit: work.submission.commit, onto };
  const merger = await Merger.open(results, source, onto);
  const merged = await merger.merge(sides);
  const leftToWorker = (failure?: string): FindingOf<"update"> => ({
    kind: "needs-worker",
    onto: next,
    files: merged.conflicts,
    failure,
  });
  if (!merged.conflicts.every(lockFileAt)) return leftToWorker();

  const checkMerged = async (bench: Bench): Promise<FindingOf<"update">> => {
    const tree = await remakeLockFiles(bench, merged, onto);
    if (!tree) return leftToWorker();
    // What was under it may have been taken away, which leaves `onto` in its history but changes its tree.
    const isUpToDate =
      (await isAncestor(results, onto, sides.commit)) && tree === (await treeOf(results, sides.commit));
    const message = mergeMessageOf(assignment, next);
    const commit = isUpToDate
      ? sides.commit
      : await flatten(assignment, next, await commitTree(results, tree, [sides.commit, onto], { message, author }));
    const checked = await checkCommit(bench, commit, repositoryChecks(bench));
    const complaints = checked.flatMap((each) => objectionToLanding(each) ?? []);
    if (complaints.length > 0) return leftToWorker(paragraphs(...complaints));
    const { from, isContained, news } = await merger.judge(sides, commit);
    const change = await describeChange(results, onto, commit);
    await moveWorkspaceTo(assignment, commit);
    const submission = { ...change, checks: checked.map(outcomeOf), findings: [] };
    return {
      kind: "submitted",
      submission,
      ownFiles: change.files,
      downloads: [],
      base: next,
      links: await linksAt(assignment, commit),
      resolution: { from, isContained, news },
    };
  };
  return withBench(assignment, checkMerged, next).catch((error: unknown) => {
    if (error instanceof SetupFailure) return leftToWorker(error.message);
    throw error;
  });
}

/** Returns the tree with them, unless a package manager fails. */
async function remakeLockFiles(bench: Bench, { tree, conflicts }: Resolved, onto: string): Promise<string | undefined> {
  if (conflicts.length === 0) return tree;
  const { results } = bench;
  const files = new Map<string, string>();
  for (const path of conflicts)
    files.set(
      path,
      withUsualMarkers((await readBytes(results, lockFileAt(path)?.readsMarkers ? tree : onto, path)) ?? ""),
    );
  const draft = await scaffold(results, await withFiles(results, tree, files), onto);
  return inFreshCheckout({ ...bench, libraries: [] }, onto, async ({ run }) => {
    await inClone(run, 'git checkout --quiet --force --detach "$1"', [draft]);
    for (const path of conflicts) {
      const { ok } = await runSetupCommand(run, `cd ./${quote([posix.dirname(path)])} && ${lockFileAt(path)?.command}`);
      if (!ok) return undefined;
      files.set(path, (await load(run, path)).toString("latin1"));
    }
    return withFiles(results, tree, files);
  });
}
