// The commits that nodes have sent, by work item.

import type { Save, SaveNews } from "../core/hosts.ts";
import type { WorkId } from "../core/ids.ts";
import type { Stacking } from "../core/stacks.ts";
import type { Work } from "../core/work.ts";
import { hasPull, isAmong } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";

/** From a node that the work has left, it is out of date. */
export async function keepSave(
  { db }: Tx,
  work: WorkId,
  host: string,
  { bundle, isBehind, ...save }: SaveNews,
): Promise<void> {
  if (!(await db.selectFrom("work").select("id").where("id", "=", work).where("host", "=", host).executeTakeFirst()))
    return;
  const { history } = save;
  if (!bundle && !isBehind)
    return void (await db.updateTable("saves").set({ history }).where("work", "=", work).execute());
  const fields = { ...save, bundle: bundle ?? Buffer.alloc(0), host, isBehind: isBehind ?? false };
  await db
    .insertInto("saves")
    .values({ work, ...fields })
    .onConflict((conflict) => conflict.column("work").doUpdateSet(isBehind ? { history, isBehind } : fields))
    .execute();
}

export function saveFromElsewhere({ db }: Tx, { id, host }: Work): Promise<Required<Save> | undefined> {
  const query = db.selectFrom("saves").select(["base", "head", "bundle", "history"]);
  return query.where("work", "=", id).where("host", "<>", host).executeTakeFirst();
}

/** What other nodes have saved of the changes that it is to stand on. */
export function savesUnder(
  { db }: Tx,
  { host }: Work,
  { parts }: Stacking,
): Promise<Pick<Required<Save>, "base" | "bundle">[]> {
  const ids = parts.map(({ work }) => work);
  return db
    .selectFrom("saves")
    .select(["base", "bundle"])
    .where(isAmong("work", ids))
    .where("host", "<>", host)
    .execute();
}

/** The head that the work's own node has saved, with all that leads to it. */
export async function headSavedByHost({ db }: Tx, { id, host }: Work): Promise<string | undefined> {
  const query = db.selectFrom("saves").select("head").where("work", "=", id).where("host", "=", host);
  return (await query.where("isBehind", "=", false).executeTakeFirst())?.head;
}

export interface LastSave {
  head: string;
  /** There are later commits, which were too large. */
  isBehind: boolean;
}

export function lastSaved({ db }: Tx, { id }: Work): Promise<LastSave | undefined> {
  return db.selectFrom("saves").select(["head", "isBehind"]).where("work", "=", id).executeTakeFirst();
}

/** Of work that has long been over. Its pull request, if it has one, still holds its commits. */
export async function dropOldSave({ db }: Tx, cutoff: Date): Promise<boolean> {
  const over = db
    .selectFrom("work")
    .select("id")
    .where("endedAt", "<", cutoff)
    .where(({ not }) => not(hasPull("open")));
  const one = db.selectFrom("saves").select("work").where("work", "in", over).limit(1);
  return (await db.deleteFrom("saves").where("work", "in", one).returning("work").execute()).length > 0;
}
