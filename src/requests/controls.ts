// What a person does to work directly, with no model in between. Each returns a line that says what was done.

import { askForDraft } from "../changes/as-it-is.ts";
import { takeDropped } from "../changes/ending.ts";
import { goOnWithoutBlockers } from "../changes/restacking.ts";
import { isLanding, takeGoBack, takeMergeBack } from "../changes/taking-back.ts";
import { describeState } from "../core/api/describe.ts";
import type { Reader } from "../core/authority.ts";
import { mayRead, type Person } from "../core/authority.ts";
import { hasEnded } from "../core/changes.ts";
import { DAY_MS } from "../core/durations.ts";
import { Refusal } from "../core/errors.ts";
import { count, lines, listed } from "../core/text.ts";
import { isOpen, labelOf, mayControl, numbersOf, OPEN_STATES, type Work } from "../core/work.ts";
import { withdrawAt } from "../decisions/decisions.ts";
import { IS_UNMERGED, RESUMES_WITH_EVERYTHING } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { getWork, selectWork } from "../store/work.ts";
import { earlierDeliveryOf, stopWork } from "../work/ending.ts";
import { describeFollowers, requireUnmerged, tasksOf } from "../work/items.ts";
import { kindOf } from "../work/kinds.ts";
import { passOnWords, steerWork } from "../work/steer.ts";
import { canPause } from "../work/transition.ts";
import { dropKeptRequests, keepRequests, takeUpKeptRequests } from "../work/unhandled.ts";
import { applyToWork, leaveStopped, setRepairs, setUntold, setUrgent } from "../work/writer.ts";

/** Resuming takes up what several stops in a day have stopped, but not what one did last month. */
const STOPS_ADD_UP_MS = DAY_MS;

export async function stopOne(tx: Tx, work: Work, person: Person): Promise<string> {
  requireTheirs(work, person);
  const tasks = await tasksOf(tx, work);
  if (tasks.length > 0) return stopWithTasks(tx, work, tasks);
  const wasQueued = await takeMergeBack(tx, work);
  if (!isOpen(work)) {
    if (wasQueued) return `${labelOf(work)} is taken out of the merge queue.`;
    if ((await withdrawAt(tx, work.id, "stopped-late")).length === 0)
      return `${labelOf(work)} had already ended: it is ${work.state}.`;
    await kindOf(tx, work).onUnwanted?.(tx, work);
    return `What ${labelOf(work)} proposed is withdrawn. Nothing was sent.`;
  }
  await stopWork(tx, work);
  return lines(`Stopped ${labelOf(work)}.`, earlierDeliveryOf(work), await describeFollowers(tx, work));
}

async function stopWithTasks(tx: Tx, plan: Work, tasks: Work[]): Promise<string> {
  const open = tasks.filter(isOpen);
  await stopWork(tx, plan);
  for (const task of tasks) {
    if (!(await isLanding(tx, task))) await takeMergeBack(tx, task);
    await setUntold(tx, task, false);
  }
  for (const task of open) await stopWork(tx, task, "with its plan");
  return `Stopped ${labelOf(plan)}, with ${count(open.length, "open task")}. Say "resume ${plan.number}" to go on.`;
}

/** It leaves the board: a change that is not to be merged, or a failure that needs nothing more. */
export async function dropOne(tx: Tx, work: Work, person: Person): Promise<string> {
  requireTheirs(work, person);
  requireUnmerged(work);
  const tasks = (await tasksOf(tx, work)).filter(({ change }) => !hasEnded(change));
  for (const each of [work, ...tasks]) await drop(tx, each);
  const along = tasks.length > 0 ? `, with ${count(tasks.length, "unmerged task")}` : "";
  return lines(`Dropped ${labelOf(work)}${along}.`, earlierDeliveryOf(work), await describeFollowers(tx, work));
}

export async function drop(tx: Tx, work: Work): Promise<void> {
  await takeMergeBack(tx, work);
  if (isOpen(work)) await stopWork(tx, work);
  await takeDropped(tx, work, "dropped");
  await setUntold(tx, work, false);
}

export async function steerOne(tx: Tx, work: Work, person: Person, text: string): Promise<string> {
  requireTheirs(work, person);
  const said = await passOnWords(tx, work, person, text);
  await setRepairs(tx, work, 0);
  return work.waitingOn ? `${labelOf(work)} will hear it once it goes on.` : said;
}

export async function undoGo(tx: Tx, work: Work, person: Person): Promise<string> {
  requireTheirs(work, person);
  return takeGoBack(tx, work, person);
}

export async function draftOne(tx: Tx, work: Work, person: Person): Promise<string> {
  requireTheirs(work, person);
  return askForDraft(tx, work);
}

export async function makeUrgent(tx: Tx, work: Work, person: Person): Promise<string> {
  requireTheirs(work, person);
  await setUrgent(tx, work, true);
  tx.signal("notices");
  return `${labelOf(work)} is urgent: it goes ahead of other work that waits for a place, and breaks quiet hours.`;
}

/** Its commands run on, but no model is asked and nothing more is delivered. */
export async function pauseOne(tx: Tx, work: Work, person: Person): Promise<string> {
  requireTheirs(work, person);
  const pausable = [work, ...(await tasksOf(tx, work))].filter(canPause);
  if (pausable.length === 0) {
    throw new Refusal(
      "conflict",
      `${labelOf(work)} cannot be paused: it is ${work.state === "running" ? "being delivered" : describeState(work)}.`,
    );
  }
  for (const each of pausable) await applyToWork(tx, each, { type: "paused", endsOnCorrection: false });
  return `Paused ${labelOf(work)}.`;
}

