import { sql } from "kysely";
import type { Tx } from "./store.ts";

/** Work items and decisions draw on one series, so that "go 3" means one thing. A sequence would jump after a crash. */
export async function nextNumber({ db }: Tx): Promise<number> {
  const { last } = await db
    .insertInto("counters")
    .values({ name: "numbers", last: 1 })
    .onConflict((conflict) => conflict.column("name").doUpdateSet({ last: sql`counters.last + 1` }))
    .returning("last")
    .executeTakeFirstOrThrow();
  return last;
}
