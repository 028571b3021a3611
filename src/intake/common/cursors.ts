// How far each channel has caught up.
import { sql } from "kysely";
import { isForge } from "../../core/forge.ts";
import type { Tx } from "../../store/store.ts";
import { listRepos } from "../../work/repos.ts";

export async function readCursor({ db }: Tx, channel: string, name: string): Promise<string | undefined> {
  return (
    await db
      .selectFrom("cursors")
      .select("value")
      .where("channel", "=", channel)
      .where("name", "=", name)
      .executeTakeFirst()
  )?.value;
}

export async function saveCursor({ db }: Tx, channel: string, name: string, value: string): Promise<void> {
  await db
    .insertInto("cursors")
    .values({ channel, name, value })
    .onConflict((conflict) => conflict.columns(["channel", "name"]).doUpdateSet({ value }))
    .execute();
}

export async function roomsOf(tx: Tx, channel: string): Promise<string[]> {
  if (isForge(channel))
    return [...new Set((await listRepos(tx)).flatMap(({ forge }) => (forge?.channel === channel ? forge.room : [])))];
  const rooms = await tx.db
    .selectFrom("events")
    .select(sql<string>`coalesce(address ->> 'room', '')`.as("room"))
    .where(sql`address ->> 'channel'`, "=", channel)
    .distinct()
    .execute();
  return rooms.map(({ room }) => room).filter(Boolean);
}
