// A work item's branch on its forge. People push to it too, so commits are only ever added, and theirs come in first.

import { messageOf, Refusal } from "../../core/errors.ts";
import type { FindingOf } from "../../core/jobs.ts";
import { clip, lines, paragraphs } from "../../core/text.ts";
import { branchNameOf } from "../../core/work.ts";
import { inClone } from "../clone/clone.ts";
import { mergeIn, transplant } from "../clone/committing.ts";
import { git, isAncestor } from "../git/git.ts";
import { largeFilesIn } from "../git/lfs.ts";
import { readPushRefusal } from "../git/push-refusal.ts";
import { lookUpRef, push } from "../git/remote.ts";
import type { WorkFacts } from "../shapes/work.ts";
import { orNothing, ProgramFailure } from "../system/program.ts";
import type { Assignment } from "./assignment.ts";
import { cloneOf } from "./assignment.ts";
import { secure } from "./commits.ts";
import type { WorkspaceState } from "./workspace.ts";

type Obstacle = FindingOf<"deliver"> & { kind: "overtaken" | "push-refused" };

/** Returns what has kept it off the branch, if anything has. */
export async function pushBranch(assignment: Assignment, commit: string, head: string): Promise<Obstacle | undefined> {
  const { work, workspace } = assignment;
  const { repo, source, base } = cloneOf(assignment);
  const remote = await source.remote(repo);
  if (!remote)
    throw new Refusal(
      "invalid",
      `${repo.path} has no remote to push to. Add \`origin\`, then say "resume ${work.number}".`,
    );
  const branch = branchOnForge(work);
  try {
    await push(
      repo.path,
      remote,
      head,
      branch,
      (await largeFilesIn(workspace.results, `${base}..${commit}`)).length > 0,
    );
  } catch (error) {
    const there = await orNothing(lookUpRef(source.folder, remote, [`refs/heads/${branch}`]));
    if (there && there.commit !== lastSeen(assignment)?.head) return { kind: "overtaken" };
    const refusal = error instanceof ProgramFailure && readPushRefusal(error.complaint);
    if (refusal) return { kind: "push-refused", ...refusal, settled: lastSeen(assignment)?.commit ?? base };
    throw new Refusal("unavailable", `${messageOf(error)}\nOnce that is fixed, say "resume ${work.number}".`);
  }
  workspace.remember({ pushed: { head, commit } });
  return undefined;
}

/** Fetches the pull request's base branch, and merges what people have pushed. Returns what to tell the Worker. */
export async function catchUpWithForge(assignment: Assignment): Promise<string | undefined> {
  const { work, workspace } = assignment;
  const { repo, source } = cloneOf(assignment);
  const { pull } = work;
  // Until a first delivery has been tried, there is nothing on the forge to catch up with.
  if (!work.repo?.forge || (!pull && Object.keys(workspace.state.relabelled).length === 0)) return undefined;
  const upstream = pull && (await source.fetchBranch(repo, pull.baseBranch));
  const isFirst = upstream && !workspace.state.upstream;
  if (upstream) {
    await inClone(await assignment.enter(), `git update-ref "refs/remotes/origin/$1" "$2"`, [
      pull.baseBranch,
      upstream,
    ]);
    workspace.remember({ upstream: { ...workspace.state.upstream, head: upstream } });
  }
  return paragraphs(
    isFirst && `The pull request is ${pull.url}. All its changes: git diff origin/${pull.baseBranch}...HEAD`,
    work.intent === "execute" && (await mergePushed(assignment)),
  );
}

/** What has been pushed cannot be taken back, so the commit must build on it. */
export async function requireBuildsOnPushed(assignment: Assignment, commit: string): Promise<void> {
  const pushed = assignment.workspace.state.pushed?.commit;
  if (!pushed || (await isAncestor(assignment.workspace.results, pushed, commit))) return;
  throw new Refusal(
    "conflict",
    `${pushed} is on the pull request, but no longer in your branch, and Drover never forces a push. Run \`git merge -s ours ${pushed}\` to keep your files as they are on top of it, and never amend or rebase what is delivered.`,
  );
}

async function mergePushed(assignment: Assignment): Promise<string | undefined> {
  const { work, workspace } = assignment;
  const { repo, source, base } = cloneOf(assignment);
  const head = await source.fetchBranch(repo, branchOnForge(work));
  const seen = lastSeen(assignment);
  if (!head || head === seen?.head) return undefined;
  const run = await assignment.enter();
  await secure(run, assignment);
  const last = seen?.commit ?? base;
  // To merge a branch that has been rewritten would bring back what was taken off it.
  const isRewritten = seen && !(await orNothing(isAncestor(source.folder, seen.head, head)));
  // What was pushed may be the Worker's own commits under other ids, as signed ones are.
  const conflicts = isRewritten
    ? await transplant(run, last, head)
    : await mergeIn(run, head, last, "Merge commits pushed to the branch");
  workspace.remember({ pushed: { head, commit: head } });
  return lines(
    "Somebody has pushed to your pull request, and their commits are now in your branch. Build on them, and do not undo them:",
    clip(
      await git(source.folder, [
        "log",
        "--stat",
        "--max-count=20",
        "--format=%h %s",
        "--ignore-missing",
        head,
        "--not",
        seen?.head ?? base,
      ]),
      3000,
    ),
    conflicts &&
      `They conflict with your changes. Resolve these files, keeping what they meant, and \`git add\` them:\n${conflicts}`,
  );
}

function lastSeen({ work, workspace }: Assignment): WorkspaceState["pushed"] {
  const given =
    work.start.kind === "pull" && work.base ? { head: work.base.commit, commit: work.base.commit } : undefined;
  return workspace.state.pushed ?? given;
}

function branchOnForge(work: WorkFacts): string {
  return work.pull?.branch ?? branchNameOf(work);
}
