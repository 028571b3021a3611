import type { Check, CheckOutcome, CommitDiff } from "../../core/changes.ts";
import { Refusal } from "../../core/errors.ts";
import type { FindingOf, HostTask } from "../../core/jobs.ts";
import { NO_COMMAND } from "../../core/repos.ts";
import { paragraphs } from "../../core/text.ts";
import { git } from "../git/git.ts";
import { describeChange } from "../git/results.ts";
import type { Run } from "../sandbox/command.ts";
import { splitAtNul } from "../system/program.ts";
import { type Assignment, cloneOf } from "./assignment.ts";
import { adopt } from "./checkout.ts";
import { runCheck } from "./checks.ts";
import { secure } from "./commits.ts";
import { gatherDownloads } from "./downloads.ts";
import { baseOf, requireBuildsOnPushed } from "./pull-branch.ts";
import { proveFix, recheck } from "./reproduction.ts";

type SubmitTask = HostTask & { kind: "submit" };

const NO_CHANGE: CommitDiff = { commit: "", files: [], stat: "", diff: "", isCut: false };

/** Commits the tree, takes that commit out of the sandbox, and runs the checks on it. Refuses if one fails. */
export async function submit(run: Run, assignment: Assignment, task: SubmitTask): Promise<FindingOf<"submit">> {
  const { project } = assignment;
  const downloads = project ? [] : await gatherDownloads(run, task.files);
  const { base, ...change } = project ? await commitChange(run, assignment, task) : { ...NO_CHANGE, base: undefined };
  const checks: CheckOutcome[] = [];
  const reproduction =
    task.result !== undefined && assignment.work.reproduction?.mustPass && assignment.work.reproduction;
  if (reproduction) {
    const news = await recheck(assignment);
    if (news.isFixed) return news;
    checks.push(await proveFix(assignment, reproduction, change.commit));
  }
  for (const check of checksFor(project?.repo.check, task.ownCheck)) {
    checks.push(
      project
        ? await checkOnce(run, assignment, task, check, change)
        : await runCheck(run, assignment, check, undefined),
    );
  }
  return {
    kind: "submitted",
    submission: { ...change, checks },
    ownFiles: await ownAmong(assignment, change),
    downloads,
    base,
  };
}

/** Less the files that stand exactly as somebody has changed them on the forge. */
async function ownAmong(
  { work, workspace: { results, state } }: Assignment,
  { commit, files }: CommitDiff,
): Promise<string[]> {
  const changed = async (...range: string[]): Promise<Set<string>> =>
    new Set(splitAtNul(await git(results, ["diff", "--name-only", "--no-renames", "-z", ...range])));
  let own = new Set(files);
  const others = [state.pushed?.commit, state.upstream?.head].filter((each) => each !== undefined);
  for (const theirs of others.filter((each) => each !== work.base?.commit))
    own = own.difference((await changed(`${work.base?.commit}...${theirs}`)).difference(await changed(theirs, commit)));
  return [...own];
}

/** The Worker's own check runs as well as the repository's, never instead. */
function checksFor(repoCheck: string | undefined, ownCheck: string | undefined): Check[] {
  const checks: Check[] = repoCheck && repoCheck !== NO_COMMAND ? [{ command: repoCheck, by: "repository" }] : [];
  return ownCheck && ownCheck !== repoCheck ? [...checks, { command: ownCheck, by: "worker" }] : checks;
}

async function commitChange(
  run: Run,
  assignment: Assignment,
  { description }: SubmitTask,
): Promise<CommitDiff & { base: string }> {
  const { results, state } = assignment.workspace;
  const adopted = await adopt(assignment, async () => run);
  if (adopted?.hasConflicts) throw new Refusal("conflict", adopted.text);
  const commit = await secure(run, assignment, description);
  await requireBuildsOnPushed(assignment, commit);
  const base = await baseOf(assignment, commit);
  const change = await describeChange(results, base, commit);
  const lost =
    state.byPerson.length > 0 &&
    state.shared &&
    (await git(results, ["rev-list", "-1", `${change.commit}..${state.shared}`]));
  if (lost)
    throw new Refusal("conflict", `The person's commits are no longer in your branch. Merge ${state.shared} again.`);
  const inHistory = [
    "--literal-pathspecs",
    "log",
    "-1",
    "--full-history",
    "--format=",
    "--name-only",
    `${cloneOf(assignment).base}..${change.commit}`,
  ];
  const copied = state.copied.length > 0 && (await git(results, [...inHistory, "--", ...state.copied]));
  if (copied)
    throw new Refusal(
      "forbidden",
      `${copied} is the person's private file. Take it out of your commits, history included.`,
    );
  return { ...change, base };
}

async function checkOnce(
  run: Run,
  assignment: Assignment,
  { result }: SubmitTask,
  check: Check,
  { commit, files }: CommitDiff,
): Promise<CheckOutcome> {
  const { workspace, signal } = assignment;
  const { checked, failedCheck } = workspace;
  const key = `${commit} ${check.command}`;
  const earlier = checked.get(key);
  if (earlier) return earlier;
  // Only once, so that a Worker can try a flaky check again.
  workspace.failedCheck = undefined;
  if (failedCheck?.key === key) throw failedCheck.refusal;
  const mayBeAskedAgain = result === undefined && workspace.runningCommands === 0;
  const outcome = await runCheck(run, assignment, check, commit).catch((refusal: unknown) => {
    if (mayBeAskedAgain && refusal instanceof Refusal && !signal.aborted) workspace.failedCheck = { key, refusal };
    throw refusal;
  });
  checked.set(key, outcome);
  if (files.length > 0 || outcome.baseOutput === undefined) return outcome;
  // With nothing changed, the failure may be the very thing that was asked for.
  const advice = "You have changed nothing. If this failure is not yours to fix, report `done` again.";
  throw new Refusal("conflict", paragraphs(`The repository's check failed: ${check.command}`, outcome.output, advice));
}
