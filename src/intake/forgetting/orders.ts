// A forgetting is a row for as long as it is under way.

import { sql } from "kysely";
import type { Spread } from "../../context/spread.ts";
import { listed } from "../../core/text.ts";
import { isAway } from "../../store/filters.ts";
import type { Forgetting, Traces } from "../../store/forgettings.ts";
import { awaitForgetting } from "../../store/forgettings.ts";
import type { Store, Tx } from "../../store/store.ts";

export const NO_TRACES: Traces = { ids: [], quotes: [], files: [], emptied: [], erased: [], since: null };

export interface Begun {
  /** Nothing, if there are no copies to look for. */
  forgetting: number | undefined;
  /** What to say once it has ended. */
  text: string;
}

export async function begin(tx: Tx, spread: Spread | undefined, traces: Traces): Promise<number | undefined> {
  if (!spread && traces.emptied.length === 0) return undefined;
  const work = spread && !spread.work ? null : [...(spread?.work ?? []), ...traces.emptied];
  const forgetting = await insertForgetting(tx, { person: null, work });
  await addTraces(tx, forgetting, traces);
  return forgetting;
}

export async function insertForgetting(tx: Tx, of: Pick<Forgetting, "person" | "work">): Promise<number> {
  const { seq } = await tx.db
    .insertInto("forgettings")
    .values({ ...of, isLate: false, progress: { done: [], notes: {} } })
    .returning("seq")
    .executeTakeFirstOrThrow();
  tx.signal("forgetting");
  return seq;
}

export async function addTraces({ db }: Tx, forgetting: number, traces: Traces): Promise<void> {
  await db.insertInto("traces").values({ forgetting, traces }).execute();
}

/** Resolves once it has ended, and its workspaces are gone from every host that is there. Returns what to say. */
export async function untilForgotten(store: Store, { forgetting = 0, text }: Begun): Promise<string> {
  for (; ; await awaitForgetting(store)) {
    const hosts = await store.transact("dispatch", async ({ db }) => {
      if (await db.selectFrom("forgettings").select("seq").where("seq", "=", forgetting).executeTakeFirst())
        return null;
      return db
        .selectFrom("jobs")
        .select(["host", isAway(sql.ref("jobs.host")).as("isAway")])
        .distinct()
        .where("state", "<>", "ended")
        .where(sql`task ->> 'kind'`, "=", "discard")
        .execute();
    });
    if (!hosts?.every(({ isAway }) => isAway)) continue;
    if (hosts.length === 0) return text;
    return `${text} Workspaces on ${listed(hosts.map(({ host }) => host ?? ""))} are removed when Drover next reaches them.`;
  }
}
