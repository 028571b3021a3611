// Commits the tree, takes that commit out of the sandbox, and checks it.

import { describeFindings } from "../../core/change-wording.ts";
import type { CommitDiff, Submission } from "../../core/changes.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import type { FindingOf, HostTask } from "../../core/jobs.ts";
import { paragraphs } from "../../core/text.ts";
import { type Checked, checkCommit, repositoryChecks } from "../checks/check.ts";
import { type Bench, SetupFailure } from "../checks/fresh-checkout.ts";
import { checkHooks } from "../checks/hooks.ts";
import { complaintAbout, outcomeOf, RAN_AFRESH } from "../checks/outcomes.ts";
import { gatherEvidence } from "../evidence/gather.ts";
import { openRepository } from "../git/repository.ts";
import { type Run, runCheckCommand } from "../sandbox/command.ts";
import type { Reproduction } from "../shapes/values.ts";
import { orNothing } from "../system/program.ts";
import { type Assignment, withBench } from "./assignment.ts";
import { commitChange, ownAmong } from "./change.ts";
import { askOnce, type Change, inspectContents } from "./contents.ts";
import { listLeftFiles, takeFiles } from "./downloads.ts";
import { tryOnTarget } from "./fit.ts";
import { flatten } from "./footing.ts";
import { type LeftOut, surveyLeftOut } from "./left-out.ts";
import { linksAt, linkWorkspace } from "./libraries.ts";
import { inspectMend, inspectTheirTests, moveWorkspaceTo } from "./mend.ts";
import { prepare } from "./prepare.ts";
import { recheck, requireFixed } from "./reproduction.ts";

type SubmitTask = HostTask & { kind: "submit" };
type Submitted = FindingOf<"submit"> & { kind: "submitted" };
type Shown = Pick<Submission, "checks" | "findings">;

const NO_CHANGE: CommitDiff = { commit: "", files: [], stat: "", diff: "", isCut: false };
const USES_IGNORED =
  "Your change seems to use these files, but git ignores them, so they are not in your commit. `git add --force` those that belong there, and report `done` again.";

/** Refuses if a check fails. */
export async function submit(run: Run, assignment: Assignment, task: SubmitTask): Promise<FindingOf<"submit">> {
  if (!assignment.project) return submitScratch(run, assignment, task);
  // Its hooks and filters are needed.
  const reason = await openRepository(assignment.project.repo.path).then(() => undefined, messageOf);
  if (reason !== undefined) return { kind: "repository-gone", reason };
  const downloads = await takeFiles(run, assignment.workspace.site.seen, task.files ?? []);
  const made = await commitChange(run, assignment, task.description);
  const mend = await inspectMend(assignment, made);
  const isMended = mend && task.result !== undefined;
  const change = isMended ? { ...made, commit: await flatten(assignment, made.footing, made.commit) } : made;
  const [findings, leftOut] = await Promise.all([
    inspectContents(assignment, change, true),
    surveyLeftOut(run, assignment.workspace, change),
  ]);
  // The Worker may have added the dependency, or the library may have changed, since its sandbox was prepared.
  const linking = await linkWorkspace(assignment, change.commit);
  if (linking) assignment.workspace.news = paragraphs(assignment.workspace.news, linking);
  // A check must not reach a server that the Worker has left running.
  if (!assignment.workspace.site.hasOwnNetwork) await assignment.workspace.site.close();
  const reproduction =
    task.result !== undefined && assignment.work.reproduction?.mustPass ? assignment.work.reproduction : undefined;
  if (reproduction) {
    const news = await recheck(assignment);
    if (news.isFixed) return news;
  }
  const check = async (bench: Bench): Promise<Checked[]> => {
    const fixed = reproduction ? [await requireFixed(bench, reproduction, change.commit)] : [];
    const checked = await runChecks(bench, change, task.ownCheck, leftOut);
    findings.push(...leftOut.findings());
    requirePassed(checked, paragraphs(RAN_AFRESH, describeFindings(findings)));
    askOnce(assignment.workspace, USES_IGNORED, leftOut.used());
    if (change.files.length === 0) askWhetherTheirs(assignment, checked);
    if (mend) findings.push(...(await inspectTheirTests(bench, assignment, change)));
    return [...fixed, ...checked];
  };
  const shown = await checkWithEvidence(assignment, change, check, reproduction);
  if (!assignment.work.tainted) mend?.remember();
  if (change.commit !== made.commit) await moveWorkspaceTo(assignment, change.commit);
  return {
    ...(await submitted(assignment, change, { ...shown, findings: [...findings, ...shown.findings] })),
    downloads,
    resolution: mend && { from: mend.from, isContained: mend.isContained, news: mend.news },
    // A target that cannot be reached holds up no result.
    fit: await orNothing(tryOnTarget(assignment, change)),
  };
}

