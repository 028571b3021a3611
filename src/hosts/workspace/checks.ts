// Running one check on one commit, and judging its failure against the base commit's.
import type { Check, CheckOutcome } from "../../core/changes.ts";
import { Refusal } from "../../core/errors.ts";
import { clip, clipMiddle, fenced, lines, paragraphs } from "../../core/text.ts";
import { beginCheck, endCheck, ignoredPaths, removeFiles, strays } from "../clone/check-tree.ts";
import { changedSince } from "../clone/clone.ts";
import { inspectInstalled, isCargoOutput } from "../clone/installed.ts";
import { git } from "../git/git.ts";
import { type CommandResult, type Run, runCheckCommand } from "../sandbox/command.ts";
import { orNothing } from "../system/program.ts";
import { baseRunsOf, runOnBase } from "../templates/baseline.ts";
import { stopsEarly } from "../templates/chains.ts";
import { newFailures } from "../templates/failures.ts";
import { type Assignment, cloneOf } from "./assignment.ts";
import { checkAfresh } from "./fresh-copy.ts";

/** A flaky failure may not show on the first run. */
const MAX_BASE_RUNS = 3;
const KEPT_CHARACTERS = 20_000;

/** Refuses if it fails, unless the base commit fails in the same way. A scratch folder has no commit. */
export async function runCheck(
  run: Run,
  assignment: Assignment,
  check: Check,
  commit: string | undefined,
): Promise<CheckOutcome> {
  const { ok, text, isCutShort, advice, doubt } = commit
    ? await onCommit(run, assignment, commit, check.command)
    : { ...(await runCheckCommand(run, check.command)), advice: undefined, doubt: undefined };
  if (ok) return { ...check, output: keep(text), doubt };

  const comparison = check.by === "repository" ? await compareWithBase(assignment, check.command, text) : undefined;
  if (comparison?.fresh.length === 0) {
    const read = (path: string): Promise<string | undefined> =>
      orNothing(git(assignment.workspace.results, ["cat-file", "blob", `${commit}:${path}`]));
    const hides = isCutShort ? "cut-short" : (await stopsEarly(check.command, read)) ? "chain" : doubt;
    return { ...check, output: keep(text), baseOutput: keep(comparison.baseOutput), doubt: hides };
  }
  throw new Refusal(
    "conflict",
    paragraphs(
      `${check.by === "worker" ? "Your" : "The repository's"} check failed: ${check.command}`,
      text,
      comparison &&
        `It fails on the base commit too, but not with these:\n${fenced(clip(comparison.fresh.join("\n"), 2000))}`,
      advice,
    ),
  );
}

/** In the Worker's clone while that holds only what setup installed, and otherwise in a fresh copy. */
async function onCommit(
  run: Run,
  assignment: Assignment,
  commit: string,
  command: string,
): Promise<CommandResult & Pick<CheckOutcome, "doubt"> & { advice: string }> {
  const { site, state } = assignment.workspace;
  const ignored = await ignoredPaths(run);
  const hidden = strays(ignored, [...state.ignored, ...ignored.filter((path) => isCargoOutput(site.folder, path))]);
  const onHidden =
    hidden.length > 0 &&
    `These are ignored by git, so they are not in the commit and the check could not see them: ${clip(hidden.join(" "), 500)}. ` +
      "If they belong to the change, `git add --force` them.";
  const installed = await inspectInstalled(site.folder, state, ignored);
  if (installed.isIntact) {
    await removeFiles(run, installed.freshCaches);
    return { ...(await inPlace(run, assignment, commit, command, hidden)), advice: paragraphs(onHidden) };
  }
  const { setupFailure, ...result } = await checkAfresh(assignment, command, commit);
  const advice = paragraphs(
    onHidden,
    "Ignored files that setup installs, such as dependencies, have changed since, and no commit holds those. " +
      "So the check ran in a fresh copy of your commit, without them and without your background jobs. " +
      "Declare a dependency in the manifest and its lock file, and make any fix in tracked files.",
    setupFailure && `The setup failed on your commit, so the check had the base commit's dependencies: ${setupFailure}`,
  );
  return { ...result, advice, doubt: setupFailure ? "old-dependencies" : undefined };
}

async function inPlace(
  run: Run,
  { workspace }: Assignment,
  commit: string,
  command: string,
  hidden: string[],
): Promise<CommandResult> {
  const isAlone = workspace.runningCommands === 0;
  const result = await beginCheck(run, hidden, isAlone ? commit : undefined)
    .then(() => runCheckCommand(run, command))
    // The tree is put back even when the job has been killed.
    .finally(() => endCheck({ ...run, signal: new AbortController().signal }));
  run.signal.throwIfAborted();

  const moved = !isAlone && (await changedSince(run, commit));
  if (!moved) return result;
  const advice =
    "Tracked files changed while the check ran, so it did not test the commit. Kill your background jobs and try again.";
  throw new Refusal("conflict", lines(advice, clip(moved, 1000)));
}

/** Against the base commit's most similar failing run. Undefined if it has never failed there. */
function compareWithBase(
  assignment: Assignment,
  command: string,
  output: string,
): Promise<{ fresh: string[]; baseOutput: string } | undefined> {
  return cloneOf(assignment).withTemplate(async (template, recipe) => {
    const runs = baseRunsOf(template, recipe, command);
    const closest = (): { fresh: string[]; baseOutput: string } | undefined =>
      runs
        .filter(({ ok }) => !ok)
        .map(({ text }) => ({ fresh: newFailures(output, text), baseOutput: text }))
        .sort((a, b) => a.fresh.length - b.fresh.length)[0];
    if (closest()?.fresh.length !== 0 && runs.length < MAX_BASE_RUNS)
      await runOnBase(template, recipe, command, assignment.signal);
    return closest();
  });
}

function keep(output: string): string {
  return clipMiddle(output, KEPT_CHARACTERS);
}
