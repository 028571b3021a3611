// What is done on a target while nobody waits: looking at it, mending, and checking the ready changes together.

import { hash } from "node:crypto";
import { sql } from "kysely";
import { startJob } from "../../agent/jobs.ts";
import { fitOf, revisionOf } from "../../core/changes.ts";
import { isLinked } from "../../core/libraries.ts";
import type { Work } from "../../core/work.ts";
import { openOfKind } from "../../decisions/decisions.ts";
import type { Tx } from "../../store/store.ts";
import { currentRevision } from "../../store/work.ts";
import { isDueForMend, mayMendUnasked } from "../ahead.ts";
import { startMend } from "../mending.ts";
import { objectionToAll } from "../mergers.ts";
import { setLanding } from "../writer.ts";
import { mergeAgain } from "./asking.ts";
import { hasJob, type Lane, memberOf, parentsFirst, parentsIn } from "./lanes.ts";
import { watchedBeside } from "./routine-landings.ts";

const MOST_SUSPECTS = 50;

/** `items` are on one host. */
export async function startLook(tx: Tx, lane: Lane, items: Work[]): Promise<void> {
  const unmerged = items.filter(({ change }) => change.status.name !== "merged");
  // Work that was ordered in public has a copy of its own, with less history.
  const carrier = items.find(({ isPublic }) => !isPublic) ?? items[0];
  if (!carrier) return;
  const members = unmerged.map((work) => ({ ...memberOf(lane, work), triedOn: fitOf(work.change)?.tip }));
  const landed = items.flatMap((work) => (unmerged.includes(work) ? [] : work.id));
  const watched = await watchedBeside(tx, carrier);
  await startJob(tx, carrier, null, { kind: "look", branch: lane.branch, members, landed, watched });
}

export async function mendAhead(tx: Tx, lane: Lane): Promise<void> {
  for (const work of lane.unmerged.filter((each) => isDueForMend(each, Date.now()) && isResting(lane, each))) {
    const revision = await currentRevision(tx, work);
    if (!revision || !mayMendUnasked(work, revision) || parentsIn(lane, work).length > 0) continue;
    // Its person may be reading it.
    if ((await openOfKind(tx, mergeAgain, work.id)).length === 0) await startMend(tx, work);
  }
}

/** Starts one check that nobody waits for, if any is due and its host has no other. Returns whether one was due. */
export async function checkAhead(tx: Tx, lane: Lane): Promise<boolean> {
  return (await searchIfMoved(tx, lane)) || (await tryReadyTogether(tx, lane));
}

async function searchIfMoved(tx: Tx, lane: Lane): Promise<boolean> {
  const suspects = lane.landed.filter(({ change }) => !change.landed?.revertedBy).slice(-MOST_SUSPECTS);
  const carrier = suspects.findLast(
    ({ change, host, tainted }) =>
      change.fit?.tip !== change.landed?.checkedTip && !tainted && lane.hosts.get(host) === "present",
  );
  if (!carrier) return false;
  const landed = suspects.flatMap(({ id, change: { landed } }) =>
    landed ? { work: id, from: landed.from, to: landed.to } : [],
  );
  if (await isIdle(tx, carrier.host)) await startJob(tx, carrier, null, { kind: "blame", branch: lane.branch, landed });
  return true;
}

/** Each person's are tried by themselves, as their `merge all` would take them. */
async function tryReadyTogether(tx: Tx, lane: Lane): Promise<boolean> {
  const ready = lane.unmerged.filter(
    // One that needs its links would only fail here.
    (work) =>
      isResting(lane, work) && !isLinked(work.change) && (fitOf(work.change)?.verdict ?? "conflicts") !== "conflicts",
  );
  for (const items of Map.groupBy(
    ready,
    ({ host, origin, isPublic }) => `${host} ${origin.person.id} ${isPublic}`,
  ).values()) {
    const trial = hash(
      "sha256",
      items.map(({ change }) => `${change.fit?.commit} ${change.fit?.tip}`).join(),
      "base64url",
    );
    if (items.every(({ change }) => change.fit?.together?.trial === trial)) continue;
    if (!(await isIdle(tx, items[0]?.host ?? ""))) return true;
    const ordinary: Work[] = [];
    for (const work of items) {
      const [revision, fit] = [await currentRevision(tx, work), fitOf(work.change)];
      if (revision && !objectionToAll(work, revision)) ordinary.push(work);
      // Whatever comes of the job, it is not tried again until something has changed.
      if (fit) await setLanding(tx, work, { fit: { ...fit, together: { trial, verdict: "untried", rivals: [] } } });
    }
    const [first, ...rest] = parentsFirst(lane, ordinary);
    // Alone on its own base, it has been checked already.
    if (!first || (rest.length === 0 && first.base?.commit === first.change.fit?.tip)) continue;
    const members = [first, ...rest].map((work) => memberOf(lane, work));
    await startJob(tx, first, null, { kind: "try-together", branch: lane.branch, members, trial });
    return true;
  }
  return false;
}

/** Finished, with nothing under way. */
function isResting(lane: Lane, { state, waitingOn, result, host, change }: Work): boolean {
  const isFinished = result !== null && (state === "done" || waitingOn === "go");
  return (
    isFinished && !change.mend && !change.merging && revisionOf(change) !== null && lane.hosts.get(host) === "present"
  );
}

export function isBusy(lane: Lane): boolean {
  return (
    hasJob(lane, "assemble", "advance") ||
    lane.unmerged.some(({ change: { merging } }) => merging && !merging.isWaitTold)
  );
}

async function isIdle({ db }: Tx, host: string): Promise<boolean> {
  const heavy = ["prepare", "submit", "update", "assemble", "try-together", "blame"];
  const open = db.selectFrom("jobs").select("id").where("state", "<>", "ended").where("host", "=", host);
  return !(await open.where(sql`task ->> 'kind'`, "in", heavy).executeTakeFirst());
}
