// Only so many work items run at once. The rest wait their turn: urgent work first, then the oldest, and guesses last.

import { dismiss, killJob, openJobs, startJob } from "../agent/jobs.ts";
import { isSpeculative } from "../core/guesses.ts";
import type { Work } from "../core/work.ts";
import { citedIn } from "../features/lessons/topics.ts";
import { SPECULATIVE } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { startErrand } from "./errands.ts";
import { getWork, moveTo, updateWork } from "./items.ts";

export async function admitQueued(tx: Tx, atOnce: number, guessShare: number): Promise<void> {
  const running = await tx.db
    .selectFrom("work")
    .select(["id", SPECULATIVE.as("isGuess")])
    .where("state", "=", "running")
    .orderBy("seq")
    .execute();
  const guesses = running.filter(({ isGuess }) => isGuess);
  const forRequests = atOnce - running.length + guesses.length;
  const next = await tx.db
    .selectFrom("work")
    .selectAll()
    .where("state", "=", "queued")
    .where((eb) => eb.or([eb("repo", "is", null), eb("base", "is not", null)]))
    .orderBy(SPECULATIVE)
    .orderBy("urgent", "desc")
    .orderBy("seq")
    .limit(Math.max(forRequests, 0))
    .execute();
  const requested = next.filter((work) => !isSpeculative(work));
  const forGuesses = Math.max(Math.min(Math.ceil(atOnce * guessShare), forRequests - requested.length), 0);
  for (const { id } of guesses.slice(forGuesses))
    await setBack(tx, await getWork(tx, id), "requested work needed its place");

  for (const work of [...requested, ...next.filter(isSpeculative).slice(0, Math.max(forGuesses - guesses.length, 0))]) {
    await moveTo(tx, work, "running");
    // Since it last ran, its workspace may have been reclaimed, or a person may have committed to it.
    await updateWork(tx, work, { prepared: false });
    const isUnderWay = (await openJobs(tx, { work: work.id })).some(({ task }) => task.kind === "prepare");
    if (!isUnderWay) await startJob(tx, work, null, { kind: "prepare" });
  }
}

/** Ends whatever running work is doing just now. It goes on from there once it has a place again. */
export async function setBack(tx: Tx, work: Work, why: string): Promise<void> {
  await dismiss(tx, work.worker, why);
  for (const job of await openJobs(tx, { work: work.id })) if (job.task.kind === "prepare") await killJob(tx, job, why);
  await moveTo(tx, work, "queued");
}

/** Lets work that has ended or is waiting run again, when there is room. */
export async function requeue(tx: Tx, work: Work): Promise<void> {
  await moveTo(tx, work, "queued");
  if (work.after) return moveTo(tx, work, "waiting", "work");
  const needsBase = work.repo && !work.base && (await openJobs(tx, { work: work.id })).length === 0;
  if (needsBase) await findBase(tx, work);
}

/** Whose a pull request is must be known before its files are touched. */
export async function findBase(tx: Tx, work: Work): Promise<void> {
  const { start, pull, repo } = work;
  if (start.kind === "pull" && !pull && repo?.forge)
    await startErrand(tx, work, { kind: "look-up", on: repo.forge, number: start.number });
  else await startJob(tx, work, null, { kind: "pin", cited: await citedIn(tx, repo?.path ?? "") });
}

/** A Worker that sleeps until a person answers still hears other news, such as a job's result. */
export async function rouse(tx: Tx, work: Work): Promise<void> {
  if (work.waitingOn === "question") await requeue(tx, work);
}

export async function wakeAgents(tx: Tx, work: Pick<Work, "id">): Promise<void> {
  const agents = await tx.db.selectFrom("agents").select("id").where("work", "=", work.id).execute();
  for (const { id } of agents) tx.wake(id);
}
