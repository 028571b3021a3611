// Running one check on one commit, and judging its failure against the base commit's.
import { Refusal } from "../../core/errors.ts";
import type { JobResult } from "../../core/jobs.ts";
import { clip, clipMiddle, fenced, lines, paragraphs } from "../../core/text.ts";
import type { Check, CheckOutcome } from "../../core/work.ts";
import { type Run, runCheckCommand } from "../sandbox/command.ts";
import { baseRunsOf, runOnBase } from "../templates/baseline.ts";
import { newFailures } from "../templates/failures.ts";
import { type Assignment, cloneOf } from "./assignment.ts";
import { beginCheck, endCheck, ignoredPaths, strays } from "./check-tree.ts";
import { changedSince } from "./clone.ts";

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
  const { ok, text, hidden } = commit
    ? await onCommit(run, assignment, commit, check.command)
    : { ...(await runCheckCommand(run, check.command)), hidden: [] };
  if (ok) return { ...check, output: keep(text) };

  const comparison = check.by === "repository" ? await compareWithBase(assignment, check.command, text) : undefined;
  if (comparison?.fresh.length === 0) return { ...check, output: keep(text), baseOutput: keep(comparison.baseOutput) };
  throw new Refusal(
    "conflict",
    paragraphs(
      `${check.by === "worker" ? "Your" : "The repository's"} check failed: ${check.command}`,
      text,
      comparison &&
        `It fails on the base commit too, but not with these:\n${fenced(clip(comparison.fresh.join("\n"), 2000))}`,
      hidden.length > 0 &&
        `These are ignored by git, so they are not in the commit and the check could not see them: ${clip(hidden.join(" "), 500)}. ` +
          "If they belong to the change, `git add --force` them.",
    ),
  );
}

async function onCommit(
  run: Run,
  { workspace }: Assignment,
  commit: string,
  command: string,
): Promise<JobResult & { hidden: string[] }> {
  const isAlone = workspace.runningCommands === 0;
  const hidden = strays(await ignoredPaths(run), workspace.state.ignored);
  const result = await beginCheck(run, hidden, isAlone ? commit : undefined)
    .then(() => runCheckCommand(run, command))
    // The tree is put back even when the job has been killed.
    .finally(() => endCheck({ ...run, signal: new AbortController().signal }));
  run.signal.throwIfAborted();

  const moved = !isAlone && (await changedSince(run, commit));
  if (!moved) return { ...result, hidden };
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
