// The changes that wait for one person.

import { sql } from "kysely";
import { LRUCache } from "lru-cache";
import { objectionToMerge } from "../changes/mergers.ts";
import { riskOf } from "../changes/risk.ts";
import type { Waiting } from "../core/api/review-routes.ts";
import type { Person, Reader } from "../core/authority.ts";
import { mergeStateOf, revisionOf } from "../core/changes.ts";
import { RISKS } from "../core/evidence.ts";
import { isOpen, type Work } from "../core/work.ts";
import { IS_UNMERGED, isAmong, workVisibleTo } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { getRevision, selectWork } from "../store/work.ts";
import { decisionsFor, listWork } from "./overview.ts";

const MOST = 1000;

type Weight = Pick<Waiting, "commit" | "risk" | "reasons" | "files">;

/** Weighing reads the whole diff, and the queue is asked for at every change. A revision only ever gains findings. */
const weights = new LRUCache<string, Weight>({ max: 5 * MOST });

export async function reviewQueueOf(tx: Tx, person: Person, reader: Reader): Promise<Waiting[]> {
  const offers = (await decisionsFor(tx, person, reader)).filter((each) => each.commit && each.person === person.id);
  const offered = offers.flatMap(({ work }) => work ?? []);
  const candidates = await selectWork(tx)
    .where(workVisibleTo(reader))
    .where(({ or }) => or([IS_UNMERGED, isAmong("work.id", offered)]))
    .execute();
  const isOffered = ({ id, change, waitingOn }: Work): boolean =>
    offers.some(
      ({ work, commit, askedAt }) =>
        work === id && commit === revisionOf(change)?.commit && (askedAt || waitingOn === "go"),
    );
  const items = new Map(
    candidates.filter((work) => isOffered(work) || awaitsMergeBy(work, person)).map((work) => [work.id, work]),
  );
  const counts = await countFindings(tx, [...items.values()]);
  const where = isAmong("work.id", [...items.keys()]);
  const queue: Waiting[] = [];
  for (const view of await listWork(tx, reader, { limit: MOST, where, isForAttention: true })) {
    const work = items.get(view.id) as Work;
    const weight = await weigh(tx, work, counts.get(work.id));
    if (weight && weight.files > 0) queue.push({ ...view, ...weight, mayMerge: !objectionToMerge(work, person) });
  }
  return queue.sort((one, other) => RISKS.indexOf(other.risk) - RISKS.indexOf(one.risk));
}

/** It waits for the owner only where its requester may not merge it. */
function awaitsMergeBy(work: Work, person: Person): boolean {
  const requester = work.origin.person;
  const state = mergeStateOf(work.change, isOpen(work));
  if (isOpen(work) || !state || state === "queued" || objectionToMerge(work, person)) return false;
  return requester.id === person.id || objectionToMerge(work, requester) !== undefined;
}

async function countFindings({ db }: Tx, items: Work[]): Promise<Map<string, number>> {
  const ids = items.flatMap(({ change }) => revisionOf(change)?.id ?? []);
  const rows = await db
    .selectFrom("revisions")
    .select(["work", sql<number>`jsonb_array_length(findings)`.as("count")])
    .where(isAmong("id", ids))
    .execute();
  return new Map(rows.map(({ work, count }) => [work, count]));
}

async function weigh(tx: Tx, { change, tainted }: Work, findings: number | undefined): Promise<Weight | undefined> {
  const id = revisionOf(change)?.id;
  if (!id) return undefined;
  const key = `${id} ${findings} ${tainted}`;
  if (!weights.has(key)) {
    const revision = await getRevision(tx, id);
    const { level, reasons } = riskOf(revision, tainted);
    weights.set(key, { commit: revision.commit, risk: level, reasons, files: revision.files.length });
  }
  return weights.get(key);
}
