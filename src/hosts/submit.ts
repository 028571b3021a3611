import type { HostTask, JobResult } from "../core/jobs.ts";
import { clip, paragraphs } from "../core/text.ts";
import type { PassedCheck, Work } from "../core/work.ts";
import { bundleSince, type CommitPlan, changedSince, commitAll, resetTo } from "./clone.ts";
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

  const isAlone = workspace.runningCommands === 0;
  const { ok, text } = await runCommand(run, check.command, CHECK_TIMEOUT_SECONDS);
  if (commit && isAlone) await resetTo(run, commit);
  if (!ok)
    return paragraphs(`${check.by === "worker" ? "Your" : "The repository's"} check failed: ${check.command}`, text);

  const moved = commit && !isAlone && (await changedSince(run, commit));
  if (moved) {
    return `Tracked files changed while the check ran, so it did not test the commit. Kill your background jobs and try again.\n${clip(moved, 1000)}`;
  }
  workspace.passed.add(key);
  return undefined;
}
