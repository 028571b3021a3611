// Makes a workspace ready for its Worker: for the first time, or again after it has rested.

import { existsSync } from "node:fs";
import { basename } from "node:path";
import { messageOf } from "../../core/errors.ts";
import type { FindingOf } from "../../core/jobs.ts";
import { type Commands, isEmpty, type Needs } from "../../core/repos.ts";
import { clipMiddle, paragraphs } from "../../core/text.ts";
import { branchNameOf, isExposed } from "../../core/work.ts";
import { anyRunOnBase } from "../checks/check.ts";
import { flakyTestsOf } from "../checks/flaky.ts";
import type { Bench } from "../checks/fresh-checkout.ts";
import { startBranch } from "../clone/clone.ts";
import { chooseCommands } from "../detection/commands.ts";
import { ownExcludes } from "../git/excludes.ts";
import { copyLargeFiles } from "../git/lfs.ts";
import { setUpBeside } from "../libraries/linking.ts";
import { NO_SPACE } from "../limits/room.ts";
import { plainFolder, removeTrees } from "../system/folders.ts";
import { findNeeds } from "../templates/survey.ts";
import { trialKey } from "../templates/trial.ts";
import { type Assignment, cloneOf, withBench } from "./assignment.ts";
import { adopt } from "./checkout.ts";
import { bringIn } from "./commits.ts";
import { listHostSkills } from "./guides.ts";
import { describeUnlinked, linkWorkspace } from "./libraries.ts";
import { beginMend } from "./mend.ts";
import { moveToNewBase } from "./moved-base.ts";
import { describeWorkspace } from "./notes.ts";
import { addOrigin, giveBranches, refreshBranches } from "./other-branches.ts";
import { catchUpWithForge } from "./pull-branch.ts";
import { reclaim } from "./reclaim.ts";

const FAILURE_CHARACTERS = 2000;

const RESTORED =
  "Your workspace was rebuilt after a long rest. Your commits and changes are all there, now committed. " +
  "Ignored files that you had made, and whatever you had installed beyond the setup, are gone.";

const UNLINKED = "No library is linked any more. Your workspace was set up afresh for that, and has all your commits.";

export async function prepare(assignment: Assignment): Promise<FindingOf<"prepare">> {
  const { workspace, project } = assignment;
  if (!project) return prepareScratch(assignment);
  const { resetTo } = assignment.work;
  const refreshed = refreshBranches(assignment);
  const unlinked = await dropLinks(assignment);
  const isInPlace = workspace.state.isReady && existsSync(workspace.site.files) && !resetTo;
  const finding: FindingOf<"prepare"> = isInPlace
    ? { kind: "prepared", notes: workspace.state.notes }
    : await withBench(assignment, (bench) => fill(assignment, bench, refreshed));
  if (finding.kind !== "prepared") return finding;
  await refreshed;
  await giveBranches(await assignment.enter(), assignment);
  // A reader's changes are thrown away, and so would be any commits of people's that it was given.
  if (assignment.work.intent === "execute" && assignment.work.isReadOnly) return finding;
  const moved = await moveToNewBase(assignment);
  // Only the Worker can mend a clone that will not take the person's commits, so it must get to run.
  const adopted = await adopt(assignment, assignment.enter).catch((error: unknown) => ({
    text: `The person has commits for you, which \`done\` merges once this is fixed: ${messageOf(error)}`,
  }));
  const fromForge = await catchUpWithForge(assignment).catch(
    (error: unknown) => `The pull request's branches could not be fetched: ${messageOf(error)}`,
  );
  const { submission, base } = assignment.work;
  const head = workspace.state.lastSeen?.head ?? submission?.commit ?? base?.commit;
  const mending = await beginMend(assignment);
  const relinked = isInPlace && head ? await linkWorkspace(assignment, head) : undefined;
  return { ...finding, news: paragraphs(finding.news, unlinked, moved, adopted?.text, fromForge, mending, relinked) };
}

/** A workspace whose work no longer has libraries is made anew, since each language's link would be undone differently. */
async function dropLinks(assignment: Assignment): Promise<string | undefined> {
  const { workspace } = assignment;
  const { found, missing } = await assignment.libraries();
  if (!workspace.state.links || found.length + missing.length > 0) return undefined;
  await reclaim(assignment);
  workspace.remember({ wasReclaimed: false });
  return workspace.state.isReady ? undefined : UNLINKED;
}

