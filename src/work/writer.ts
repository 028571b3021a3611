// The one writer of work items. A phase changes only by an event, and each other field by a function of its own.
// Each function also brings the `work` that it is given up to date.

import { isDeepStrictEqual } from "node:util";
import { sql } from "kysely";
import { markChanged } from "../context/indexing.ts";
import type { Cause, Origin } from "../core/authority.ts";
import { mayRead } from "../core/authority.ts";
import type { WorkId } from "../core/ids.ts";
import {
  type Base,
  isOpen,
  type Phase,
  type Round,
  readerOf,
  type Start,
  stateOf,
  type Work,
  type WorkRow,
} from "../core/work.ts";
import { isAway, RESUMES_WITH_EVERYTHING } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";
import { carryOut } from "./effects.ts";
import { recordHalt } from "./halts.ts";
import type { WorkEvent } from "./transition.ts";
import { transition } from "./transition.ts";

const SEARCHED: (keyof WorkRow)[] = ["title", "brief", "result", "audience"];

export async function insertWork(tx: Tx, row: WorkRow): Promise<void> {
  await tx.db.insertInto("work").values(row).execute();
  await markChanged(tx, [row.id]);
  tx.trace(`${row.id} is started by ${row.cause}, on ${row.host}.`);
  tx.signal("work");
}

/** Stores the new phase and carries out its effects, in one transaction. */
export async function applyToWork(tx: Tx, work: Work, event: WorkEvent): Promise<void> {
  // The caller's copy may be older than something else that this transaction has done.
  const { isHostAway, ...current } = await selectWork(tx)
    .select(isAway(sql.ref("work.host")).as("isHostAway"))
    .where("id", "=", work.id)
    .executeTakeFirstOrThrow();
  Object.assign(work, current);
  const { phase, result, question, after, repo, base } = work;
  const facts = { isHostAway, isFollowing: after.length > 0, needsBase: repo !== null && base === null };
  const { state, effects } = transition({ phase, result, question }, event, facts);
  const changes = {
    ...(!isDeepStrictEqual(state.phase, phase) && columnsOf(state.phase)),
    ...(state.result !== result && { result: state.result }),
    ...(state.question !== question && { question: state.question }),
  };
  if (Object.keys(changes).length > 0) await updateWork(tx, work, changes);
  if (changes.phase) {
    await recordHalt(tx, work.id, phase, changes.phase);
    tx.trace(`${work.id} is ${work.waitingOn ? `waiting (${work.waitingOn})` : work.phase.name}.`);
    // Its host ends the sandbox of work that is not running.
    tx.signal("jobs");
    if (work.change.target && work.change.status.name !== "draft") tx.signal("landing");
  }
  for (const effect of effects) await carryOut(tx, work, effect);
}

function columnsOf(phase: Phase): Pick<WorkRow, "phase" | "state" | "waitingOn" | "restingSince" | "endedAt"> {
  const shown = stateOf(phase);
  const isActive = shown.state === "running" || shown.state === "queued";
  const now = new Date();
  return {
    phase,
    ...shown,
    restingSince: isActive || shown.waitingOn === "host" ? null : now,
    endedAt: isOpen(shown) ? null : now,
  };
}

export function rewordWork(tx: Tx, work: Work, words: Partial<Pick<Work, "title" | "brief" | "tips">>): Promise<void> {
  return updateWork(tx, work, words);
}

export async function setRound(tx: Tx, work: Work, round: Round | null): Promise<void> {
  if (round !== work.round) await updateWork(tx, work, { round });
}

export async function setRepairs(tx: Tx, work: Work, repairs: number): Promise<void> {
  if (repairs !== work.repairs) await updateWork(tx, work, { repairs });
}

export function setBase(tx: Tx, work: Work, base: Base | null): Promise<void> {
  return updateWork(tx, work, { base });
}

export function setUrgent(tx: Tx, work: Work, urgent: boolean): Promise<void> {
  return updateWork(tx, work, { urgent });
}

