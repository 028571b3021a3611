// From a proposal to the work items of its tasks.

import { goOnWithoutBlockers } from "../../changes/restacking.ts";
import { hasEnded } from "../../core/changes.ts";
import { Refusal } from "../../core/errors.ts";
import { lines, paragraphs } from "../../core/text.ts";
import { isOpen, readerOf, titleFrom, type Work } from "../../core/work.ts";
import { drop } from "../../requests/controls.ts";
import { keepOutOfPublic } from "../../requests/corrections.ts";
import { beginOrdered, createWork, isCoveredByRule, type NewWork } from "../../requests/start.ts";
import { namedStarts } from "../../roles/common/slots.ts";
import type { Tx } from "../../store/store.ts";
import { getWork } from "../../store/work.ts";
import { releaseFollowers } from "../../work/followers.ts";
import { tasksOf } from "../../work/items.ts";
import { repoFor } from "../../work/repos.ts";
import { supportOf } from "../../work/stacks.ts";
import { CORRECTION, steerWork } from "../../work/steer.ts";
import { rewordWork, setAfter, setUntold, shareWith, taint } from "../../work/writer.ts";
import { changedAmong, graphOf, type Proposal, type ProposedTask, type Standing } from "./proposal.ts";
import { type AgreedTask, planOf, updatePlan } from "./state.ts";

const ONE_OF_MANY =
  "It is one task of a plan, and other Workers do the others, so do only yours. If the plan's goal needs work that you doubt any task covers, name that as `needed` with your report.";

export async function standingsOf(tx: Tx, plan: Work): Promise<(Standing & { work: Work })[]> {
  const items = new Map((await tasksOf(tx, plan)).map((work) => [work.id, work]));
  return (await planOf(tx, plan)).tasks.flatMap(({ work: id, ...task }) => {
    const work = items.get(id);
    return work ? { ...task, work, brief: work.brief, is: stageOf(work) } : [];
  });
}

function stageOf({ state, change, after }: Work): Standing["is"] {
  if (hasEnded(change)) return change.status.name === "merged" ? "merged" : "dropped";
  return state === "failed" ? state : after.length > 0 ? "unstarted" : "started";
}

/** Refuses a repository or a pipeline that its person could not have named either. */
export async function orderOf(tx: Tx, plan: Work, task: ProposedTask): Promise<NewWork> {
  const { brief, pipeline } = task;
  const repo = task.repo === undefined && plan.repo ? plan.repo : await repoFor(tx, plan.origin, task.repo);
  const isAsPlanned = repo?.path === plan.repo?.path && plan.start.kind !== "pull";
  const request = { title: titleFrom(task.title), brief, intent: "execute" } as const;
  const starts = namedStarts.in(tx).flatMap((each) => ("shape" in each && each.name !== plan.category ? each : []));
  const named = starts.find(({ name }) => name === pipeline);
  if (pipeline && !named)
    throw new Refusal("invalid", `A task's pipeline is one of ${starts.map(({ name }) => name).join(", ")}, or none.`);
  const { sharedWith } = plan;
  return {
    ...request,
    repo,
    start: isAsPlanned ? plan.start : { kind: "default" },
    urgent: false,
    sharedWith,
    ...named?.shape(request),
  };
}

/** It must have been found to be sound, and to need no go or to have it. */
export async function carryOut(tx: Tx, plan: Work, proposal: Proposal): Promise<void> {
  const agreed = await standingsOf(tx, plan);
  const graph = graphOf(proposal, agreed);
  const changed = changedAmong(proposal.tasks, agreed);
  const before = await planOf(tx, plan);
  const context = lines(before.context, contextOf(proposal, agreed.length === 0));
  const tasks = new Map<string, AgreedTask>(before.tasks.map((task) => [task.key, task]));

  for (const [key, after] of graph) {
    const [task, standing] = [changed.find((each) => each.key === key), agreed.find((each) => each.key === key)];
    const earlier = after.flatMap((each) => tasks.get(each)?.work ?? []);
    if (standing?.is === "unstarted") await setAfter(tx, standing.work, earlier);
    const isPutOff = standing && task && !(await correct(tx, plan, standing.work, task));
    const work = standing?.work ?? (task && (await start(tx, plan, task, earlier, context)));
    const isRetried = standing
      ? standing.isRetried || (task !== undefined && standing.is === "failed")
      : Boolean(task?.replaces);
    if (work)
      tasks.set(key, {
        key,
        work: work.id,
        after,
        isRetried,
        isCorrectionDue: task ? isPutOff : tasks.get(key)?.isCorrectionDue,
      });
  }
  const gone = agreed.filter(({ key, is }) => !graph.has(key) && is !== "dropped");
  for (const { key, work } of gone) {
    await drop(tx, work);
    await setUntold(tx, work, proposal.drop?.includes(key) ?? false);
  }
  await updatePlan(tx, plan, { tasks: [...tasks.values()], context, proposal: null });
  for (const { work } of agreed.filter(({ key }) => graph.has(key))) await leaveDroppedTasks(tx, plan.id, work.id);
  await releaseFollowers(tx);
}

