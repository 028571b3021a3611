// What a Planner proposes, and whether that is a graph that can be run. Pure.

import { z } from "zod";
import { Refusal } from "../../core/errors.ts";
import { listed } from "../../core/text.ts";

export const MOST_TASKS = 100;
/** Of a failed task that is split without asking. */
const MOST_PIECES = 5;

const key = z.string().trim().min(1).max(60);
const sentence = z.string().trim().min(1).max(600);

export const proposal = z.object({
  tasks: z.array(
    z.object({
      key: key.describe(
        "A short name, such as `schema`. After the go, a known key changes that task, or tries a failed one again",
      ),
      title: z.string().trim().min(1).max(1000).describe("A few words, like a commit subject"),
      brief: z.string().trim().min(1).max(20_000),
      after: z.array(key).optional().describe("The keys of the tasks whose code it needs"),
      repo: z.string().optional().describe("Only if it is not yours"),
      pipeline: z
        .string()
        .optional()
        .describe("`quick` has a change to code reviewed. Give another only if the person has named it"),
      replaces: key.optional().describe("To split a failed task: its key, on each piece"),
    }),
  ),
  goal: sentence
    .optional()
    .describe("What all the tasks add up to, in a sentence or two. After the go: why the plan must change"),
  assumptions: z.array(sentence).max(20).optional().describe("Choices that you have made, and they may not expect"),
  questions: z.array(sentence).max(20).optional().describe("Each with what happens if they only say go"),
  drop: z.array(key).optional().describe("After the go: the keys of tasks that are no longer wanted"),
});

export type Proposal = z.output<typeof proposal>;
export type ProposedTask = Proposal["tasks"][number];

/** A task that was agreed to earlier, as it stands now. */
export interface Standing {
  key: string;
  after: string[];
  brief: string;
  is: "unstarted" | "started" | "failed" | "merged" | "dropped";
  isRetried: boolean;
}

/** All the tasks that remain, each after those that it needs. Refuses what cannot be run. */
export function graphOf({ tasks, drop = [] }: Proposal, agreed: Standing[]): Map<string, string[]> {
  const known = new Map(agreed.map((task) => [task.key, task]));
  const keys = tasks.map((task) => task.key);
  if (tasks.length + drop.length === 0) throw refuse("It has no task. If nothing is to be done, say so with `report`.");
  const total = new Set([...known.keys(), ...keys]).size;
  if (total > MOST_TASKS)
    throw refuse(
      `It has ${total} tasks, and the limit is ${MOST_TASKS}. Join some, or plan the first part and say what is left.`,
    );
  const twice = [...keys, ...drop].find((each, index, all) => all.indexOf(each) < index);
  if (twice) throw refuse(`The key "${twice}" stands twice.`);
  const replaced = tasks.flatMap(({ replaces }) => replaces ?? []);
  const unknown = [
    ...[...drop, ...replaced].filter((each) => !known.has(each)),
    ...tasks.flatMap(({ after = [] }) => after).filter((each) => !known.has(each) && !keys.includes(each)),
  ];
  if (unknown.length > 0)
    throw refuse(
      `No task has the key ${listed(
        [...new Set(unknown)].map((each) => `"${each}"`),
        "disjunction",
      )}.`,
    );
  for (const task of tasks) requireChangeable(task, known);
  const merged = drop.find((each) => known.get(each)?.is === "merged");
  if (merged) throw refuse(`"${merged}" is merged. Add a task that undoes it.`);

  const edges = new Map(agreed.map((task) => [task.key, task.after]));
  for (const { key, after, replaces } of tasks)
    edges.set(key, [...(after ?? edges.get(key) ?? []), ...(known.get(replaces ?? "")?.after ?? [])]);
  const stillDropped = agreed.flatMap(({ key, is }) => (is === "dropped" && !keys.includes(key) ? key : []));
  return inOrder(
    edges,
    new Set([...drop, ...replaced, ...stillDropped]),
    Map.groupBy(tasks, ({ replaces }) => replaces),
  );
}

function requireChangeable(task: ProposedTask, known: Map<string, Standing>): void {
  const [before, replaced] = [known.get(task.key), known.get(task.replaces ?? "")];
  if (replaced && (replaced.is !== "failed" || before))
    throw refuse("`replaces` is for the pieces of a failed task, and each needs a new key.");
  if (before?.is === "merged" && before.brief !== task.brief)
    throw refuse(`"${task.key}" is merged. Add a task that changes it.`);
  if (before && before.is !== "unstarted" && task.after?.some((each) => !before.after.includes(each)))
    throw refuse(
      `"${task.key}" has started, so it can come after no further task. Drop it, and add it under a new key.`,
    );
}

/** What needed a task that is `gone` needs its pieces, or else whatever that one needed. */
function inOrder(
  edges: Map<string, string[]>,
  gone: Set<string>,
  pieces: Map<string | undefined, ProposedTask[]>,
): Map<string, string[]> {
  const ordered = new Map<string, string[]>();
  const visit = (key: string, path: string[]): void => {
    if (path.includes(key))
      throw refuse(
        `Its tasks wait for each other in a circle: ${[...path.slice(path.indexOf(key)), key].join(" → ")}.`,
      );
    if (ordered.has(key)) return;
    const needed = pieces.get(key)?.map((piece) => piece.key) ?? edges.get(key) ?? [];
    for (const each of needed) visit(each, [...path, key]);
    ordered.set(key, [...new Set(needed.flatMap((each) => (gone.has(each) ? (ordered.get(each) ?? []) : each)))]);
  };
  for (const key of edges.keys()) visit(key, []);
  return new Map([...ordered].filter(([key]) => !gone.has(key)));
}

/** Those that are new, have another brief, or are to be tried again. */
export function changedAmong(tasks: ProposedTask[], agreed: Standing[]): ProposedTask[] {
  return tasks.filter((task) => {
    const before = agreed.find(({ key }) => key === task.key);
    return before?.brief !== task.brief || before.is === "failed" || before.is === "dropped";
  });
}

/**
 * By itself, a Planner may try a failed task once more, or split it. On a person's word it may also change and drop
 * tasks. Any other new task is beyond what was agreed.
 */
export function needsGo({ tasks, drop = [] }: Proposal, agreed: Standing[], isOnPersonsWord: boolean): boolean {
  const standingOf = (name: string | undefined): Standing | undefined => agreed.find(({ key }) => key === name);
  const isAllowed = ({ key, replaces }: ProposedTask): boolean => {
    const before = standingOf(replaces ?? key);
    if (!before || tasks.filter((each) => replaces && each.replaces === replaces).length > MOST_PIECES) return false;
    return isOnPersonsWord || (before.is === "failed" && !before.isRetried);
  };
  return !changedAmong(tasks, agreed).every(isAllowed) || (drop.length > 0 && !isOnPersonsWord);
}

function refuse(problem: string): Refusal {
  return new Refusal("invalid", `The plan is refused. ${problem}`);
}
