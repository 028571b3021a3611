// The changes that wait for one person.

import { objectionToMerge } from "../changes/mergers.ts";
import type { Waiting } from "../core/api/review-routes.ts";
import type { Person, Reader } from "../core/authority.ts";
import { revisionOf } from "../core/changes.ts";
import { RISKS } from "../core/evidence.ts";
import type { Work } from "../core/work.ts";
import { IS_UNMERGED, isAmong, workVisibleTo } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";
import { decisionsFor, listWork } from "./overview.ts";
import { awaitsMergeBy } from "./rights.ts";
import { warningsOn } from "./warnings.ts";

const MOST = 1000;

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
  const found = await warningsOn(tx, [...items.values()]);
  const where = isAmong("work.id", [...items.keys()]);
  const queue: Waiting[] = [];
  for (const view of await listWork(tx, reader, { limit: MOST, where, isForAttention: true })) {
    const work = items.get(view.id) as Work;
    const [warnings, commit] = [found.get(work.id), revisionOf(work.change)?.commit];
    if (warnings && commit) queue.push({ ...view, commit, warnings, mayMerge: !objectionToMerge(work, person) });
  }
  return queue.sort((one, other) => RISKS.indexOf(other.warnings.risk) - RISKS.indexOf(one.warnings.risk));
}