export function setAfter(tx: Tx, work: Work, after: WorkId[]): Promise<void> {
  return updateWork(tx, work, { after });
}

export function setStart(tx: Tx, work: Work, start: Start): Promise<void> {
  return updateWork(tx, work, { start });
}

export function markBriefed(tx: Tx, work: Work): Promise<void> {
  return updateWork(tx, work, { owesBriefing: false });
}

export async function setUntold(tx: Tx, work: Work, isUntold: boolean): Promise<void> {
  if (isUntold !== (work.untoldSince !== null))
    await updateWork(tx, work, { untoldSince: isUntold ? new Date() : null });
}

export async function moveToHost(tx: Tx, work: Work, host: string): Promise<void> {
  tx.trace(`${work.id} moves from ${work.host} to ${host}.`);
  await updateWork(tx, work, { host });
}

export function markReclaimed(tx: Tx, work: Work): Promise<void> {
  return updateWork(tx, work, { restingSince: null });
}

export async function allowHost(tx: Tx, work: Work, host: string): Promise<void> {
  await updateWork(tx, work, { allowedHosts: [...work.allowedHosts, host] });
  tx.signal("jobs");
}

/**
 * From now on it reaches only the hosts approved for it, has none of the user's files and variables, is covered by no
 * rule, and needs a go on each commit.
 */
export async function taint(tx: Tx, work: Work): Promise<void> {
  if (work.tainted) return;
  await updateWork(tx, work, { tainted: true });
  tx.signal("jobs");
}

export async function changeKind(tx: Tx, work: Work, kind: string, standing: Work["standing"]): Promise<void> {
  await updateWork(tx, work, { kind, standing });
  tx.signal("jobs");
}

/** From now on it is as if `cause` had asked for it. */
export function handOver(tx: Tx, work: Work, { id, origin }: Pick<Cause, "id" | "origin">): Promise<void> {
  return updateWork(tx, work, { cause: id, origin, audience: origin.audience, sharedWith: null });
}

/** Its notices and decisions go there from now on. */
export function moveOrigin(tx: Tx, work: Work, origin: Origin): Promise<void> {
  return updateWork(tx, work, { origin, audience: origin.audience, heardAt: null });
}

/** A go shows the team its brief, its diff and its result. */
export async function showToTeam(tx: Tx, work: Work): Promise<void> {
  if (work.audience !== "public" && work.audience !== "team") await updateWork(tx, work, { audience: "team" });
}

/** Later notices follow the requester there, unless that would show the work to more people. */
export async function hearAt(tx: Tx, work: Work, place: Origin): Promise<void> {
  if (place.person.id !== work.origin.person.id || !mayRead(place.audience, work.origin.audience)) return;
  await updateWork(tx, work, { heardAt: place });
}

/** Whoever steers a Worker can make it repeat what it reads, in a reply or a commit. */
export async function shareWith(tx: Tx, work: Work, { audience }: Origin): Promise<void> {
  if (mayRead(audience, readerOf(work))) return;
  await updateWork(tx, work, { sharedWith: audience === "public" ? "public" : "team" });
}

/** Resuming everything will pass over what was stopped until then. Each can still be resumed by itself. */
export async function leaveStopped(tx: Tx, until: Date, id?: WorkId): Promise<void> {
  const resumable = tx.db.updateTable("work").where("state", "=", "stopped").where(RESUMES_WITH_EVERYTHING);
  await (id ? resumable.where("id", "=", id) : resumable)
    .set({ phase: sql`jsonb_set(phase, '{resumesAs}', 'null')` })
    .where("endedAt", "<=", until)
    .execute();
  tx.signal("work");
}

async function updateWork(tx: Tx, work: Work, changes: Partial<WorkRow>): Promise<void> {
  await tx.db.updateTable("work").set(changes).where("id", "=", work.id).execute();
  Object.assign(work, changes);
  if (SEARCHED.some((field) => field in changes)) await markChanged(tx, [work.id]);
  tx.signal("work");
}
