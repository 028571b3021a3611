// What each effect of a work item's transition does to its agents, its jobs and its decisions.

import { halt } from "../agent/agents.ts";
import { dismiss, killJob, openJobs, startJob } from "../agent/jobs.ts";
import { dropResults } from "../agent/mailbox.ts";
import type { AgentId } from "../core/ids.ts";
import type { Job } from "../core/jobs.ts";
import type { Work } from "../core/work.ts";
import { withdrawAt } from "../decisions/decisions.ts";
import { hostJobOf } from "../hosts/kinds/all.ts";
import type { Tx } from "../store/store.ts";
import { startErrand } from "./errands.ts";
import { gather, notify } from "./hooks.ts";
import { kindOf } from "./kinds.ts";
import { stackingOn } from "./stacks.ts";
import type { WorkEffect } from "./transition.ts";

export async function carryOut(tx: Tx, work: Work, effect: WorkEffect): Promise<void> {
  const kill = async (why: string, isDue: (job: Job) => boolean): Promise<void> => {
    for (const job of await openJobs(tx, { work: work.id })) if (isDue(job)) await killJob(tx, job, why);
  };
  switch (effect.type) {
    case "find-base":
      if ((await openJobs(tx, { work: work.id })).length === 0) await findBase(tx, work);
      return;
    case "prepare":
      if (!(await openJobs(tx, { work: work.id })).some(({ task }) => task.kind === "prepare"))
        await startJob(tx, work, null, { kind: "prepare" });
      return;
    case "wake":
      return wakeAgents(tx, work);
    case "settle":
      await dropResults(tx, work.worker);
      return kill("the work was done", ({ agent }) => agent === work.worker);
    case "pause":
      // Its commands run on.
      for (const id of await agentsOf(tx, work)) await halt(tx, id);
      return kill(
        "the work was paused, so ask for this again",
        ({ task }) => task.kind === "prepare" || task.kind === "submit",
      );
    case "drop-checks":
      return kill(
        "a new message came, so report `done` again once you have acted on it",
        ({ task, state }) =>
          task.kind === "submit" ||
          task.kind === "update" ||
          task.kind === "undo" ||
          (task.kind === "deliver" && state === "queued"),
      );
    case "interrupt":
      await dismiss(tx, work.worker, effect.why);
      return kill(effect.why, ({ task }) => task.kind === "prepare");
    case "wind-up":
      await dismiss(tx, work.worker, effect.why);
      return kill(effect.why, (job) => !outlivesWork(job));
    case "withdraw":
      return void (await withdrawAt(tx, work.id, ...effect.at));
    case "announce":
      // Its kind goes first, since what that does may decide whether a go is asked for.
      await kindOf(tx, work).onNews?.(tx, work, effect.news);
      return notify(tx, (hooks) => hooks.onNews?.(tx, work, effect.news));
  }
}

/** Whose a pull request is must be known before its files are touched. */
export async function findBase(tx: Tx, work: Work): Promise<void> {
  const { start, change, repo } = work;
  if (start.kind === "pull" && !change.pull && repo?.forge)
    await startErrand(tx, work, { kind: "look-up", on: repo.forge, number: start.number });
  else
    await startJob(tx, work, null, {
      kind: "pin",
      cited: await gather(tx, (hooks) => hooks.filesToHash?.(tx, work)),
      stacking: change.parents.length > 0 ? await stackingOn(tx, change.parents) : undefined,
    });
}

export async function wakeAgents(tx: Tx, work: Pick<Work, "id">): Promise<void> {
  for (const id of await agentsOf(tx, work)) tx.wake(id);
}

async function agentsOf({ db }: Tx, work: Pick<Work, "id">): Promise<AgentId[]> {
  return (await db.selectFrom("agents").select("id").where("work", "=", work.id).execute()).map(({ id }) => id);
}

/** A delivery that has begun takes a moment, and what it did must be recorded. */
function outlivesWork({ task, state, agent }: Job): boolean {
  if (task.kind === "errand")
    return agent === null && task.errand.kind !== "look-up" && (task.errand.kind !== "publish" || state === "running");
  if (task.kind === "subagent") return false;
  return hostJobOf(task).outlivesWork ?? (task.kind === "deliver" && state === "running");
}
