// A subscription sends a thread's later events straight to a Worker.

import type { ThreadId } from "../core/ids.ts";
import { threadAt } from "../core/messages.ts";
import type { Work } from "../core/work.ts";
import { addressOfPull } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";

export async function subscribe({ db }: Tx, work: Work, thread: ThreadId): Promise<void> {
  await db
    .insertInto("subscriptions")
    .values({ work: work.id, thread })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function unsubscribe({ db }: Tx, work: Work): Promise<void> {
  await db.deleteFrom("subscriptions").where("work", "=", work.id).execute();
}

export async function subscribersOf({ db }: Tx, thread: ThreadId): Promise<Work[]> {
  const subscribed = db.selectFrom("subscriptions").select("work").where("thread", "=", thread);
  return selectWork({ db }).where("id", "in", subscribed).orderBy("seq").execute();
}

/** Whether the thread is the pull request that this work puts its commits on. Only that one takes ended work up again. */
export function isHome(work: Work, thread: ThreadId): boolean {
  const { pull } = work.change;
  return work.intent === "execute" && pull !== null && threadAt(addressOfPull(work, pull)) === thread;
}