export async function resumeOne(tx: Tx, work: Work, person: Person): Promise<string> {
  requireTheirs(work, person);
  requireUnmerged(work);
  const halted = [work, ...(await tasksOf(tx, work)).filter(wasHaltedWithPlan)].filter(canResume);
  for (const each of halted) await resume(tx, each);
  if (halted.length > 0) return `${labelOf(work)} goes on.`;
  const left = await goOnWithoutBlockers(tx, work);
  if (left.length > 0) return `${labelOf(work)} goes on without ${numbersOf(left)}.`;
  throw new Refusal("conflict", `${labelOf(work)} has nothing to resume: it is ${describeState(work)}.`);
}

function canResume(work: Work): boolean {
  return work.waitingOn === "pause" || (!isOpen(work) && work.state !== "done");
}

/** One that was stopped by itself stays so. */
function wasHaltedWithPlan({ phase, waitingOn, change }: Work): boolean {
  return waitingOn === "pause" || (phase.name === "stopped" && phase.resumesAs !== null && !hasEnded(change));
}

async function resume(tx: Tx, work: Work): Promise<void> {
  const isPaused = work.waitingOn === "pause";
  if (isPaused || work.result !== null) {
    if (!isPaused) await kindOf(tx, work).onWanted?.(tx, work);
    await applyToWork(tx, work, { type: "resumed" });
  } else {
    const text =
      work.state === "stopped"
        ? "You were stopped, and the person now wants you to go on."
        : "The person wants you to try again.";
    if (!(await kindOf(tx, work).resume?.(tx, work, text))) await steerWork(tx, work, { text, isInformation: true });
  }
}

/** A member's own open work. For the owner, all of it, and all requests that have not become work yet. */
export async function stopEverything(
  tx: Tx,
  person: Person,
  reader: Reader,
): Promise<{ text: string; stopped: number; kept: number }> {
  const kept = person.trust === "owner" ? await keepRequests(tx) : 0;
  const keeping = kept > 0 && `Kept ${count(kept, "request")} that had not been handled yet, until you say "resume".`;
  const unqueued = await emptyMergeQueues(tx, person);
  const all = await selectWork(tx).where("state", "in", OPEN_STATES).orderBy("seq").execute();
  const theirs = all.filter((work) => mayControl(work, person));
  for (const work of theirs) await kindOf(tx, work).giveUp?.(tx, work);
  const open = theirs.filter(isOpen);
  if (open.length === 0) return { text: lines(keeping, unqueued) || "Nothing was running.", stopped: 0, kept };

  await leaveStopped(tx, new Date(Date.now() - STOPS_ADD_UP_MS));
  for (const work of open) await stopWork(tx, work, work.waitingOn === "pause" ? "paused" : "running");
  const visible = open.filter((work) => mayRead(reader, work.audience, work.origin)).map((work) => `#${work.number}`);
  const text = `Stopped ${count(open.length, "task")}${visible.length > 0 ? `: ${visible.join(", ")}` : ""}. Say "resume" to take them all up again.`;
  return { text: lines(text, keeping, unqueued), stopped: open.length, kept };
}

/** What is landing this moment cannot be held. Returns a line that says so, if any was queued. */
async function emptyMergeQueues(tx: Tx, person: Person): Promise<string | false> {
  let taken = 0;
  for (const work of await selectWork(tx).where(IS_UNMERGED).execute())
    if (
      mayControl(work, person) &&
      work.change.approvals.merge &&
      !(await isLanding(tx, work)) &&
      (await takeMergeBack(tx, work))
    )
      taken++;
  return taken > 0 && `Took ${count(taken, "change")} out of the merge queue.`;
}

export async function resumeEverything(tx: Tx, person: Person): Promise<string> {
  // First, since one of them may correct work that is about to go on.
  const requests = person.trust === "owner" ? await takeUpKeptRequests(tx) : 0;
  const stopped = (await stoppedWithEverything(tx)).filter((work) => mayControl(work, person));
  for (const { id } of stopped) {
    const work = await getWork(tx, id);
    const wasPaused = work.phase.name === "stopped" && work.phase.resumesAs === "paused";
    if (work.change.status.name === "merged") continue;
    await resume(tx, work);
    if (wasPaused && canPause(work)) await applyToWork(tx, work, { type: "paused", endsOnCorrection: false });
  }
  const resumed = [
    ...(stopped.length > 0 ? [count(stopped.length, "task")] : []),
    ...(requests > 0 ? [count(requests, "request")] : []),
  ];
  return resumed.length > 0 ? `Resumed ${listed(resumed)}.` : "There is nothing to resume.";
}

export async function leaveEverythingStopped(tx: Tx): Promise<void> {
  await leaveStopped(tx, new Date());
  await dropKeptRequests(tx);
}

export function stoppedWithEverything({ db }: Tx): Promise<Pick<Work, "id" | "origin">[]> {
  return db
    .selectFrom("work")
    .select(["id", "origin"])
    .where("state", "=", "stopped")
    .where(RESUMES_WITH_EVERYTHING)
    .orderBy("seq")
    .execute();
}

function requireTheirs(work: Work, person: Person): void {
  if (!mayControl(work, person)) throw new Refusal("forbidden", "That work is someone else's.");
}
