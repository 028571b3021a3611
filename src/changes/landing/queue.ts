// The merge queue of one target. It is nothing but the changes that are delivered and have a `merge`, and it runs one job at a time.

import { killJob, startJob } from "../../agent/jobs.ts";
import { fitOf, revisionOf } from "../../core/changes.ts";
import type { Habit } from "../../core/landing.ts";
import type { Work } from "../../core/work.ts";
import { isExposed, isOpen } from "../../core/work.ts";
import type { Member } from "../../hosts/landing/members.ts";
import type { Tx } from "../../store/store.ts";
import { currentRevision } from "../../store/work.ts";
import { landingSettings } from "../ahead.ts";
import { isAtForge } from "../auto-merge.ts";
import { hasDoubt, needsOwnGo } from "../clearance.ts";
import { startMend, withdrawMerge } from "../mending.ts";
import { changesToLandFirst } from "../stacks.ts";
import { withdrawIfLapsed } from "./by-rule.ts";
import { hasJob, type Lane, memberOf, parentsFirst, parentsIn } from "./lanes.ts";
import { watchedBeside } from "./routine-landings.ts";

/** For one `merge`. */
const MOST_MENDS = 4;

/** Returns when it is next due, if nothing will signal that. */
export async function runQueue(tx: Tx, lane: Lane): Promise<number | undefined> {
  for (const work of lane.unmerged) if (work.change.approvals.merge) await withdrawIfLapsed(tx, work);
  const approved = approvedIn(lane);
  if (approved.length === 0 || hasJob(lane, "assemble", "advance")) return undefined;
  for (const work of approved) if (await isAtForge(tx, work)) return undefined;
  const queued: Work[] = [];
  for (const work of approved)
    if (isQueued(work) && lane.hosts.get(work.host) !== "away" && !(await standsOnAbsent(tx, lane, work)))
      queued.push(work);
  for (const work of queued.filter(({ change }) => change.merging?.needsMend)) await mendInTurn(tx, lane, work);
  // What one word has named is checked together, so those that are still being delivered are worth a moment.
  if (approved.some((work) => isArriving(work) && lane.hosts.get(work.host) !== "away")) return undefined;

  const retryAt = ({ change }: Work): number => change.merging?.wait?.retryAt ?? 0;
  const ready = queued.filter((work) => isQueued(work) && !work.change.merging?.needsMend);
  const batch = batchAmong(
    lane,
    ready.filter((work) => retryAt(work) <= Date.now()),
  );
  if (batch[0] && (await makeWay(tx, lane, batch))) {
    const members: Member[] = [];
    for (const work of batch) members.push(await memberToLand(tx, lane, work));
    await startJob(tx, batch[0], null, {
      kind: "assemble",
      branch: lane.branch,
      members,
      habit: habitOf(tx, batch[0]),
      watched: await watchedBeside(tx, batch[0]),
    });
  }
  const later = ready.map(retryAt).filter((at) => at > Date.now());
  return later.length > 0 ? Math.min(...later) : undefined;
}

/** Those that have a `merge`, in the order of the queue. */
export function approvedIn({ unmerged }: Lane): Work[] {
  return unmerged
    .filter(({ change }) => change.approvals.merge)
    .sort((a, b) => (a.change.merging?.at ?? 0) - (b.change.merging?.at ?? 0) || a.number - b.number);
}

export function isQueued(work: Work): boolean {
  const { approvals, delivered, holds, mend, status } = work.change;
  const commit = approvals.merge?.commit;
  return (
    status.name === "delivered" &&
    commit !== undefined &&
    delivered?.commit === commit &&
    !holds &&
    !mend &&
    !isOpen(work)
  );
}

/** A library is in another lane, and a parent that is being corrected or was given up is in none. They still land first. */
async function standsOnAbsent(tx: Tx, lane: Lane, work: Work): Promise<boolean> {
  return (await changesToLandFirst(tx, work)).length > parentsIn(lane, work).length;
}

function isArriving({ phase, change }: Work): boolean {
  return phase.name === "delivering" && !change.holds && !change.mend && change.merging?.mends === 0;
}

