// Agents, jobs and work items that should be moving, and are not.

import { endJob, findJob, openJobs } from "../../agent/jobs.ts";
import { waitingMail } from "../../agent/mailbox.ts";
import { isDamaged, mend } from "../../agent/mending.ts";
import { advanceChange } from "../../changes/delivery.ts";
import type { Agent } from "../../core/agents.ts";
import type { LoggedError } from "../../core/errors.ts";
import type { WorkId } from "../../core/ids.ts";
import { ROUTER, WATCHDOG } from "../../core/ids.ts";
import type { Job } from "../../core/jobs.ts";
import type { Work } from "../../core/work.ts";
import { isAtWork } from "../../core/work.ts";
import { isDayCapped } from "../../permissions/caps.ts";
import type { Tx } from "../../store/store.ts";
import { selectWork } from "../../store/work.ts";
import { findBase } from "../../work/effects.ts";
import { routerItems } from "../../work/router-mail.ts";
import { tellWorker } from "../../work/telling.ts";
import { applyToWork } from "../../work/writer.ts";
import type { Symptom } from "./symptom.ts";

const LOST =
  "Your workspace was lost, and has been rebuilt from your last checked commit, or else from the base commit. " +
  "Anything newer is gone: look at what is there, and redo the rest.";

/** What the hosts say of themselves. */
export interface Scene {
  /** Those that take jobs. */
  present: string[];
  missing: WorkId[];
  errors: LoggedError[];
  hasModel: boolean;
}

export async function examineStalls(tx: Tx, { present, missing, errors, hasModel }: Scene): Promise<Symptom[]> {
  const { db } = tx;
  const items = await selectWork({ db }).where("state", "in", ["queued", "running"]).execute();
  const jobs = await db.selectFrom("jobs").selectAll().where("state", "<>", "ended").execute();
  const working = items.filter(isAtWork);
  const agents = await db
    .selectFrom("agents")
    .selectAll()
    .where("id", "in", [ROUTER, WATCHDOG, ...working.map(({ worker }) => worker)])
    .execute();
  const subagents = await db
    .selectFrom("agents")
    .selectAll()
    .where("work", "in", ["wrk_", ...working.map(({ id }) => id)])
    .where("job", "is not", null)
    .execute();
  const running = new Set((await db.selectFrom("rings").select("agent").execute()).map(({ agent }) => agent));
  const isCapped = await isDayCapped(tx);

  const found: (Symptom | undefined)[] = jobs.map((job) => examineJob(tx, job, present));
  for (const work of items)
    found.push(
      examineWork(
        tx,
        work,
        jobs.some((job) => job.work === work.id),
        missing.includes(work.id),
      ),
    );
  for (const agent of [...agents, ...subagents.filter(({ job }) => jobs.some(({ id }) => id === job))]) {
    const isSuspect = agent.work === null || errors.some(({ doing }) => doing.includes(agent.id));
    const isHeldUp = agent.work === null && (isCapped || !hasModel);
    const broken = isSuspect && (await findDamaged(tx, agent));
    if (broken) found.push(damaged(tx, broken));
    else if (!isHeldUp && !running.has(agent.id))
      found.push(
        await examineSleeper(
          tx,
          agent,
          working.find(({ worker }) => worker === agent.id),
        ),
      );
  }
  return found.filter((each) => each !== undefined);
}

function examineJob(tx: Tx, { id, work, host, state }: Job, present: string[]): Symptom | undefined {
  if (state !== "queued" || !present.includes(host ?? "")) return undefined;
  return { fault: "job", subject: id, work, mark: state, text: `No host took ${id}.`, repair: () => tx.signal("jobs") };
}

function examineWork(tx: Tx, work: Work, hasJob: boolean, isMissing: boolean): Symptom | undefined {
  const { id, phase, repo, base } = work;
  const about = { subject: id, work: id };
  if (isAtWork(work) && isMissing) {
    const repair = async (): Promise<void> => {
      await applyToWork(tx, work, { type: "set-back", why: "the workspace was lost" });
      await tellWorker(tx, work, LOST, "wake");
    };
    return { ...about, fault: "workspace", text: `The workspace of ${id} was gone.`, repair };
  }
  if (hasJob) return undefined;
  const stalled = (where: string, repair: () => Promise<void>): Symptom => ({
    ...about,
    fault: "stalled-work",
    text: `${id} stood still before ${where}.`,
    mark: where,
    repair,
  });
  if (phase.name === "queued") return repo && !base ? stalled("its start", () => findBase(tx, work)) : undefined;
  if (phase.name === "delivering")
    return work.change.holds ? undefined : stalled("its delivery", () => advanceChange(tx, work));
  return isAtWork(work)
    ? undefined
    : stalled("its first step", () => applyToWork(tx, work, { type: "set-back", why: "it had stalled" }));
}

/** The Router may be failing on the transcript that its next mail is for. */
async function findDamaged(tx: Tx, agent: Agent): Promise<Agent | undefined> {
  const [next] = agent.id === ROUTER ? await routerItems(tx, "waiting") : [];
  const other = next && next.audience !== agent.audience && { ...agent, audience: next.audience, calls: [] };
  if (await isDamaged(tx, agent)) return agent;
  return other && (await isDamaged(tx, other)) ? other : undefined;
}

function damaged(tx: Tx, agent: Agent): Symptom {
  const { id, work } = agent;
  return {
    fault: "transcript",
    subject: id,
    work,
    text: `The transcript of ${id} was damaged.`,
    repair: () => mend(tx, agent),
  };
}

/** `work` is given for a Worker. */
async function examineSleeper(tx: Tx, agent: Agent, work: Work | undefined): Promise<Symptom | undefined> {
  const { id, awaiting, due, calls, epoch } = agent;
  const about = { subject: id, work: agent.work, mark: String(epoch) };
  const job = awaiting ? await findJob(tx, awaiting) : undefined;
  if (job?.state === "ended") {
    const repair = (): Promise<void> => endJob(tx, job, { ok: job.ok ?? false, text: job.output });
    return { ...about, fault: "unread-mail", text: `${id} never got the result of ${job.id}.`, repair };
  }
  const mail = await waitingMail(tx, id);
  const shouldRun = job
    ? mail.some(({ urgency }) => urgency === "interrupt")
    : due || calls.length > 0 || mail.some(({ urgency }) => urgency !== "ride");
  if (shouldRun)
    return { ...about, fault: "unread-mail", text: `${id} slept with mail unread.`, repair: () => tx.wake(id) };
  if (!work || (await openJobs(tx, { work: work.id })).length > 0) return undefined;
  const nudge = (): Promise<void> => tellWorker(tx, work, "Nothing is running. Go on, or end with `report`.", "wake");
  return { ...about, fault: "stalled-work", text: `${id} slept with nothing to wake it.`, repair: nudge };
}
