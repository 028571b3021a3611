// A change that conflicts with its target, in its Worker's hands.

import { Refusal } from "../../core/errors.ts";
import type { Finding } from "../../core/evidence.ts";
import { isTest } from "../../core/paths.ts";
import { type Footing, foundationOf } from "../../core/stacks.ts";
import { clip, clipMiddle, fenced, lines, paragraphs, shortCommit } from "../../core/text.ts";
import { checkCommit, repositoryChecks } from "../checks/check.ts";
import type { Bench } from "../checks/fresh-checkout.ts";
import { objectionToLanding } from "../checks/outcomes.ts";
import { markResolved, resetClone, showConflicts, startMerge } from "../clone/merging.ts";
import { save } from "../files/access.ts";
import { git, isAncestor } from "../git/git.ts";
import { changedFiles, layOver, readBytes, type Sides } from "../git/three-way.ts";
import { linesOf } from "../merging/hunks.ts";
import { type Judgement, Merger } from "../merging/merger.ts";
import type { Run } from "../sandbox/command.ts";
import { type Assignment, cloneOf } from "./assignment.ts";
import { bringIn, secure } from "./commits.ts";
import type { Change } from "./contents.ts";

const DIFF_CHARACTERS = 12_000;
const FILES_SHOWN = 20;

/** Starts the merge in the clone, if there is one to start. Returns what to tell the Worker. */
export async function beginMend(assignment: Assignment): Promise<string | undefined> {
  const { workspace } = assignment;
  const sides = sidesOf(assignment);
  const next = assignment.work.mendOnto;
  if (!sides || !next) return undefined;
  const { repo, source } = cloneOf(assignment);
  const { base, onto } = sides;
  await source.obtain(repo, foundationOf(next));
  const run = await assignment.enter();
  if (workspace.state.merging?.onto.commit !== onto) await secure(run, assignment);
  workspace.remember({ merging: { base, onto: next } });
  if (next.stack) await bringIn(run, assignment, onto);
  const marked = await startMerge(run, sides, mergeMessageOf(assignment, next));
  const { resolved } = await (await Merger.open(workspace.results, source, onto)).merge(sides);
  for (const [path, content] of resolved)
    if (marked.includes(path)) await save(run, `${workspace.site.seen.files}/${path}`, Buffer.from(content, "latin1"));
  const conflicts = marked.filter((path) => !resolved.has(path));
  const hunks = conflicts.length > 0 && (await showConflicts(run, conflicts.slice(0, FILES_SHOWN)));
  const diff = async (to: string): Promise<string> => {
    const whole = await git(workspace.results, ["--literal-pathspecs", "diff", base, to, "--", ...conflicts]);
    return lines(
      fenced(clipMiddle(whole, DIFF_CHARACTERS), "diff"),
      whole.length > DIFF_CHARACTERS &&
        `That is cut. \`git diff ${shortCommit(base)} ${shortCommit(to)}\` has all of it.`,
    );
  };
  return paragraphs(
    conflicts.length > 0
      ? lines(
          "These files have a conflict, with git's markers in them. HEAD is your side:",
          clip(conflicts.join("\n"), 2000),
        )
      : `Commit ${shortCommit(onto)} is merged into your working tree, and no file has markers.`,
    hunks && lines("The conflicts:", fenced(clipMiddle(hunks, DIFF_CHARACTERS))),
    base !== onto && lines("What the other side has changed:", await diff(onto)),
    conflicts.length > 0 && lines("What you had changed:", await diff(sides.commit)),
    base !== onto && "If the other side has changed dependencies, install them before you run anything.",
  );
}

export function mergeMessageOf({ work }: Assignment, onto: Footing): string {
  return `Merge ${onto.stack ? "the changes that this one stands on" : (work.target?.branch ?? "the default branch")}`;
}

/** So that `done` concludes a merge which code has started, with no `git add`. */
export async function concludeMerge(run: Run, { work, workspace }: Assignment): Promise<void> {
  if (workspace.state.merging?.base === work.base?.commit) requireNoMarkers(await markResolved(run));
}

/** What the Worker has made of the merge. Refuses if it is not finished. */
export async function inspectMend(assignment: Assignment, change: Change): Promise<Judgement | undefined> {
  const { workspace } = assignment;
  const sides = sidesOf(assignment);
  if (!sides) return undefined;
  for (const commit of [sides.onto, sides.commit])
    if (!(await isAncestor(workspace.results, commit, change.commit)))
      throw new Refusal(
        "conflict",
        `Your branch must hold commit ${commit}. Run \`git merge ${commit}\`, and never rebase.`,
      );
  const merger = await Merger.open(workspace.results, cloneOf(assignment).source, change.base);
  const judgement = await merger.judge({ ...sides, onto: change.base }, change.commit);
  requireNoMarkers(judgement.unfinished);
  return judgement;
}

/** The other side's tests, as it wrote them, must pass. Where that cannot be, the Worker may insist, and the person is told. */
export async function inspectTheirTests(bench: Bench, assignment: Assignment, change: Change): Promise<Finding[]> {
  const { results } = assignment.workspace;
  const { base } = cloneOf(assignment);
  const touchedBefore = await changedFiles(results, base, assignment.work.submission?.commit ?? base);
  const altered: string[] = [];
  for (const path of (await changedFiles(results, base, change.base)).filter(
    (each) => isTest(each) && change.files.includes(each),
  )) {
    const setOf = async (commit: string): Promise<Set<string>> =>
      new Set(linesOf((await readBytes(results, commit, path)) ?? "").map((line) => line.trim()));
    const [before, theirs, now] = await Promise.all([setOf(base), setOf(change.base), setOf(change.commit)]);
    // A line that is only added can switch a test off, too.
    if (!touchedBefore.includes(path) || !theirs.difference(before).isSubsetOf(now)) altered.push(path);
  }
  if (altered.length === 0) return [];
  const withTheirs = await layOver(results, change.commit, { commit: change.base, files: altered });
  const complaints = (await checkCommit(bench, withTheirs, repositoryChecks(bench))).flatMap(
    (each) => objectionToLanding(each) ?? [],
  );
  if (complaints.length === 0) return [];
  const lead = lines(
    "You have altered or dropped tests that the other side added, and as it wrote them they fail:",
    ...altered,
  );
  if (assignment.workspace.isFirstTime(lead))
    throw new Refusal(
      "conflict",
      paragraphs(
        lead,
        ...complaints,
        "Make them pass. If your task really needs them changed, report `done` again, and the person is asked.",
      ),
    );
  return altered.map((path) => ({
    kind: "tests-changed",
    path,
    isOthers: true,
    text: "A test that is on the target had to change, or it would fail.",
  }));
}

/** Puts the workspace at a commit among its results, whether or not it has a clone just now. */
export async function moveWorkspaceTo(assignment: Assignment, commit: string): Promise<void> {
  const { workspace } = assignment;
  if (workspace.state.isReady) {
    const run = await assignment.enter();
    await bringIn(run, assignment, commit);
    await resetClone(run, commit);
  }
  workspace.remember({ saved: workspace.state.isReady ? undefined : commit, merging: undefined });
}

function sidesOf({ work: { base, submission, mendOnto } }: Assignment): Sides | undefined {
  return base && submission && mendOnto
    ? { base: base.commit, commit: submission.commit, onto: mendOnto.commit }
    : undefined;
}

function requireNoMarkers(files: string[]): void {
  if (files.length > 0)
    throw new Refusal("conflict", lines("These files still have the markers of a conflict. Resolve them:", ...files));
}