/** Those on one host, whose checks may have the same files and variables. A forge merges one at a time. */
function batchAmong(lane: Lane, ready: Work[]): Work[] {
  const [first] = parentsFirst(lane, ready);
  if (!first || first.repo?.forge) return first ? [first] : [];
  const alike = ready.filter((work) => work.host === first.host && isExposed(work) === isExposed(first));
  return [first, ...parentsFirst(lane, alike).filter((work) => work !== first)];
}

/** A trial of the very same changes is left to finish, since its passes are kept. Returns whether the way is free. */
async function makeWay(tx: Tx, { jobs }: Lane, batch: Work[]): Promise<boolean> {
  const commits = batch.map(({ change }) => revisionOf(change)?.commit).join();
  for (const job of jobs) {
    const { task } = job;
    if (
      task.kind === "try-together" &&
      job.state === "running" &&
      task.members.map(({ commit }) => commit).join() === commits
    )
      return false;
    if (task.kind === "try-together" || task.kind === "blame") await killJob(tx, job, "changes are to land");
  }
  return true;
}

async function memberToLand(tx: Tx, lane: Lane, work: Work): Promise<Member> {
  const [member, revision] = [memberOf(lane, work), await currentRevision(tx, work)];
  return {
    ...member,
    mayResolve: member.mayResolve && revision !== undefined && !needsOwnGo(revision, work.tainted),
    acceptsDoubt: revision && hasDoubt(revision),
    title: work.change.description?.title ?? work.title,
    requester: work.origin.person.id,
  };
}

function habitOf(tx: Tx, { repo }: Work): Habit | undefined {
  return landingSettings
    .in(tx)
    .flatMap(({ repos }) => Object.entries(repos))
    .find(([name]) => name === repo?.name)?.[1].merge;
}

/**
 * Changes that collide in the same files are mended one after another, or each would have to be mended once for every
 * other. One that follows a resolution which its person has yet to see goes on top of that, so they are asked only once.
 */
async function mendInTurn(tx: Tx, lane: Lane, work: Work): Promise<void> {
  const { merging } = work.change;
  if (work.result === null)
    return withdrawMerge(tx, work, {
      why: "unmended",
      text: `Its work is ${work.state}. Say "resume ${work.number}" first.`,
    });
  if ((merging?.mends ?? 0) >= MOST_MENDS) return withdrawMerge(tx, work, { why: "restless" });
  if (parentsIn(lane, work).length > 0) return;
  const files = fitOf(work.change)?.files ?? [];
  const rivals = lane.unmerged.filter(
    (other) => other !== work && other.change.merging && other.change.touched.some((file) => files.includes(file)),
  );
  if (rivals.some((rival) => isMoving(lane, rival))) return;
  const unseen = rivals.filter(
    (rival) => awaitsPerson(lane, rival) && canBeBuiltOn(rival, work) && !standsOn(lane, rival, work),
  );
  const top = unseen.find(({ id }) => !unseen.some(({ change }) => change.parents.includes(id)));
  await startMend(tx, work, { alsoOn: top && [top] });
}

/** It is about to land, or to come back from a mend. */
function isMoving(lane: Lane, work: Work): boolean {
  const { mend, merging, approvals } = work.change;
  if (work.state === "waiting" || lane.hosts.get(work.host) === "away") return false;
  if (mend || (work.phase.name === "delivering" && merging?.mends)) return true;
  return (
    approvals.merge !== undefined &&
    isQueued(work) &&
    !merging?.needsMend &&
    !merging?.wait &&
    !(merging?.isWaitTold && work.change.libraries.length > 0) &&
    parentsIn(lane, work).every((parent) => isMoving(lane, parent))
  );
}

function awaitsPerson(lane: Lane, work: Work): boolean {
  const { approvals, merging } = work.change;
  if (!approvals.merge) return merging?.setback?.why === "resolved";
  return !merging?.needsMend && parentsIn(lane, work).some((parent) => awaitsPerson(lane, parent));
}

function standsOn(lane: Lane, work: Work, other: Work): boolean {
  return parentsIn(lane, work).some((parent) => parent === other || standsOn(lane, parent, other));
}

/** Only what is delivered is the team's to read. A pull request would show its parent's commits as its own. */
function canBeBuiltOn({ change, host, tainted, repo }: Work, child: Work): boolean {
  return change.status.name === "delivered" && host === child.host && !tainted && !repo?.forge;
}
