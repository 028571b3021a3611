// What a person does to work directly, with no model in between. Each returns a line that says what was done.

import { halt } from "../agent/agents.ts";
import { killJob, openJobs } from "../agent/jobs.ts";
import { advanceDelivery } from "../changes/delivery.ts";
import { askAfresh } from "../changes/go-decision.ts";
import type { Reader } from "../core/authority.ts";
import { mayDecide, mayRead, type Person } from "../core/authority.ts";
import { DAY_MS } from "../core/durations.ts";
import { Refusal } from "../core/errors.ts";
import { isSpeculative } from "../core/guesses.ts";
import { describeState } from "../core/overview.ts";
import { isUnfinished } from "../core/pipelines.ts";
import { count, lines } from "../core/text.ts";
import { isOpen, labelOf, OPEN_STATES, type Work } from "../core/work.ts";
import { openDecisions, withdrawDecisions } from "../decisions/decisions.ts";
import { noteSteerer } from "../features/governance/steerers.ts";
import { dropGuess } from "../features/guesses/dropping.ts";
import { settleGuess, takeUp } from "../features/guesses/marks.ts";
import { rememberCorrection } from "../features/pipelines/preview.ts";
import { updatePipeline } from "../features/pipelines/turning.ts";
import type { Tx } from "../store/store.ts";
import { earlierDeliveryOf, stopWork } from "../work/ending.ts";
import { getWork, moveTo, updateWork } from "../work/items.ts";
import { requeue } from "../work/queue.ts";
import { inTheirWords, requireUnmerged, steerWork } from "../work/steer.ts";
import { tellWorker } from "../work/telling.ts";
import { dropRequests } from "../work/unhandled.ts";

/** Resuming takes up what several stops in a day have stopped, but not what one did last month. */
const STOPS_ADD_UP_MS = DAY_MS;

export async function stopOne(tx: Tx, work: Work, person: Person): Promise<string> {
  requireTheirs(work, person);
  if (!isOpen(work)) {
    if ((await openDecisions(tx, { work: work.id, kinds: ["deed"] })).length === 0)
      return `${labelOf(work)} had already ended: it is ${work.state}.`;
    await withdrawDecisions(tx, work, ["deed"]);
    await settleGuess(tx, work, "dismissed");
    return `What ${labelOf(work)} proposed is withdrawn. Nothing was sent.`;
  }
  await stopWork(tx, work);
  return lines(`Stopped ${labelOf(work)}.`, earlierDeliveryOf(work));
}

export async function steerOne(tx: Tx, work: Work, person: Person, text: string): Promise<string> {
  requireTheirs(work, person);
  await noteSteerer(tx, work, person);
  await rememberCorrection(tx, work, text);
  await steerWork(tx, work, inTheirWords("says", text), null);
  await updateWork(tx, work, { repairs: 0 });
  return work.waitingOn ? `${labelOf(work)} will hear it once it goes on.` : `Passed on to ${labelOf(work)}.`;
}

export async function makeUrgent(tx: Tx, work: Work, person: Person): Promise<string> {
  requireTheirs(work, person);
  await updateWork(tx, work, { urgent: true });
  tx.signal("notices");
  return `${labelOf(work)} is urgent: it goes ahead of other work that waits for a place, and breaks quiet hours.`;
}

/** Its commands run on, but no model is asked and nothing more is delivered. */
export async function pauseOne(tx: Tx, work: Work, person: Person): Promise<string> {
  requireTheirs(work, person);
  if (!canPause(work)) {
    throw new Refusal(
      "conflict",
      `${labelOf(work)} cannot be paused: it is ${work.state === "running" ? "being delivered" : describeState(work)}.`,
    );
  }
  await pause(tx, work);
  return `Paused ${labelOf(work)}.`;
}

export async function pause(tx: Tx, work: Work): Promise<void> {
  await moveTo(tx, work, "waiting", "pause");
  const agents = await tx.db.selectFrom("agents").select("id").where("work", "=", work.id).execute();
  for (const { id } of agents) await halt(tx, id);
  for (const job of await openJobs(tx, { work: work.id })) {
    if (job.task.kind === "prepare" || job.task.kind === "submit")
      await killJob(tx, job, "the work was paused, so ask for this again");
  }
}

