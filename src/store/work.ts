// Any folder may read work items, their changes and their revisions.

import { sql } from "kysely";
import type { Change, Revision } from "../core/changes.ts";
import { revisionOf } from "../core/changes.ts";
import type { RevisionId, WorkId } from "../core/ids.ts";
import type { Work } from "../core/work.ts";
import type { Tx } from "./store.ts";

/** Of a query on `work`. The names of a change's columns are single words, so they are the same in JSON. */
export const CHANGE = sql<Change>`(select to_json(changes) from changes where changes.work = work.id)`.as("change");

export function selectWork({ db }: Pick<Tx, "db">) {
  return db.selectFrom("work").selectAll("work").select(CHANGE);
}

export function getWork(tx: Tx, id: WorkId): Promise<Work> {
  return selectWork(tx).where("id", "=", id).executeTakeFirstOrThrow();
}

export function getRevision({ db }: Tx, id: RevisionId): Promise<Revision> {
  return db.selectFrom("revisions").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
}

/** Nothing while its change is a draft. */
export async function currentRevision(tx: Tx, { change }: Work): Promise<Revision | undefined> {
  const current = revisionOf(change);
  return current ? getRevision(tx, current.id) : undefined;
}

/** While later changes have not been checked, it is what is on the branch. */
export async function shownRevision(tx: Tx, { change }: Work): Promise<Revision | undefined> {
  const id = revisionOf(change)?.id ?? change.delivered?.revision;
  return id ? getRevision(tx, id) : undefined;
}