/** Takes a finished task off those that are dropped, and that its plan no longer has it need. */
export async function leaveDroppedTasks(tx: Tx, plan: Work["id"], id: Work["id"]): Promise<void> {
  const work = await getWork(tx, id);
  const under = [...work.change.parents, ...work.change.libraries];
  if (under.length === 0 || work.change.status.name === "merged" || (!isOpen(work) && !work.change.delivered)) return;
  const { tasks } = await planOf(tx, { id: plan });
  const needed = tasks.find((task) => task.work === id)?.after ?? [];
  for (const task of tasks.filter((each) => under.includes(each.work) && !needed.includes(each.key)))
    if ((await getWork(tx, task.work)).change.status.name === "dropped")
      return void (await goOnWithoutBlockers(tx, work));
}

async function start(tx: Tx, plan: Work, task: ProposedTask, earlier: Work["id"][], context: string): Promise<Work> {
  const { id, cause, origin, tainted, allowedHosts, isPublic, change } = plan;
  // What the plan itself was made on is under all its tasks.
  const wanted = { ...(await orderOf(tx, plan, task)), after: earlier.length > 0 ? earlier : change.parents };
  const hasGo = await isCoveredByRule(tx, { id: cause, origin, tainted }, wanted);
  const work = await createWork(tx, { id: cause, origin, tainted }, wanted, {
    hasGo,
    group: id,
    plan: id,
    allowedHosts,
    isPublic,
  });
  await beginOrdered(tx, work, wanted, paragraphs(ONE_OF_MANY, context));
  return work;
}

/** Returns false if its Worker is to hear later: on the old commits under it, it would make their changes again. */
async function correct(tx: Tx, plan: Work, work: Work, { brief }: ProposedTask): Promise<boolean> {
  // It hears what its plan has heard.
  if (plan.tainted) await taint(tx, work);
  await keepOutOfPublic(tx, work, plan.origin);
  await shareWith(tx, work, { ...plan.origin, audience: readerOf(plan) });
  const isRetry = brief === work.brief;
  const text = isRetry ? "Try once more, in another way than the one that failed." : lines(CORRECTION, brief);
  await rewordWork(tx, work, { brief });
  if (work.result !== null && work.state !== "failed" && (await isOutOfDate(tx, work))) return false;
  await steerWork(tx, work, { text, isInformation: isRetry });
  return true;
}

/** Returns whether any was passed on. */
export async function passOnDueCorrections(tx: Tx, plan: Work): Promise<boolean> {
  const { tasks } = await planOf(tx, plan);
  let hasPassedOn = false;
  for (const task of tasks.filter(({ isCorrectionDue }) => isCorrectionDue)) {
    const work = await getWork(tx, task.work);
    if (hasEnded(work.change) || work.state === "stopped" || (work.state !== "failed" && (await isOutOfDate(tx, work))))
      continue;
    task.isCorrectionDue = false;
    await updatePlan(tx, plan, { tasks });
    await steerWork(tx, work, { text: lines(CORRECTION, work.brief) });
    hasPassedOn = true;
  }
  return hasPassedOn;
}

async function isOutOfDate(tx: Tx, work: Work): Promise<boolean> {
  return work.change.mend !== null || ["moving", "changed"].includes(await supportOf(tx, work));
}

function contextOf({ goal, assumptions = [] }: Proposal, isFirst: boolean): string {
  return lines(
    isFirst && goal && `The plan's goal: ${goal}`,
    assumptions.length > 0 &&
      lines("The person has agreed to these assumptions:", ...assumptions.map((each) => `- ${each}`)),
  );
}
