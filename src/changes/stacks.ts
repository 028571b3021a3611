// Changes that stand on each other.

import { sql } from "kysely";
import { hasEnded } from "../core/changes.ts";
import type { Work } from "../core/work.ts";
import { OPEN_STATES } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { getWork, selectWork } from "../store/work.ts";

/** Those that it stands on, and that are neither merged nor dropped. */
export async function parentsToLand(tx: Tx, { change }: Work): Promise<Work[]> {
  const parents: Work[] = [];
  for (const id of change.parents) parents.push(await getWork(tx, id));
  return parents.filter((parent) => !hasEnded(parent.change));
}

/** The change that was delivered on this branch of the work's repository, if that is one which can land. */
export function changeOnBranch(tx: Tx, { repo }: Work, branch: string): Promise<Work | undefined> {
  return selectWork(tx)
    .where(sql`repo ->> 'path'`, "=", repo?.path)
    .where(
      sql<boolean>`work.id in (select work from changes where delivered ->> 'branch' = ${branch} and target is not null)`,
    )
    .orderBy("seq", "desc")
    .executeTakeFirst();
}

/** Other work starts from its branch, or has a pull request into it. */
export async function isBuiltOn({ db }: Tx, { change: { delivered } }: Work): Promise<boolean> {
  const later = db
    .selectFrom("work")
    .innerJoin("changes", "changes.work", "work.id")
    .select("id")
    .where(sql`start ->> 'name'`, "=", delivered?.branch ?? "")
    .where(({ or, eb }) => or([eb("state", "in", OPEN_STATES), sql<boolean>`pull ->> 'state' = 'open'`]));
  return (await later.executeTakeFirst()) !== undefined;
}
