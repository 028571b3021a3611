// People's meetings, with their occurrences worked out, so that a question about them is one query.
import { markChanged } from "../../context/indexing.ts";

import type { Config } from "../../core/config-file.ts";
import type { MeetingId } from "../../core/ids.ts";
import type { Occurrence, StoredMeeting } from "../../core/meetings.ts";
import { nameOf, personNamed } from "../../core/team-config.ts";
import { lines, parseOrNothing } from "../../core/text.ts";
import type { Tx } from "../../store/store.ts";
import { readCursor, saveCursor } from "./cursors.ts";

const REMIND_BEFORE_MS = 15 * 60_000;

export type Appointment = Occurrence & { meeting: MeetingId };

export function findMeetings({ db }: Tx, person: string, uids: string[]): Promise<StoredMeeting[]> {
  return db.selectFrom("meetings").selectAll().where("person", "=", person).where("uid", "in", uids).execute();
}

export function getMeeting({ db }: Tx, id: MeetingId): Promise<StoredMeeting | undefined> {
  return db.selectFrom("meetings").selectAll().where("id", "=", id).executeTakeFirst();
}

export function meetingsIn(
  { db }: Tx,
  account: string,
): Promise<Pick<StoredMeeting, "id" | "uid" | "href" | "version">[]> {
  return db.selectFrom("meetings").select(["id", "uid", "href", "version"]).where("account", "=", account).execute();
}

/** A series is worked out only so far ahead. */
export function staleSeries({ db }: Tx, now: Date, limit: number): Promise<StoredMeeting[]> {
  return db.selectFrom("meetings").selectAll().where("staleAt", "<=", now).limit(limit).execute();
}

export async function saveMeeting(tx: Tx, meeting: StoredMeeting, occurrences: Occurrence[], now: Date): Promise<void> {
  const { id, person } = meeting;
  await tx.db
    .insertInto("meetings")
    .values(meeting)
    .onConflict((conflict) => conflict.column("id").doUpdateSet(meeting))
    .execute();
  await tx.db.deleteFrom("occurrences").where("meeting", "=", id).execute();
  const rows = occurrences.map((occurrence) => {
    const { start, date, isBusy } = occurrence;
    const remindAt = isBusy && !date && start > now ? new Date(start.getTime() - REMIND_BEFORE_MS) : null;
    return { ...occurrence, meeting: id, person, remindAt };
  });
  if (rows.length > 0) await tx.db.insertInto("occurrences").values(rows).execute();
  await markChanged(tx, [id]);
  tx.signal("meetings");
}

export async function markVersion({ db }: Tx, account: string, href: string, version: string): Promise<void> {
  await db.updateTable("meetings").set({ version }).where("account", "=", account).where("href", "=", href).execute();
}

/** The resources of a calendar that could not be read in full. Nothing, until it has been read once. */
export async function unreadableIn(tx: Tx, account: string): Promise<string[] | undefined> {
  const saved = await readCursor(tx, "calendar", account);
  return saved === undefined ? undefined : ((parseOrNothing(saved) as string[] | undefined) ?? []);
}

export function saveUnreadable(tx: Tx, account: string, hrefs: string[]): Promise<void> {
  return saveCursor(tx, "calendar", account, JSON.stringify(hrefs));
}

/** Goes with whatever is said from `agendaOf`, and is empty if that lacks nothing. It holds no outsider's text. */
export async function describeGaps(tx: Tx, { accounts, people }: Config, ids: string[]): Promise<string> {
  const gaps = new Set<string>();
  for (const [account, { person, caldav, feed }] of Object.entries(accounts)) {
    const id = personNamed(people, person)?.id;
    if (!id || !ids.includes(id) || !(caldav ?? feed)) continue;
    const unreadable = await unreadableIn(tx, account);
    if (!unreadable) gaps.add(`A calendar of ${nameOf(people, id)} has not been read yet.`);
    else if (unreadable.length > 0) gaps.add(`Some events in the calendar of ${nameOf(people, id)} could not be read.`);
  }
  return lines(...gaps, gaps.size > 0 && "So time that looks free may be taken. Say so; Drover's log has the cause.");
}

/** Those that overlap the span, in order. */
export function agendaOf({ db }: Tx, person: string, from: Date, until: Date): Promise<Appointment[]> {
  return db
    .selectFrom("occurrences")
    .selectAll()
    .where("person", "=", person)
    .where("end", ">=", from)
    .where("start", "<", until)
    .where(({ or, eb }) => or([eb("end", ">", from), eb("start", "=", from)]))
    .orderBy("start")
    .execute();
}

/** Each is taken once. Those that have begun, as after downtime, are passed over. */
export async function takeReminders({ db }: Tx, now: Date): Promise<{ due: Appointment[]; next: Date | undefined }> {
  const taken = await db
    .updateTable("occurrences")
    .set({ remindAt: null })
    .where("remindAt", "<=", now)
    .returningAll()
    .execute();
  const next = await db
    .selectFrom("occurrences")
    .select(({ fn }) => fn.min("remindAt").as("at"))
    .executeTakeFirst();
  return { due: taken.filter(({ start }) => start > now), next: next?.at ?? undefined };
}
