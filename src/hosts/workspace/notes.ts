// What an agent should know about its clone before its first step.

import type { JobResult } from "../../core/jobs.ts";
import { type Commands, portVariableOf } from "../../core/repos.ts";
import { clip, clipMiddle, fenced, lines, paragraphs, shortCommit } from "../../core/text.ts";
import { branchNameOf } from "../../core/work.ts";
import { layoutAt } from "../git/outline.ts";
import type { Run } from "../sandbox/command.ts";
import type { Built } from "../templates/build.ts";
import { type Assignment, cloneOf } from "./assignment.ts";
import { surveyGuides } from "./guides.ts";
import { forkPointOf } from "./other-branches.ts";
import { describeToolchains, runnableAmong } from "./toolchains.ts";

const COMMITS_SHOWN = 6;
/** Under root, the kernel lets no sandbox mount a /proc for its inner namespace. */
const HAS_WRONG_PIDS = process.getuid?.() === 0;

export interface Facts {
  template: Built;
  commands: Commands;
  /** How the check went on the base commit, if that is known. */
  baseRun: JobResult | undefined;
  flaky: string[];
  serviceTrouble: string | undefined;
}

export async function describeWorkspace(run: Run, assignment: Assignment, facts: Facts): Promise<string> {
  const { work, workspace } = assignment;
  const { repo, source, branches, base, foundation, author } = cloneOf(assignment);
  const { template, commands, baseRun, flaky, serviceTrouble } = facts;
  const services = Object.keys(repo.services).map((name) => `${name} (its port is in $${portVariableOf(name)})`);
  const history = (await source.recentCommits(foundation, author))
    .slice(0, COMMITS_SHOWN)
    .map(({ id, day, subject }) => `${id} ${day} ${clip(subject, 100)}`);
  const fork = await forkPointOf(assignment);
  const otherChecks = await runnableAmong(run, commands.otherChecks ?? []);
  const makesChanges = work.intent === "execute";
  const opensPull = makesChanges && work.start.kind !== "pull" && work.repo?.forge;
  const pullTemplate = opensPull && (await source.pullRequestTemplate(foundation));
  return paragraphs(
    `Your working folder is ${workspace.site.seen.files}: a clone of ${repo.name}, on branch ${branchNameOf(work)}, from commit ${base}.`,
    lines(
      branches.headOf(branches.defaultBranch ?? "") &&
        `The repository's branches are under origin/, to read and merge. The default one is ${branches.defaultBranch}.`,
      fork &&
        `Your commit's merge base with origin/${fork.branch} is ${fork.commit}. What it adds to that: git diff ${shortCommit(fork.commit)} ${shortCommit(base)}`,
    ),
    base !== foundation &&
      `That commit holds earlier tasks, which are not merged yet. Build on them, and do not redo them. To see them: git diff ${shortCommit(foundation)} ${shortCommit(base)}`,
    lines("Its files and folders:", await layoutAt(workspace.results, base)),
    lines(`Its latest commits but for merges${makesChanges ? ", which show how to word a subject" : ""}:`, ...history),
    await describeToolchains(run, workspace.site.files, template),
    HAS_WRONG_PIDS &&
      workspace.site.hasOwnNetwork &&
      "`ps` does not work here, and /proc has other process ids than your commands see.",
    ...template.notes,
    template.copied.length > 0 &&
      `These ignored files were copied from the person's checkout. Never commit or quote them: ${clip(template.copied.join(" "), 500)}`,
    serviceTrouble ?? (services.length > 0 && `These services are running, for you alone: ${services.join(", ")}.`),
    commands.check && `The repository's check is: ${commands.check}`,
    flaky.length > 0 && `These tests are known to fail by chance: ${clip(flaky.join(", "), 500)}`,
    baseRun?.ok === false &&
      `It already fails on the base commit, like this. Unless that is your task, leave it, and if it keeps your own tests from running, give a \`check\` that runs them:\n${fenced(clipMiddle(baseRun.text, 2000))}`,
    otherChecks.length > 0 && lines("These must pass too:", ...otherChecks.map((each) => `- ${each}`)),
    !commands.check &&
      makesChanges &&
      "The repository has no check set. Find the command that runs its tests, and give it as `check` with `done`.",
    opensPull &&
      `Your change becomes a pull request on ${opensPull.room}. Describe it with \`open_pull_request\` before \`done\`, for readers who have not seen your brief and may be outside the team.`,
    makesChanges && !work.repo?.forge && "Your change becomes a branch, with no pull request.",
    pullTemplate &&
      lines(
        "Code puts your description into its template. If that asks for more, give it as `body`, and tick only what is true:",
        fenced(pullTemplate),
      ),
    await surveyGuides(run, workspace),
  );
}
