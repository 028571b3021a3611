// Keeps one copy of each person's meeting, from their calendars and their email, and makes events of what others change.

import PQueue from "p-queue";
import { batchesOf } from "../../core/batches.ts";
import { DAY_MS } from "../../core/durations.ts";
import { explain } from "../../core/errors.ts";
import type { EventId, MeetingId } from "../../core/ids.ts";
import { newId } from "../../core/ids.ts";
import type { Meeting, Occurrence, StoredMeeting } from "../../core/meetings.ts";
import { HORIZON_DAYS } from "../../core/meetings.ts";
import { entryOf } from "../../core/team-config.ts";
import { describeSpan, zoneOf } from "../../core/time.ts";
import { findMeetings, getMeeting, saveMeeting, staleSeries } from "../../intake/common/meetings.ts";
import { receiveArrivals } from "../../intake/receive.ts";
import type { AccountParts } from "../accounts/parts.ts";
import { applyScheduling } from "./ical/merge.ts";
import { occurrencesOf } from "./ical/occurrences.ts";
import { readCalendar } from "./ical/read.ts";
import type { Schedule } from "./news.ts";
import { arrivalOf, newsBetween } from "./news.ts";

/** A series is worked out this much past the horizon, and again before that is used up. */
const SPARE_DAYS = 60;
const MOST_OCCURRENCES = 2000;
const MEETINGS_AT_ONCE = 25;
const LARGEST_MESSAGE = 1_000_000;
const SCHEDULING_METHODS = ["REQUEST", "ADD", "CANCEL", "REPLY"];

type Changes = Partial<StoredMeeting> & Pick<StoredMeeting, "meeting">;
type Place = NonNullable<StoredMeeting["alsoIn"]>;

export class Diary {
  readonly #parts: AccountParts;
  /** An email and a calendar may bring the same news at the same moment. */
  readonly #inTurn = new PQueue({ concurrency: 1 });

  constructor(parts: AccountParts) {
    this.#parts = parts;
  }

  addressesOf(person: string): string[] {
    const { accounts, surroundings } = this.#parts;
    const own = accounts.filter((each) => each.person === person).map(({ address }) => address);
    return [...own, entryOf(surroundings.config.people, person)?.[1].email ?? ""].filter(Boolean);
  }

