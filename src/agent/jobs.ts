// A job is a row. Its result commits once, by its id, whatever has become of its agent's run.

import { markChanged } from "../context/indexing.ts";
import { inline } from "../context/window/inline.ts";
import { OUTSIDE } from "../core/errands.ts";
import { type AgentId, type JobId, newId, type WorkId } from "../core/ids.ts";
import { type Job, type JobResult, PAGE_CHARACTERS, type Task } from "../core/jobs.ts";
import { lines } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { describeTask } from "../jobs/kinds.ts";
import type { Tx } from "../store/store.ts";
import { getAgent, halt } from "./agents.ts";
import { post } from "./mailbox.ts";
import { showPicture } from "./pictures.ts";
import { answerCall } from "./transcript.ts";

export async function startJob(tx: Tx, work: Work, agent: AgentId | null, task: Task): Promise<JobId> {
  const id = newId("job");
  const place =
    task.kind === "subagent"
      ? ({ host: null, state: "running" } as const)
      : ({ host: task.kind === "errand" ? OUTSIDE : work.host, state: "queued" } as const);
  await tx.db
    .insertInto("jobs")
    .values({ id, work: work.id, agent, task, ok: null, output: "", ...place })
    .execute();
  tx.signal(task.kind === "errand" ? "errands" : "jobs");
  return id;
}

export function findJob({ db }: Tx, id: JobId): Promise<(Job & { at: Date }) | undefined> {
  return db.selectFrom("jobs").selectAll().where("id", "=", id).executeTakeFirst();
}

export function openJobs({ db }: Tx, filter: { work: WorkId } | { agent: AgentId } | { host: string }): Promise<Job[]> {
  const query = db.selectFrom("jobs").selectAll().where("state", "<>", "ended");
  return query
    .where((eb) => eb.and(filter))
    .orderBy("seq")
    .execute();
}

export async function claimJobs({ db }: Tx, host: string): Promise<Job[]> {
  const query = db.updateTable("jobs").set({ state: "running" }).where("host", "=", host).where("state", "=", "queued");
  return (await query.returningAll().execute()).sort((a, b) => a.seq - b.seq);
}

export async function requeueJob({ db }: Tx, id: JobId): Promise<void> {
  await db.updateTable("jobs").set({ state: "queued" }).where("id", "=", id).execute();
}

export async function reassignJob(tx: Tx, id: JobId, host: string): Promise<void> {
  await tx.db.updateTable("jobs").set({ state: "queued", host }).where("id", "=", id).execute();
  tx.signal("jobs");
}

export async function recordProgress({ db }: Tx, id: JobId, output: string): Promise<void> {
  await db.updateTable("jobs").set({ output }).where("id", "=", id).where("state", "=", "running").execute();
}

/** Ends the job and tells its agent: as the result of the call that waits for it, or else as mail. */
export async function endJob(
  tx: Tx,
  job: Job,
  { ok, text, finding }: JobResult,
  byMail: "interrupt" | "wake" | "ride" | "never" = "interrupt",
): Promise<void> {
  await tx.db
    .updateTable("jobs")
    .set({ state: "ended", ok, output: text, endedAt: new Date() })
    .where("id", "=", job.id)
    .execute();
  tx.trace(`${job.id} of ${job.work} (${job.task.kind}) has ${ok ? "finished" : "failed"}.`);
  if (!job.agent) return;
  if (job.task.kind === "command") await markChanged(tx, [job.id]);
  const agent = await getAgent(tx, job.agent);
  if (finding?.kind === "picture") await showPicture(tx, agent, job.work, finding);
  // A page is cut to size already, and may have guides after it.
  const shown = inline(
    job.id,
    text,
    job.task.kind === "read" ? 2 * (job.task.room ?? PAGE_CHARACTERS.least) : undefined,
  );
  if (agent.awaiting === job.id) {
    await answerCall(tx, agent, { ok, text: shown, found: finding?.kind });
    tx.wake(agent.id);
  } else if (byMail !== "never") {
    const heading = `${job.id} (${describeTask(tx, job.task)}) has ${ok ? "finished" : "failed"}:`;
    await post(tx, {
      agent: agent.id,
      audience: agent.audience,
      kind: "result",
      text: lines(heading, shown),
      urgency: byMail,
    });
  }
}

/** Ends the job now, with every job and subagent below it. Its host sees that, and kills the process. */
export async function killJob(tx: Tx, job: Job, why: string, byMail: "ride" | "never" = "ride"): Promise<void> {
  await endJob(tx, job, { ok: false, text: lines(job.output, `[Killed: ${why}.]`) }, byMail);
  tx.signal("jobs");
  await dismissBelow(tx, job, why);
}

/** Its host has done its part. It stays open, for code to end. */
export async function takeFromHost({ db }: Tx, { id }: Job): Promise<void> {
  await db.updateTable("jobs").set({ host: null }).where("id", "=", id).execute();
}

export async function dismissBelow(tx: Tx, job: Job, why: string): Promise<void> {
  const subagent = await tx.db
    .selectFrom("agents")
    .select("id")
    .where("work", "=", job.work)
    .where("job", "=", job.id)
    .executeTakeFirst();
  if (subagent) await dismiss(tx, subagent.id, why);
}

export async function dismiss(tx: Tx, agent: AgentId, why: string): Promise<void> {
  await halt(tx, agent);
  for (const job of await openJobs(tx, { agent })) await killJob(tx, job, why);
}

/** For a job of code's own that recurs, and of which nothing is worth keeping. */
export async function deleteJob({ db }: Tx, id: JobId): Promise<void> {
  await db.deleteFrom("jobs").where("id", "=", id).execute();
}