async function prepareScratch({ work, workspace, room, signal }: Assignment): Promise<FindingOf<"prepare">> {
  if (!existsSync(workspace.site.files)) await room.admit(work.id, NO_SPACE, signal);
  await workspace.site.furnish();
  // So that a missing sandbox fails the work before any model is paid.
  await workspace.site.requireSandbox();
  const notes =
    `Your working folder is ${workspace.site.files}. There is no repository. ` +
    "The files that you leave there are offered to the person as downloads, so keep scratch files in $TMPDIR.";
  return { kind: "prepared", notes: paragraphs(notes, listHostSkills(workspace)) };
}

async function fill(assignment: Assignment, bench: Bench, refreshed: Promise<void>): Promise<FindingOf<"prepare">> {
  const { work, workspace } = assignment;
  const { site, state } = workspace;
  const { repo, source, base, foundation, whileSettingUp } = cloneOf(assignment);
  const { template, recipe } = bench;
  const { detected, ignored, copied, blocked, setupFailure, hasSetupFailed } = template.record;
  const commands = chooseCommands(repo, detected);
  await source.lend(workspace.results, "bare");
  const isSurvey = !repo.surveyed && !isExposed(work);
  const lacking = isSurvey ? await survey(bench, commands) : undefined;
  if (lacking) return { kind: "lacking", commands, ...lacking };
  if (!isSurvey && setupFailure !== undefined) blocked.forEach(assignment.onBlocked);

  await site.close();
  await removeTrees(site.folder);
  workspace.remember({
    isReady: false,
    template: basename(template.folder),
    ignored,
    copied,
    written: undefined,
    built: undefined,
    areCopiesWithdrawn: false,
    hasOrigin: true,
    links: undefined,
  });
  const { room, signal } = assignment;
  await room.admit(work.id, await template.size(), signal, () => template.copyTo(site.folder, { room, signal }));
  await site.furnish();
  await addOrigin(assignment);
  if (isExposed(work)) await workspace.withdrawSecrets();
  await copyLargeFiles(workspace.results, await plainFolder(site.folder, "files/.git"));
  const run = await assignment.enter();
  // A stage that may only read leaves nothing behind: the work goes back to its last checked commit.
  const reset = work.resetTo === "base" ? base : work.resetTo;
  const resumeAt = reset ?? state.saved ?? work.submission?.commit ?? work.delivered?.commit ?? base;
  await bringIn(run, assignment, resumeAt);
  await startBranch(run, branchNameOf(work), resumeAt, work.isPublic ? "" : await ownExcludes(repo.path));
  const isServed = resumeAt === foundation || (await template.serves(resumeAt, workspace.results));
  const linking = await linkWorkspace(assignment, resumeAt, async (linked) => {
    const isDue = !isServed || (linked.length > 0 && hasSetupFailed);
    // Its Worker finds out by itself if this fails.
    if (commands.setup && isDue)
      await whileSettingUp(
        setUpBeside(run, linked, commands.setup, { history: workspace.results, commit: foundation }),
      );
  });

  const baseRun = commands.check ? template.trials.get(trialKey(base, commands.check, recipe.site)) : undefined;
  const facts = {
    template: template.record,
    commands,
    baseRun,
    flaky: [...flakyTestsOf(source)],
    serviceTrouble: await site.serve(run),
  };
  await refreshed;
  const notes = paragraphs(
    await describeWorkspace(run, assignment, facts),
    linking,
    await describeUnlinked(assignment, resumeAt),
  );
  const news = state.wasReclaimed ? RESTORED : undefined;
  workspace.remember({ isReady: true, notes, saved: undefined, wasReclaimed: false });
  // With libraries, it may have failed only for want of them.
  const failure = hasSetupFailed && !state.links ? clipMiddle(setupFailure ?? "", FAILURE_CHARACTERS) : undefined;
  return { kind: "prepared", notes, commands, news, setupFailure: failure };
}

/** Tries the commands on the base commit. If one fails for want of something that a person can grant, says what. */
async function survey(bench: Bench, { setup, check }: Commands): Promise<{ needs: Needs; failed: string } | undefined> {
  const { template, recipe } = bench;
  const { setupFailure, blocked } = template.record;
  const tryCheck = async (
    command: string,
  ): Promise<{ failed: string; output: string; blocked: string[] } | undefined> => {
    const run = await anyRunOnBase(bench, command);
    return run.ok ? undefined : { failed: command, output: run.text, blocked: [...blocked, ...run.blocked] };
  };
  const failure =
    setupFailure !== undefined && setup
      ? { failed: setup, output: setupFailure, blocked }
      : check && (await tryCheck(check));
  if (!failure) return undefined;
  const needs = await findNeeds(recipe, failure);
  return isEmpty(needs) ? undefined : { needs, failed: failure.failed };
}