  /** A calendar is the truth, unless the organiser's email is ahead of it. With no `place`, they are from a file. */
  async takeEntries(person: string, meetings: Meeting[], place: Place | null, announces: boolean): Promise<EventId[]> {
    const ids: EventId[] = [];
    for (const some of batchesOf(meetings, MEETINGS_AT_ONCE)) {
      ids.push(
        ...(await this.#revise(person, some, announces, (known, meeting) => {
          const isInAnother =
            known?.account && place && known.account !== place.account && this.#isConnected(known.account);
          const isUnchanged =
            known && !known.isGone && known.href === (place?.href ?? null) && isSame(known.meeting, meeting);
          if (isInAnother) return { meeting: known.meeting, alsoIn: place };
          if (isUnchanged) return undefined;
          const isBehind = known?.isVouched && known.meeting.sequence > meeting.sequence && !known.isGone;
          return { ...place, meeting: isBehind ? known.meeting : meeting, isVouched: true, isGone: false };
        })),
      );
    }
    return ids;
  }

  /** With no `sender` it is from a file. Returns nothing if it is no scheduling message, or not one that its sender may give. */
  async takeMessage(
    person: string,
    ics: string | Uint8Array,
    sender?: { address: string; isVerified: boolean },
  ): Promise<EventId[] | undefined> {
    const { method, meetings = [] } = (ics.length <= LARGEST_MESSAGE && readOrNothing(ics)) || {};
    if (!method || !SCHEDULING_METHODS.includes(method) || meetings.length === 0 || meetings.length > MEETINGS_AT_ONCE)
      return undefined;
    const speakers = meetings.flatMap(({ organizer, attendees }) =>
      method === "REPLY" ? attendees.map(({ address }) => address) : organizer,
    );
    if (sender && speakers.some((speaker) => speaker !== sender.address)) return undefined;
    const isVouched = sender?.isVerified ?? true;

    let isRefused = false;
    const ids = await this.#revise(person, meetings, true, (known, incoming) => {
      // Anybody who has seen an invitation knows its UID, and must not be able to move or cancel it.
      isRefused ||= known?.isVouched === true && (!isVouched || known.meeting.organizer !== incoming.organizer);
      if (isRefused) return undefined;
      // Nor must a stranger who got in first keep the real invitation out.
      const replaces = isVouched && known?.isVouched === false;
      const meeting =
        applyScheduling(known?.meeting, method, incoming) ??
        (replaces ? applyScheduling(undefined, method, incoming) : undefined);
      return meeting && { meeting, isVouched, isGone: method === "REPLY" && known?.isGone === true };
    });
    return isRefused ? undefined : ids;
  }

  async takeFile(person: string, content: Uint8Array): Promise<{ ids: EventId[]; problems: string[] }> {
    const { meetings, problems } = readCalendar(content);
    return {
      ids: (await this.takeMessage(person, content)) ?? (await this.takeEntries(person, meetings, null, true)),
      problems,
    };
  }

  async takeRemoval(id: MeetingId, announces: boolean): Promise<void> {
    const stored = await this.#parts.store.transact("work", (tx) => getMeeting(tx, id));
    if (!stored) return;
    const gone = { account: null, href: null, version: null, isGone: true };
    await this.#revise(
      stored.person,
      [stored.meeting],
      announces,
      (known) =>
        known && {
          // Where it was also seen is asked again, since it has no version there.
          ...(known.alsoIn && this.#isConnected(known.alsoIn.account) ? { ...known.alsoIn, version: null } : gone),
          alsoIn: null,
          meeting: known.meeting,
        },
    );
  }

  /** What Drover itself has done to it is no news. */
  async takeOwnChange(person: string, meeting: Meeting): Promise<void> {
    await this.#revise(person, [meeting], false, () => ({ meeting, isVouched: true }));
  }

  async extendSeries(): Promise<void> {
    const { store } = this.#parts;
    for (const { person, meeting } of await store.transact("work", (tx) =>
      staleSeries(tx, new Date(), MEETINGS_AT_ONCE),
    ))
      await this.#revise(person, [meeting], false, (known) => known);
  }

  #isConnected(account: string): boolean {
    return this.#parts.accounts.some(({ name }) => name === account);
  }

  #revise(
    person: string,
    meetings: Meeting[],
    announces: boolean,
    change: (known: StoredMeeting | undefined, incoming: Meeting) => Changes | undefined,
  ): Promise<EventId[]> {
    const { store, surroundings } = this.#parts;
    return this.#inTurn.add(async () => {
      const now = new Date();
      const stored = await store.transact("work", (tx) =>
        findMeetings(
          tx,
          person,
          meetings.map(({ uid }) => uid),
        ),
      );
      const revisions = meetings.flatMap((incoming) => {
        const known = stored.find(({ uid }) => uid === incoming.uid);
        const changes = change(known, incoming);
        return changes ? this.#workOut(person, known, changes, now) : [];
      });
      return store.transact("work", async (tx) => {
        for (const { row, occurrences } of revisions) await saveMeeting(tx, row, occurrences, now);
        const arrivals = revisions.flatMap(({ row, news }) =>
          announces && news && !row.isTheirs ? arrivalOf(row, news, now.toISOString()) : [],
        );
        return receiveArrivals(tx, arrivals, surroundings);
      });
    });
  }

  #workOut(person: string, known: StoredMeeting | undefined, changes: Changes, now: Date) {
    const zone = zoneOf(this.#parts.surroundings.config, person);
    const reader = this.addressesOf(person);
    const inDays = (days: number): Date => new Date(now.getTime() + days * DAY_MS);
    const horizon = { from: inDays(-HORIZON_DAYS.back), until: inDays(HORIZON_DAYS.ahead + SPARE_DAYS) };
    const expand = ({ meeting, isGone }: Changes): Occurrence[] =>
      isGone
        ? []
        : occurrencesOf(meeting, { ...(meeting.isRecurring && horizon), limit: MOST_OCCURRENCES, zone, reader });
    const scheduleOf = ({ meeting }: Changes, all: Occurrence[]): Schedule => ({
      location: meeting.location,
      upcoming: all.filter(({ end }) => end > now),
    });

    const { meeting } = changes;
    const fresh = {
      id: newId("mtg"),
      account: null,
      href: null,
      version: null,
      alsoIn: null,
      isVouched: false,
      isGone: false,
    };
    const merged = { ...fresh, ...known, ...changes };
    // An invitation that anybody could have sent takes no time, until it is accepted or in their calendar.
    const occurrences = expand(merged).map((each) => ({ ...each, isBusy: each.isBusy && merged.isVouched }));
    const plan = scheduleOf(merged, occurrences);
    const next = plan.upcoming[0] ?? occurrences.at(-1);
    const row: StoredMeeting = {
      ...merged,
      person,
      uid: meeting.uid,
      when: next
        ? `${meeting.isRecurring ? "A series, next on " : ""}${describeSpan(next, zone)} (${zone})`
        : "It has no date to come.",
      isTheirs: merged.isVouched && (meeting.organizer === null || reader.includes(meeting.organizer)),
      staleAt: meeting.isRecurring && !merged.isGone ? inDays(SPARE_DAYS / 2) : null,
    };
    return { row, occurrences, news: newsBetween(known && scheduleOf(known, expand(known)), plan) };
  }
}

/** Some feeds stamp every event anew each time that they are fetched. */
function isSame(one: Meeting, other: Meeting): boolean {
  const unstamped = ({ ics }: Meeting): string => ics.replace(/^DTSTAMP.*$/gm, "");
  return unstamped(one) === unstamped(other);
}

function readOrNothing(ics: string | Uint8Array): ReturnType<typeof readCalendar> | undefined {
  try {
    return readCalendar(ics);
  } catch (error) {
    explain(error);
    return undefined;
  }
}