export async function resumeOne(tx: Tx, work: Work, person: Person): Promise<string> {
  requireTheirs(work, person);
  requireUnmerged(work);
  if (work.waitingOn === "pause") {
    await withdrawDecisions(tx, work, ["stuck"]);
    await requeue(tx, work);
    await advanceDelivery(tx, work);
  } else if (isOpen(work) || work.state === "done") {
    throw new Refusal("conflict", `${labelOf(work)} has nothing to resume: it is ${describeState(work)}.`);
  } else if (work.result !== null) {
    // It had been finished and checked, so only its delivery is left, and that needs no model.
    await takeUp(tx, work);
    await moveTo(tx, work, "queued");
    await moveTo(tx, work, "running");
    await askAfresh(tx, work);
    await advanceDelivery(tx, work);
  } else {
    const text =
      work.state === "stopped"
        ? "You were stopped, and the person now wants you to go on."
        : "The person wants you to try again.";
    await (isUnfinished(work) ? resumeAtStage(tx, work, text) : steerWork(tx, work, text, null));
  }
  return `${labelOf(work)} goes on.`;
}

async function resumeAtStage(tx: Tx, work: Work, text: string): Promise<void> {
  await updatePipeline(tx, work, { setbacks: 0 });
  await requeue(tx, work);
  await tellWorker(tx, work, `${text} Finish your stage, and report again.`, "wake");
}

/** A member's own open work. For the owner, all of it, and all requests that have not become work yet. */
export async function stopEverything(tx: Tx, person: Person, reader: Reader): Promise<string> {
  const dropped = person.trust === "owner" ? await dropRequests(tx, "everything was stopped before it was handled") : 0;
  const all = await tx.db.selectFrom("work").selectAll().where("state", "in", OPEN_STATES).orderBy("seq").execute();
  const theirs = all.filter((work) => mayControl(work, person));
  for (const work of theirs.filter(isSpeculative)) await dropGuess(tx, work, "stopped", "Everything was stopped.");
  const open = theirs.filter(isOpen);
  if (open.length === 0)
    return dropped > 0 ? `Dropped ${count(dropped, "request")} that had not been handled yet.` : "Nothing was running.";

  await leaveStopped(tx, new Date(Date.now() - STOPS_ADD_UP_MS));
  for (const work of open) {
    const resumesAs = work.waitingOn === "pause" ? "paused" : "running";
    await stopWork(tx, work);
    await updateWork(tx, work, { resumesAs });
  }
  const visible = open.filter((work) => mayRead(reader, work.audience, work.origin)).map((work) => `#${work.number}`);
  return `Stopped ${count(open.length, "work item")}${visible.length > 0 ? `: ${visible.join(", ")}` : ""}. Say "resume" to take them all up again.`;
}

export async function resumeEverything(tx: Tx, person: Person): Promise<string> {
  const stopped = (await stoppedWithEverything(tx)).filter((work) => mayControl(work, person));
  for (const { id } of stopped) {
    const work = await getWork(tx, id);
    const wasPaused = work.resumesAs === "paused";
    if (work.pull?.state === "merged") continue;
    await resumeOne(tx, work, person);
    if (wasPaused && canPause(work)) await pauseOne(tx, work, person);
  }
  return stopped.length > 0 ? `Resumed ${count(stopped.length, "work item")}.` : "There is nothing to resume.";
}

/** Resuming everything will pass over what was stopped until then. Each can still be resumed by itself. */
export async function leaveStopped(tx: Tx, until: Date): Promise<void> {
  const resumable = tx.db.updateTable("work").where("resumesAs", "is not", null);
  await resumable.set({ resumesAs: null }).where("endedAt", "<=", until).execute();
  tx.signal("work");
}

export function stoppedWithEverything({ db }: Tx): Promise<Pick<Work, "id" | "origin">[]> {
  return db
    .selectFrom("work")
    .select(["id", "origin"])
    .where("state", "=", "stopped")
    .where("resumesAs", "is not", null)
    .orderBy("seq")
    .execute();
}

function canPause({ state, waitingOn, result }: Work): boolean {
  return state === "queued" || ((state === "running" || waitingOn === "host") && result === null);
}

export function mayControl(work: Pick<Work, "origin">, person: Person): boolean {
  return mayDecide(person, { person: work.origin.person.id });
}

function requireTheirs(work: Work, person: Person): void {
  if (!mayControl(work, person)) throw new Refusal("forbidden", "That work is someone else's.");
}
