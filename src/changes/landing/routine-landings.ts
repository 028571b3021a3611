// What becomes of the routine changes that Drover has landed.

import { sql } from "kysely";
import { DAY_MS } from "../../core/durations.ts";
import type { WorkId } from "../../core/ids.ts";
import type { Merging, RoutineLanding } from "../../core/landing.ts";
import type { Work } from "../../core/work.ts";
import type { Watched } from "../../hosts/landing/reverts.ts";
import { record } from "../../store/audit.ts";
import type { Tx } from "../../store/store.ts";
import { currentRevision, getWork } from "../../store/work.ts";
import { notify } from "../../work/hooks.ts";
import { riskOf } from "../risk.ts";
import { setLanding } from "../writer.ts";

const WATCHED = { forMs: 30 * DAY_MS, most: 100 };

/** Of changes: it was routine, and its revert is looked for. */
export const isWatched = () =>
  sql<boolean>`landed is not null and (landed ->> 'at')::bigint > ${Date.now() - WATCHED.forMs}
    and landed -> 'routine' is not null and landed -> 'routine' -> 'isReverted' is null`;

/** It has landed on this `merge`. */
export async function noteIfRoutine(tx: Tx, work: Work, { rule, to, setback }: Merging): Promise<void> {
  const [{ landed }, revision] = [work.change, await currentRevision(tx, work)];
  if (!landed || !revision || setback) return;
  if (!rule && riskOf(revision, work.tainted).level !== "routine") return;
  await setLanding(tx, work, { landed: { ...landed, routine: { by: rule ? { rule } : { person: to.person.id } } } });
  await notify(tx, (hooks) => hooks.onRoutine?.(tx, work, "landed"));
}

/** It counts once, however often it is asked for or found. */
export async function noteReverted(tx: Tx, work: Work): Promise<void> {
  const routine = work.change.landed?.routine;
  if (!routine || routine.isReverted) return;
  await updateRoutine(tx, work, { isReverted: true });
  await notify(tx, (hooks) => hooks.onRoutine?.(tx, work, "reverted"));
}

export async function updateRoutine(tx: Tx, work: Work, fields: Partial<RoutineLanding>): Promise<void> {
  const { landed } = work.change;
  if (landed?.routine) await setLanding(tx, work, { landed: { ...landed, routine: { ...landed.routine, ...fields } } });
}

/** For a job on the target of this work. */
export async function watchedBeside({ db }: Tx, { repo, change }: Work): Promise<Watched[]> {
  const branch = change.target?.branch;
  const rows = await db
    .selectFrom("changes")
    .innerJoin("work", "work.id", "changes.work")
    .select(["changes.work", "landed", "touched"])
    .where(isWatched())
    .where(sql`repo ->> 'path'`, "=", repo?.path)
    .$if(Boolean(branch), (query) => query.where(sql`coalesce(target ->> 'branch', ${branch})`, "=", branch))
    .orderBy(sql`(landed ->> 'at')::bigint`, "desc")
    .limit(WATCHED.most)
    .execute();
  return rows.flatMap(({ work, landed, touched }) => {
    if (!landed) return [];
    const { commit, from, to, onto, routine } = landed;
    // A forge has made commits of its own, and names only the last.
    const span = onto && commit ? { to: commit } : { from, to };
    return { work, ...span, files: touched, searchedTo: routine?.searchedTo ?? commit ?? from };
  });
}

/** With no `reverted`, its host could not search. */
export async function takeSearch(
  tx: Tx,
  { watched = [] }: { watched?: Watched[] },
  { tip, reverted }: { tip: string; reverted?: WorkId[] },
): Promise<void> {
  for (const { work: id } of reverted ? watched.filter(({ searchedTo }) => searchedTo !== tip) : []) {
    const work = await getWork(tx, id);
    await updateRoutine(tx, work, { searchedTo: tip });
    if (!reverted?.includes(id)) continue;
    await record(tx, "effect", { work: id }, `Its revert was found on its target, at ${tip}.`);
    await noteReverted(tx, work);
  }
}
