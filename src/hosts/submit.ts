import type { HostTask, JobResult } from "../core/jobs.ts";
import { clip, lines, paragraphs } from "../core/text.ts";
import type { PassedCheck, Work } from "../core/work.ts";
import { beginCheck, endCheck, ignoredPaths, strays } from "./check-tree.ts";
import { bundleSince, type CommitPlan, changedSince, commitAll } from "./clone.ts";
import { type Run, runCommand } from "./command.ts";
import { describeChange, takeBundle } from "./results.ts";
import type { Workspace } from "./workspace.ts";

const CHECK_TIMEOUT_SECONDS = 30 * 60;

/** Commits the tree, takes that commit out of the sandbox, and runs the checks on it. */
export async function submit(
  run: Run,
  work: Work,
  workspace: Workspace,
  task: HostTask & { kind: "submit" },
): Promise<JobResult> {
  const checks = checksFor(work, task.ownCheck);
  const change = work.base
    ? await secure(run, workspace, planCommit(work, work.base.commit, task.description))
    : { commit: "", files: [], stat: "", diff: "" };

  for (const check of checks) {
    const failure = await runCheck(run, workspace, check, change.commit);
    if (failure) return { ok: false, text: failure };
  }
  return { ok: true, text: "", finding: { kind: "submitted", submission: { ...change, checks } } };
}

/** The Worker's own check runs as well as the repository's, never instead. */
function checksFor({ repo }: Work, ownCheck: string | undefined): PassedCheck[] {
  const checks: PassedCheck[] = repo?.check ? [{ command: repo.check, by: "repository" }] : [];
  return ownCheck && ownCheck !== repo?.check ? [...checks, { command: ownCheck, by: "worker" }] : checks;
}

function planCommit(work: Work, base: string, description: string | undefined): CommitPlan {
  const settled = [work.delivered?.commit, work.go ? work.submission?.commit : undefined];
  return { base, settled: settled.filter((commit) => commit !== undefined), title: work.title, description };
}

async function secure(run: Run, workspace: Workspace, plan: CommitPlan): ReturnType<typeof describeChange> {
  const { base } = plan;
  const commit = await commitAll(run, plan);
  if (commit !== base) await takeBundle(workspace.results, await bundleSince(run, base));
  return describeChange(workspace.results, base, commit);
}

/** Returns why the check does not count as passed, if it does not. A scratch folder has no commit. */
async function runCheck(
  run: Run,
  workspace: Workspace,
  check: PassedCheck,
  commit: string,
): Promise<string | undefined> {
  const key = `${commit} ${check.command}`;
  if (commit && workspace.passed.has(key)) return undefined;

  const checking = (): Promise<JobResult> => runCommand(run, check.command, CHECK_TIMEOUT_SECONDS);
  const { ok, text } = commit ? await onCommit(run, workspace, commit, checking) : await checking();
  if (!ok)
    return paragraphs(`${check.by === "worker" ? "Your" : "The repository's"} check failed: ${check.command}`, text);
  workspace.passed.add(key);
  return undefined;
}

async function onCommit(
  run: Run,
  workspace: Workspace,
  commit: string,
  checking: () => Promise<JobResult>,
): Promise<JobResult> {
  const isAlone = workspace.runningCommands === 0;
  const hidden = strays(await ignoredPaths(run), await workspace.pathsFromSetup());
  const { ok, text } = await beginCheck(run, hidden, isAlone ? commit : undefined)
    .then(checking)
    // The tree is put back even when the job has been killed.
    .finally(() => endCheck({ ...run, signal: new AbortController().signal }));

  const moved = ok && !isAlone && (await changedSince(run, commit));
  if (moved) {
    const advice =
      "Tracked files changed while it ran, so it did not test the commit. Kill your background jobs and try again.";
    return { ok: false, text: lines(advice, clip(moved, 1000)) };
  }
  const note =
    `These are ignored by git, so they are not in the commit and the check could not see them: ${clip(hidden.join(" "), 500)}. ` +
    "If they belong to the change, `git add --force` them.";
  return { ok, text: paragraphs(text, hidden.length > 0 && note) };
}
