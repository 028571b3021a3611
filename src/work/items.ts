import { type Expression, type SqlBool, sql } from "kysely";
import type { Origin, Reader } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import { isId } from "../core/ids.ts";
import { clip } from "../core/text.ts";
import type { WaitingReason } from "../core/waiting.ts";
import { numberIn, numbersOf, OPEN_STATES, type Work } from "../core/work.ts";
import { IS_UNMERGED, isAway, workNamableIn, workVisibleTo } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";
import { isGivenUp } from "./stacks.ts";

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

async function findAmong(tx: Tx, name: string, among: Expression<SqlBool>): Promise<Work> {
  const number = numberIn(name) ?? 0;
  const work = await selectWork(tx)
    .where((eb) => (isId("wrk", name) ? eb("id", "=", name) : eb("number", "=", number)))
    .where(among)
    .executeTakeFirst();
  if (!work) throw new Refusal("not_found", `There is no task ${clip(name, 40)}.`);
  return work;
}

/** All the work items of its message or its plan, the oldest first. `work` is itself among them, not a copy. */
export async function groupOf(tx: Tx, work: Work): Promise<Work[]> {
  const others = await selectWork(tx).where("group", "=", work.group).where("id", "<>", work.id).execute();
  return [work, ...others].sort((a, b) => a.number - b.number);
}

/** None, unless it is a plan. */
export function tasksOf(tx: Tx, { id }: Pick<Work, "id">): Promise<Work[]> {
  return selectWork(tx).where("plan", "=", id).orderBy("seq").execute();
}

/** A line for a notice, if any work that is still wanted follows it or stands on it. */
export async function describeFollowers({ db }: Tx, work: Work): Promise<string | false> {
  if (!isGivenUp(work)) return false;
  const followers = await db
    .selectFrom("work")
    .select("number")
    .where(({ or, eb }) => or([eb("state", "in", OPEN_STATES), IS_UNMERGED]))
    .where(workVisibleTo(work.origin.audience))
    .where(sql<boolean>`(jsonb_exists("after", ${work.id})
      or id in (select work from changes where parents <> '[]' and jsonb_exists(parents, ${work.id}))
      or id in (select work from changes where libraries <> '[]' and jsonb_exists(libraries, ${work.id})))`)
    .orderBy("seq")
    .execute();
  return (
    followers.length > 0 &&
    `${numbersOf(followers)} cannot go on without it. Say "resume ${work.number}", or "resume ${followers.map(({ number }) => number).join(" ")}" to do without.`
  );
}

export function workWaitingOn(tx: Tx, reason: WaitingReason): Promise<Work[]> {
  return selectWork(tx).where("state", "=", "waiting").where("waitingOn", "=", reason).execute();
}

export function requireUnmerged({ change, number }: Work): void {
  if (change.status.name === "merged")
    throw new Refusal("conflict", `#${number} has been merged. Anything more is new work.`);
}

export async function isHostAway({ db }: Tx, host: string): Promise<boolean> {
  return (await db.selectNoFrom(isAway(host).as("isAway")).executeTakeFirstOrThrow()).isAway;
}
