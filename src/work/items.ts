import { type Expression, type SqlBool, sql } from "kysely";
import { isAway } from "../cluster/roster.ts";
import { markChanged } from "../context/indexing.ts";
import type { Origin, Reader } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import { isId, type WorkId } from "../core/ids.ts";
import { clip } from "../core/text.ts";
import { isOpen, numberIn, type WaitingReason, type Work, type WorkState } from "../core/work.ts";
import { workNamableIn, workVisibleTo } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";

const SEARCHED: (keyof Work)[] = ["title", "brief", "result", "description", "delivered", "pull", "audience"];

export function getWork({ db }: Tx, id: WorkId): Promise<Work> {
  return db.selectFrom("work").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
}

/** By its id or its number, among the work that this audience may see. */
export function findWork(tx: Tx, name: string, reader: Reader): Promise<Work> {
  return findAmong(tx, name, workVisibleTo(reader));
}

/** To steer or stop. In public, its title is all that may be shown of it. */
export function findNamed(
  tx: Tx,
  name: string,
  { audience, address }: Pick<Origin, "audience" | "address">,
): Promise<Work> {
  return findAmong(tx, name, workNamableIn(audience, [address]));
}

async function findAmong({ db }: Tx, name: string, among: Expression<SqlBool>): Promise<Work> {
  const number = numberIn(name) ?? 0;
  const work = await db
    .selectFrom("work")
    .selectAll()
    .where((eb) => (isId("wrk", name) ? eb("id", "=", name) : eb("number", "=", number)))
    .where(among)
    .executeTakeFirst();
  if (!work) throw new Refusal("not_found", `There is no work item ${clip(name, 40)}.`);
  return work;
}

/** All the work items of its request, the oldest first. `work` is itself among them, not a copy. */
export async function groupOf({ db }: Tx, work: Work): Promise<Work[]> {
  const others = await db
    .selectFrom("work")
    .selectAll()
    .where("group", "=", work.group)
    .where("id", "<>", work.id)
    .execute();
  return [work, ...others].sort((a, b) => a.number - b.number);
}

export function workWaitingOn({ db }: Tx, reason: WaitingReason): Promise<Work[]> {
  return db.selectFrom("work").selectAll().where("state", "=", "waiting").where("waitingOn", "=", reason).execute();
}

export async function insertWork(tx: Tx, work: Work): Promise<void> {
  await tx.db.insertInto("work").values(work).execute();
  await markChanged(tx, [work.id]);
  tx.trace(`${work.id} is started by ${work.cause}, on ${work.host}.`);
  tx.signal("work");
}

/** Changes both the row and `work`. */
export async function updateWork(tx: Tx, work: Work, changes: Partial<Work>): Promise<void> {
  await tx.db.updateTable("work").set(changes).where("id", "=", work.id).execute();
  Object.assign(work, changes);
  if (SEARCHED.some((field) => field in changes)) await markChanged(tx, [work.id]);
  tx.signal("work");
}

/** Work whose host is away is never queued or running: it waits for the host instead. */
export async function moveTo(
  tx: Tx,
  work: Work,
  wanted: WorkState,
  reason: WaitingReason | null = null,
): Promise<void> {
  if (!isOpen(work) && wanted !== "queued") throw new Error(`${work.id} is ${work.state}, and can only be reopened`);
  const isActive = wanted === "running" || wanted === "queued";
  const waitsForHost = isActive && (await isAway(tx, work.host));
  const [state, waitingOn] = waitsForHost ? (["waiting", "host"] as const) : [wanted, reason];
  tx.trace(`${work.id} is ${waitingOn ? `waiting (${waitingOn})` : state}.`);
  await updateWork(tx, work, {
    state,
    waitingOn,
    // Only work that was running goes straight on when its host is back.
    prepared: work.prepared && !(waitsForHost && wanted === "queued"),
    restingSince: isActive ? null : new Date(),
    endedAt: isOpen({ state }) ? null : new Date(),
    resumesAs: null,
    heldFor: isOpen({ state }) ? (work.heldFor ?? null) : null,
  });
  // Its host ends the sandbox of work that is not running.
  tx.signal("jobs");
}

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
