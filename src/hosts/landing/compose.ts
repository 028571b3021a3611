// Makes the commits that a target gets. Only labels and parents are chosen here: each change ends on the tree of its step.

import type { Habit } from "../../core/landing.ts";
import type { Author } from "../../core/repos.ts";
import { paragraphs } from "../../core/text.ts";
import { relabel } from "../git/attribution.ts";
import { conform } from "../git/conventions.ts";
import { git, isAncestor } from "../git/git.ts";
import { takeCommit } from "../git/repository.ts";
import { type Original, originalsOfEach, squashed } from "../git/squash.ts";
import { settledAt } from "../git/target.ts";
import { type CommitLabels, commitTree, mergeTrees } from "../git/three-way.ts";
import { type Assignment, cloneOf } from "../workspace/assignment.ts";
import type { Assembly, Step } from "./assembly.ts";
import { habitOf } from "./habit.ts";

const COMMITS_FOR_HABIT = 30;
const COMMITS_SEARCHED = 1000;

/** Drover's own squashes look like commits that were rebased, so people's commits count while there are any. */
export async function findHabit({ folder, tip }: Assembly, { email }: Author): Promise<Habit> {
  const format = "--format=%P%x00%ae%x00%s";
  const log = await git(folder, ["log", "--first-parent", `--max-count=${COMMITS_SEARCHED}`, format, tip.tip]);
  const commits = log.split("\n").map((line) => {
    const [parents = "", by, subject = ""] = line.split("\0");
    return { parents: parents.split(" ").length, by, subject };
  });
  const byPeople = commits.filter(({ by }) => by !== email);
  return habitOf((byPeople.length > 0 ? byPeople : commits).slice(0, COMMITS_FOR_HABIT));
}

/** Returns the target's head after each step. The user's repository has them afterwards, signed if its user signs. */
export async function compose(
  assignment: Assignment,
  assembly: Assembly,
  steps: Step[],
  habit: Habit,
): Promise<string[]> {
  const { repo, author, source, user } = cloneOf(assignment);
  const { folder, tip, tipTree } = assembly;
  const subjects = (await source.recentCommits(tip.tip, author)).map(({ subject }) => subject);
  const originals = await originalsOfEach(
    folder,
    steps.map(({ member }) => member),
  );
  const byPerson: string[] = [];
  const commit = async (tree: string, parents: string[], labels: CommitLabels): Promise<string> => {
    const id = await commitTree(folder, tree, parents, { ...labels, committer: author });
    if (labels.author.email !== author.email) byPerson.push(id);
    return id;
  };

  const replay = async (head: string, own: Original[], wanted: string): Promise<string | undefined> => {
    let [top, tree] = [head, ""];
    for (const each of own) {
      const merged = await mergeTrees(folder, { base: each.parents[0] ?? "", commit: each.id, onto: top });
      if (merged.conflicts.length > 0) return undefined;
      ({ tree } = merged);
      top = await commit(tree, [top], each);
    }
    return tree === wanted ? top : undefined;
  };

  const land = async (head: string, { member, tree }: Step): Promise<string> => {
    const own = originals.get(member) ?? [];
    const isLinear = own.every(({ parents }) => parents.length === 1);
    const title = conform(member.title ?? "Land a change", subjects);
    const squash = (): Promise<string> => commit(tree, [head], squashed(own, title, author));
    if (habit === "merge") {
      // Any other history could bring along commits that were never approved, or were taken off the target.
      const side = isLinear && (await isAncestor(folder, member.base, head)) ? member.commit : await squash();
      return commit(tree, [head, side], {
        message: paragraphs(`Merge branch '${member.delivered?.branch}'`, title),
        author,
      });
    }
    const keepsCommits = isLinear && (habit === "rebase" || own.length === 1);
    if (keepsCommits && member.base === head) return member.commit;
    return (keepsCommits && own.length > 1 && (await replay(head, own, tree))) || squash();
  };

  const heads: string[] = [];
  for (const [index, step] of steps.entries()) {
    const head = heads.at(-1) ?? tip.tip;
    heads.push(step.tree === (steps[index - 1]?.tree ?? tipTree) ? head : await land(head, step));
  }
  const last = heads.at(-1) ?? tip.tip;
  if (last === tip.tip) return heads;
  await takeCommit(repo.path, folder, last);
  const relabelled: Record<string, string> = {};
  const pushed = [...settledAt(tip), ...steps.flatMap(({ member }) => member.delivered?.head ?? [])];
  const areForUser = steps.map(({ member }) => (member.requester ?? user) === user);
  // Once for each run of changes with the same co-author, since each call skips what is relabelled already.
  for (const [index, isForUser] of areForUser.entries())
    if (isForUser !== areForUser[index + 1])
      await relabel(repo.path, folder, heads[index] ?? last, { author, isForUser, byPerson, pushed, relabelled });
  return heads.map((head) => relabelled[head] ?? head);
}
