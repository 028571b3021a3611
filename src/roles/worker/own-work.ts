// From an agent's step to its work item, and to that work's host.

import { startJob } from "../../agent/jobs.ts";
import type { Step, ToolOutcome } from "../../agent/tool.ts";
import type { Task } from "../../core/jobs.ts";
import type { Work } from "../../core/work.ts";
import { isAtWork } from "../../core/work.ts";
import { getWork } from "../../store/work.ts";

export function workOf({ tx, agent }: Step): Promise<Work> {
  if (!agent.work) throw new Error(`${agent.id} has no work item`);
  return getWork(tx, agent.work);
}

/** Asked before every move, so it leaves the rest of the row where it is. */
export async function isAtWorkNow({ tx, agent }: Step): Promise<boolean> {
  const work = tx.db.selectFrom("work").select("phase").where("id", "=", agent.work);
  return isAtWork(await work.executeTakeFirstOrThrow());
}

export async function runOnHost(step: Step, task: Task, background = false): Promise<ToolOutcome> {
  const job = await startJob(step.tx, await workOf(step), step.agent.id, task);
  return background ? `Started ${job}. Its result will arrive as a message.` : { job };
}
