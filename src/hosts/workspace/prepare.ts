// Makes a workspace ready for its Worker: for the first time, or again after it has rested.

import { existsSync } from "node:fs";
import { messageOf } from "../../core/errors.ts";
import type { FindingOf } from "../../core/jobs.ts";
import { type Commands, isEmpty, type Needs } from "../../core/repos.ts";
import { paragraphs } from "../../core/text.ts";
import { branchNameOf, isExposed } from "../../core/work.ts";
import { removeAllBut } from "../clone/check-tree.ts";
import { inClone, startBranch } from "../clone/clone.ts";
import { stampInstalled } from "../clone/installed.ts";
import { copyLargeFiles } from "../git/lfs.ts";
import { plainFolder, removeTrees } from "../system/folders.ts";
import { baseRunsOf, runOnBase } from "../templates/baseline.ts";
import { chooseCommands, type Recipe } from "../templates/build.ts";
import { findNeeds } from "../templates/survey.ts";
import type { Template } from "../templates/template.ts";
import { type Assignment, cloneOf } from "./assignment.ts";
import { adopt } from "./checkout.ts";
import { bringIn } from "./commits.ts";
import { describeWorkspace } from "./notes.ts";
import { catchUpWithForge } from "./pull-branch.ts";

const RESTORED =
  "Your workspace was rebuilt after a long rest. Your commits and changes are all there, now committed. " +
  "Ignored files that you had made, and whatever you had installed beyond the setup, are gone.";

export async function prepare(assignment: Assignment): Promise<FindingOf<"prepare">> {
  const { workspace, project } = assignment;
  if (!project) return prepareScratch(assignment);
  const isInPlace = workspace.state.isReady && existsSync(workspace.site.files);
  const finding: FindingOf<"prepare"> = isInPlace
    ? { kind: "prepared", notes: workspace.state.notes }
    : await project.withTemplate((template, recipe) => fill(assignment, template, recipe));
  if (finding.kind !== "prepared") return finding;
  if (assignment.work.resetTo) await discardReadersChanges(assignment, assignment.work.resetTo);
  // A reader's changes are thrown away, and so would be any commits of people's that it was given.
  if (assignment.work.intent === "execute" && assignment.work.isReadOnly) return finding;
  // Only the Worker can mend a clone that will not take the person's commits, so it must get to run.
  const adopted = await adopt(assignment, assignment.enter).catch((error: unknown) => ({
    text: `The person has commits for you, which \`done\` merges once this is mended: ${messageOf(error)}`,
  }));
  const fromForge = await catchUpWithForge(assignment).catch(
    (error: unknown) => `The pull request's branches could not be fetched: ${messageOf(error)}`,
  );
  return { ...finding, news: paragraphs(finding.news, adopted?.text, fromForge) };
}

/** Back to the last checked commit, whatever a stage that may only read has done. */
async function discardReadersChanges(assignment: Assignment, resetTo: string): Promise<void> {
  const { work, workspace, enter } = assignment;
  const commit = resetTo === "base" ? cloneOf(assignment).base : resetTo;
  // Whatever it has left running must not go on writing.
  await workspace.site.close();
  const run = await enter();
  await bringIn(run, assignment, commit);
  await inClone(run, 'git checkout --quiet --force -B "$1" "$2"', [branchNameOf(work), commit]);
  await removeAllBut(run, workspace.state.ignored);
}

async function prepareScratch({ workspace }: Assignment): Promise<FindingOf<"prepare">> {
  await workspace.site.furnish();
  // So that a missing sandbox fails the work before any model is paid.
  await workspace.site.requireSandbox();
  const notes =
    `Your working folder is ${workspace.site.files}. There is no repository. ` +
    "The files that you leave there are offered to the person as downloads, so keep scratch files in $TMPDIR.";
  return { kind: "prepared", notes };
}

async function fill(assignment: Assignment, template: Template, recipe: Recipe): Promise<FindingOf<"prepare">> {
  const { work, workspace } = assignment;
  const { site, state } = workspace;
  const { repo, source, base } = cloneOf(assignment);
  const { detected, ignored, copied, inventory, blocked, setupFailure } = template.record;
  const commands = chooseCommands(repo, detected);
  const isSurvey = !repo.surveyed && !isExposed(work);
  const lacking = isSurvey ? await survey(template, recipe, commands, assignment.signal) : undefined;
  if (lacking) return { kind: "lacking", commands, ...lacking };
  if (!isSurvey && setupFailure !== undefined) blocked.forEach(assignment.onBlocked);

  await site.close();
  await removeTrees(site.files, site.home, site.temporary);
  await template.copyTo(site.folder);
  await stampInstalled(site.folder);
  await copyLargeFiles(workspace.results, await plainFolder(site.files, ".git"));
  const [run] = await Promise.all([assignment.enter(), source.lend(workspace.results, "bare")]);
  const resumeAt = state.saved ?? work.submission?.commit ?? work.delivered?.commit;
  if (resumeAt) await bringIn(run, assignment, resumeAt);
  await startBranch(run, branchNameOf(work), resumeAt ?? base);

  const [baseRun] = commands.check ? baseRunsOf(template, recipe, commands.check) : [];
  const facts = { template: template.record, commands, baseRun, serviceTrouble: await site.serve(run) };
  const notes = await describeWorkspace(run, assignment, facts);
  const news = state.wasReclaimed ? RESTORED : undefined;
  workspace.remember({
    isReady: true,
    ignored,
    copied,
    inventory,
    areCopiesWithdrawn: false,
    notes,
    saved: undefined,
    wasReclaimed: false,
  });
  return { kind: "prepared", notes, commands, news };
}

/** Tries the commands on the base commit. If one fails for want of something that a person can grant, says what. */
async function survey(
  template: Template,
  recipe: Recipe,
  { setup, check }: Commands,
  signal: AbortSignal,
): Promise<{ needs: Needs; failed: string } | undefined> {
  const { setupFailure, blocked } = template.record;
  const tryCheck = async (
    command: string,
  ): Promise<{ failed: string; output: string; blocked: string[] } | undefined> => {
    const run = baseRunsOf(template, recipe, command)[0] ?? (await runOnBase(template, recipe, command, signal));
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
