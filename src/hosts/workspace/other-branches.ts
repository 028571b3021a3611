// Gives a clone the repository's other branches, to compare with and to merge.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { inClone } from "../clone/clone.ts";
import { git } from "../git/git.ts";
import type { Run } from "../sandbox/command.ts";
import { plainFolder, writePlainFile } from "../system/folders.ts";
import { orNothing } from "../system/program.ts";
import { type Assignment, cloneOf } from "./assignment.ts";

/** A slow remote holds nobody up for longer. The fetch goes on, for the next who asks. */
const PATIENCE_MS = 5000;
const USES_BRANCHES = /\bgit\b.*\b(fetch|pull|merge|rebase|origin)\b/;

/** Unlike `git update-ref`, this writes one file however many branches there are. */
const REPLACE_REMOTES = `cd .git; touch packed-refs
{ grep -v -e '^#' -e ' refs/remotes/' packed-refs || true; cat; } > packed-refs.new
mv packed-refs.new packed-refs; rm -rf refs/remotes; mkdir -p refs/remotes/origin
[ -z "$1" ] || echo "ref: refs/remotes/origin/$1" > refs/remotes/origin/HEAD`;

/** For a fresh copy of a template, before its sandbox starts. */
export async function addOrigin(assignment: Assignment): Promise<void> {
  const { branches, source } = cloneOf(assignment);
  const { folder } = assignment.workspace.site;
  const settings = await readFile(join(await plainFolder(folder, "files/.git"), "config"), "utf8");
  const origin = `[remote "origin"]\n\turl = ${JSON.stringify(branches.folder)}\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n`;
  await writePlainFile(folder, "files/.git/config", settings + origin);
  const borrowed = [source.objects[0], join(branches.folder, "objects")];
  await writePlainFile(folder, "files/.git/objects/info/alternates", `${borrowed.join("\n")}\n`);
  assignment.workspace.givenBranches = undefined;
}

/** Never fails: work can go on with the branches as they were last seen. */
export async function refreshBranches(assignment: Assignment): Promise<void> {
  const { branches, repo, source, foundation } = cloneOf(assignment);
  const look = source.obtain(repo, foundation).then(() => branches.refresh(repo));
  await Promise.race([orNothing(look), sleep(PATIENCE_MS, undefined, { ref: false })]);
}

export async function giveBranches(run: Run, assignment: Assignment): Promise<void> {
  const { workspace } = assignment;
  const { branches } = cloneOf(assignment);
  const { defaultBranch = "" } = branches;
  const refs = branches.refs.map((line) => `${line}\n`).join("");
  if (!workspace.state.hasOrigin || refs === workspace.givenBranches) return;
  const head = branches.headOf(defaultBranch) ? defaultBranch : "";
  // A clone that is too broken for this is its Worker's to mend.
  await orNothing(inClone(run, REPLACE_REMOTES, [head], refs));
  workspace.givenBranches = refs;
}

export async function freshenBranchesFor(command: string, run: Run, assignment: Assignment): Promise<void> {
  if (!assignment.project || !USES_BRANCHES.test(command)) return;
  await refreshBranches(assignment);
  await giveBranches(run, assignment);
}

/** The head of the branch that the work started from, as its clone may have seen it. */
export function headOfStart(assignment: Assignment): string | undefined {
  const { start } = assignment.work;
  const { branches } = cloneOf(assignment);
  const name = start.kind === "branch" ? start.name : start.kind === "default" ? branches.defaultBranch : undefined;
  return name && branches.headOf(name);
}

/** Where the commit that the work starts from has left the branch that it is meant for. */
export async function forkPointOf(assignment: Assignment): Promise<{ branch: string; commit: string } | undefined> {
  const { start, pull } = assignment.work;
  const { branches, source, foundation: base } = cloneOf(assignment);
  const branch = (start.kind === "pull" && pull?.baseBranch) || branches.defaultBranch;
  const head = start.kind !== "default" && branch && branches.headOf(branch);
  const commit = head && (await orNothing(git(source.folder, ["merge-base", head, base])));
  return branch && commit && commit !== base ? { branch, commit } : undefined;
}

/** The newest commits of the work's history that come from other branches. */
export async function takenFromBranches(assignment: Assignment, commit: string): Promise<string[]> {
  const { branches, base } = cloneOf(assignment);
  const input = branches.commits.map((head) => `^${head}\n`);
  const listed = await git(
    assignment.workspace.results,
    ["rev-list", "--boundary", "--ignore-missing", "--stdin", `${base}..${commit}`],
    { input: input.join("") },
  );
  // After a fast-forward none is the work's own, so there is no boundary.
  if (!listed) return [commit];
  return listed.split("\n").flatMap((line) => (line.startsWith("-") ? line.slice(1) : []));
}
