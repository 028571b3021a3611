import type { FindingOf, HostTask } from "../../core/jobs.ts";
import { branchNameOf } from "../../core/work.ts";
import { relabel } from "../git/attribution.ts";
import { commitAt, userGit } from "../git/git.ts";
import { copyLargeFiles } from "../git/lfs.ts";
import { gitFolderOf, placeBranch, takeCommit } from "../git/repository.ts";
import type { Assignment } from "./assignment.ts";
import { cloneOf } from "./assignment.ts";
import { newsFromPerson } from "./checkout.ts";
import { replacementOfBase } from "./moved-base.ts";
import { takenFromBranches } from "./other-branches.ts";
import { pushBranch } from "./pull-branch.ts";

/** Puts a checked commit on a branch in the user's repository, and on its forge. Doing it twice is the same as doing it once. */
export async function deliver(
  assignment: Assignment,
  { commit, under = [] }: HostTask & { kind: "deliver" },
): Promise<FindingOf<"deliver">> {
  if (await newsFromPerson(assignment)) return { kind: "overtaken" };
  const replacement = await replacementOfBase(assignment);
  if (replacement) return { kind: "base-gone", replacement };
  const { work, workspace } = assignment;
  const { repo, base, foundation, author, source, user } = cloneOf(assignment);
  const { results, state } = workspace;
  await takeCommit(repo.path, results, commit);
  await copyLargeFiles(results, await gitFolderOf(repo.path));
  const { byPerson, relabelled } = state;
  for (const parent of under) relabelled[parent.commit] = await headHere(assignment, parent.head);
  const range = `${foundation}..${commit}`;
  const taken = (await takenFromBranches(assignment, commit)).filter((each) => each !== base);
  const others = [
    state.pushed?.head,
    state.upstream?.merged,
    ...taken,
    ...Object.values(work.base?.stack?.under ?? {}),
  ];
  const pushed = others.filter((each) => each !== undefined);
  const isForUser = work.origin.person.id === user;
  const head =
    (await relabel(repo.path, results, range, { author, isForUser, byPerson, pushed, relabelled })) ?? commit;
  workspace.remember({ relabelled });
  const obstacle = work.repo?.forge ? await pushBranch(assignment, commit, head) : undefined;
  if (obstacle?.kind === "push-refused") {
    const settled = [relabelled[base] ?? base, ...pushed, ...under.map((parent) => parent.head)];
    return { ...obstacle, reason: await takeBackLabels(assignment, head, settled, obstacle.reason) };
  }
  if (obstacle) return obstacle;
  const branch = await placeBranch(repo.path, work.delivered?.branch ?? branchNameOf(work), head, work.delivered?.head);
  const template = work.repo?.forge ? await source.pullRequestTemplate(foundation) : undefined;
  return { kind: "delivered", delivered: { branch, commit, head, base: relabelled[base], template } };
}

/**
 * The next try labels the refused commits afresh, since the author or the signing may be what gets mended. Returns the
 * reason with the ids that they have in the Worker's clone.
 */
async function takeBackLabels(
  assignment: Assignment,
  head: string,
  settled: string[],
  reason: string,
): Promise<string> {
  const { workspace } = assignment;
  const refused = await userGit(cloneOf(assignment).repo.path, [
    "rev-list",
    "--ignore-missing",
    head,
    "--not",
    ...settled,
  ]);
  const labels = Object.entries(workspace.state.relabelled);
  workspace.remember({ relabelled: Object.fromEntries(labels.filter(([, label]) => !refused.includes(label))) });
  return labels.reduce((text, [own, label]) => text.replaceAll(label, own), reason);
}

/** Another node may have delivered it. */
async function headHere(assignment: Assignment, head: string): Promise<string> {
  const { repo, source } = cloneOf(assignment);
  if (await commitAt(repo.path, head)) return head;
  await source.obtain(repo, head);
  await takeCommit(repo.path, source.folder, head);
  return head;
}
