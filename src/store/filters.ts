// Conditions that many queries share, each written the way that its index is.

import type { Expression, SqlBool } from "kysely";
import { sql } from "kysely";
import type { Address, Audience, Reader } from "../core/authority.ts";
import { OWNER_BY_API, personBehind, readableBy } from "../core/authority.ts";
import type { WorkId } from "../core/ids.ts";
import { OPEN_STATES } from "../core/work.ts";

/** Of events and notices. */
export function inRoom({ channel, room = "" }: Address): Expression<SqlBool> {
  return sql<SqlBool>`address ->> 'channel' = ${channel} and coalesce(address ->> 'room', '') = ${room}`;
}

/** Of events and notices: in that very thread, or in the room's flat talk. */
export function inConversation(address: Address): Expression<SqlBool> {
  return sql<SqlBool>`${inRoom(address)} and coalesce(address ->> 'thread', '') = ${address.thread ?? ""}`;
}

/** `mayRead`, of work items. */
export function workVisibleTo(reader: Reader): Expression<SqlBool> {
  return sql<SqlBool>`(work.audience in (${sql.join(readableBy(reader))})
    or work.origin -> 'person' ->> 'id' = ${personBehind(reader) ?? null}
    or (${sql.lit(reader === OWNER_BY_API)} and work.origin -> 'address' ->> 'channel' = 'api'))`;
}

/** Of events and notices. */
export function saidTo(reader: Reader): Expression<SqlBool> {
  return sql<SqlBool>`(audience in (${sql.join(readableBy(reader))})
    or (${sql.lit(reader === OWNER_BY_API)} and address ->> 'channel' = 'api'))`;
}

/** The work that a turn may name. In public, that includes the team's work on the repositories where it is speaking. */
export function workNamableIn(audience: Audience, places: Address[]): Expression<SqlBool> {
  const rooms = audience === "public" ? places.map(({ channel, room }) => `${channel} ${room}`) : [];
  if (rooms.length === 0) return workVisibleTo(audience);
  return sql<SqlBool>`(work.audience = 'public' or (work.audience = 'team' and ${REQUESTED}
    and (work.repo -> 'forge' ->> 'channel') || ' ' || (work.repo -> 'forge' ->> 'room') in (${sql.join(rooms)})))`;
}

/** Unlike `in`, it takes any number of values, or none. */
export function isAmong(column: string, values: string[]): Expression<SqlBool> {
  return sql<SqlBool>`${sql.ref(column)} in (select jsonb_array_elements_text(${values}::text::jsonb))`;
}

/** Of work items. */
export const REQUESTED = sql<boolean>`work.standing = 'requested'`;

/** Of work items: those whose pull request is in one of these states. */
export function hasPull(...states: ("open" | "closed")[]): Expression<SqlBool> {
  return sql<SqlBool>`work.id in (select work from changes where pull ->> 'state' in (${sql.join(states.map(sql.lit))}))`;
}

/** Of work items: stopping everything has stopped them, and resuming everything takes them up again. */
export const RESUMES_WITH_EVERYTHING = sql<boolean>`work.phase ->> 'resumesAs' in ('running', 'paused')`;

/** So is a device that has not been paired yet. */
export function isAway(host: Expression<unknown> | string) {
  return sql<boolean>`not exists (select from hosts where name = ${host} and hosts.state in ('present', 'draining'))`;
}

/** Of notices. On `api`, one can be read as soon as it is stored. */
export const WAS_SHOWN = sql<boolean>`(state = 'sent' or address ->> 'channel' = 'api')`;

/** Of work items: those with a checked change that is neither merged nor dropped, and was not given up before its delivery. */
export const IS_UNMERGED = sql<boolean>`work.id in (select changes.work from changes join work as own on own.id = changes.work
  where status ->> 'name' in ('checked', 'approved', 'delivered') and target is not null
    and (delivered is not null or own.state in (${sql.join(OPEN_STATES.map(sql.lit))})))`;

const IS_UNCLOSED = sql<boolean>`not exists (select from changes
  where changes.work = work.id and status ->> 'name' in ('merged', 'dropped'))`;

/** Of work items: it has failed, and nobody has taken it up again or dropped it. */
export const IS_UNDEALT_WITH = sql<boolean>`work.state = 'failed' and ${REQUESTED} and ${IS_UNCLOSED}`;

/**
 * Of work items: a person asked for it, it was abandoned, and they have not taken it up again or dropped it.
 * Not a plan's task, nor what waiting work follows, since dropping it would hold those up.
 */
export const IS_LEFT_UNDONE = sql<boolean>`work.state = 'abandoned' and ${REQUESTED} and ${IS_UNCLOSED}
  and work.origin -> 'person' ->> 'trust' in ('owner', 'member') and work.plan is null and not ${IS_UNMERGED}
  and not exists (select from work as follower where jsonb_exists(follower."after", work.id))`;

/** Of notices that speak for several work items. */
export function speaksFor(work: WorkId): Expression<SqlBool> {
  return sql<SqlBool>`(works is not null and jsonb_exists(works, ${work}))`;
}