/** Takes the commit whichever checks fail. */
export async function submitAsItIs(assignment: Assignment, ownCheck: string | undefined): Promise<Submitted> {
  const { workspace, work } = assignment;
  if (!workspace.state.isReady) await prepare(assignment);
  const run = await assignment.enter();
  const change = await commitChange(run, assignment, `WIP: ${work.title}`);
  const findings = await inspectContents(assignment, change, false);
  const leftOut = await surveyLeftOut(run, workspace, change);
  const shown = await checkWithEvidence(assignment, change, (bench) =>
    runChecks(bench, change, ownCheck, leftOut),
  ).catch((error: unknown): Shown => {
    if (!(error instanceof SetupFailure)) throw error;
    return { checks: [{ by: "repository", command: "setup", output: error.output, doubt: "fails" }], findings: [] };
  });
  return submitted(assignment, change, { ...shown, findings: [...findings, ...leftOut.findings(), ...shown.findings] });
}

function checkWithEvidence(
  assignment: Assignment,
  change: Change,
  check: (bench: Bench) => Promise<Checked[]>,
  reproduction?: Reproduction,
): Promise<Shown> {
  const { hasOwnNetwork } = assignment.workspace.site;
  const onBench = async (bench: Bench): Promise<Shown> => {
    const checking = check(bench);
    const findings = await gatherEvidence(bench, { span: change, checking, hasOwnNetwork, reproduction });
    return { checks: (await checking).map(outcomeOf), findings };
  };
  return withBench(assignment, onBench, change.footing);
}

async function submitted(
  assignment: Assignment,
  { base: _, footing, ...change }: Change,
  shown: Shown,
): Promise<Submitted> {
  const ownFiles = await ownAmong(assignment, change);
  const links = await linksAt(assignment, change.commit);
  return { kind: "submitted", submission: { ...change, ...shown }, ownFiles, downloads: [], base: footing, links };
}

/** A scratch folder has no commit, so its Worker's check runs in the folder itself. */
async function submitScratch(
  run: Run,
  { workspace }: Assignment,
  { files, ownCheck }: SubmitTask,
): Promise<FindingOf<"submit">> {
  const downloads = await takeFiles(run, workspace.site.seen, files ?? (await listLeftFiles(run)));
  const checked: Checked[] = [];
  if (ownCheck) {
    const seen = { trial: { ...(await runCheckCommand(run, ownCheck)), blocked: [] }, flaky: [], tests: [] };
    const verdict = { ...seen, name: seen.trial.ok ? "passes" : "fails", isBaseRed: false } as const;
    checked.push({ check: { command: ownCheck, by: "worker" }, verdict });
  }
  requirePassed(checked);
  return {
    kind: "submitted",
    submission: { ...NO_CHANGE, checks: checked.map(outcomeOf), findings: [] },
    ownFiles: [],
    downloads,
  };
}

/** The Worker's own check runs as well as the repository's, never instead. */
async function runChecks(
  bench: Bench,
  { base, commit }: Change,
  ownCheck: string | undefined,
  leftOut: LeftOut,
): Promise<Checked[]> {
  const checks = repositoryChecks(bench);
  if (ownCheck && !checks.some(({ command }) => command === ownCheck)) checks.push({ command: ownCheck, by: "worker" });
  const checked = await checkCommit(bench, commit, checks, leftOut.compareWith);
  return [...checked, ...(await checkHooks(bench, base, commit))];
}

function requirePassed(checked: Checked[], advice?: string): void {
  const complaints = checked.flatMap((each) => complaintAbout(each) ?? []);
  if (complaints.length > 0) throw new Refusal("conflict", paragraphs(...complaints, advice));
}

/** With nothing changed, an old failure may be the very thing that was asked for. */
function askWhetherTheirs({ workspace }: Assignment, checked: Checked[]): void {
  const red = checked.find(({ verdict }) => verdict.name === "fails-as-before");
  if (!red || !workspace.isFirstTime(red.check.command)) return;
  const advice = "You have changed nothing. If this failure is not yours to fix, report `done` again.";
  throw new Refusal(
    "conflict",
    paragraphs(`The repository's check failed: ${red.check.command}`, red.verdict.trial.text, advice),
  );
}
