// Answering, moving and creating a meeting: first in the person's calendar, then to the others by iTIP, unless its server does that.

import { hash } from "node:crypto";
import type { MeetingAction } from "../../core/actions.ts";
import { Refusal } from "../../core/errors.ts";
import type { CalendarSource, Meeting, Scheduling } from "../../core/meetings.ts";
import { listed } from "../../core/text.ts";
import { zoneOf } from "../../core/time.ts";
import { getMeeting } from "../../intake/common/meetings.ts";
import type { AccountParts } from "../accounts/parts.ts";
import type { Once } from "../email/actions.ts";
import { requireSender } from "../email/actions.ts";
import { composeEmail } from "../email/mailbox/compose.ts";
import { sendEmail } from "../email/mailbox/send.ts";
import type { Diary } from "./diary.ts";
import { answerMeeting, createMeeting, moveMeeting } from "./ical/edit.ts";
import { occurrencesOf } from "./ical/occurrences.ts";
import { readCalendar } from "./ical/read.ts";
import { caldavSource } from "./sources/caldav.ts";

const ANSWERED = { accepted: "Accepted", declined: "Declined", tentative: "Tentative", "needs-action": "Undecided" };

type Parts = AccountParts & { diary: Diary; once: Once };

interface Edit {
  meeting: Meeting;
  scheduling: Scheduling | null;
  heading: string;
  /** Where it is saved, if anywhere. */
  calendar?: CalendarSource;
  over?: { href: string; version: string };
}

export async function performMeetingAction(action: MeetingAction, person: string, parts: Parts): Promise<string> {
  const { meeting, scheduling, heading, calendar, over } =
    action.kind === "create-meeting" ? creation(action, person, parts) : await change(action, person, parts);
  const sender = scheduling && !(await calendar?.schedulesItself()) && requireSender(parts.accounts, person);
  const subject = `${heading}: ${meeting.summary}`;
  await calendar?.save?.(meeting, over);
  await parts.diary.takeOwnChange(person, meeting);
  if (sender) {
    const key = hash("sha256", scheduling.ics);
    const isAutomatic = sender.person === null;
    const email = await composeEmail({
      key,
      from: sender.address,
      to: scheduling.to,
      subject,
      text: subject,
      scheduling,
      isAutomatic,
    });
    try {
      await parts.once(() => sendEmail(sender, email));
    } catch (error) {
      if (!calendar || !(error instanceof Refusal) || error.code !== "invalid") throw error;
      return `${subject}. That is in your calendar, but nobody was told: ${error.message}`;
    }
  }
  return `${subject}.${scheduling ? ` Told ${listed(scheduling.to)}.` : ""}`;
}

function creation(action: MeetingAction & { kind: "create-meeting" }, person: string, { accounts }: Parts): Edit {
  const account = accounts.find((each) => each.person === person && each.caldav);
  if (!account?.caldav)
    throw new Refusal("not_found", "Drover can write to no calendar of yours. Connect one by CalDAV.");
  const times = { start: new Date(action.start), end: new Date(action.end), now: new Date() };
  const made = createMeeting({ ...action, ...times, organizer: account.address, location: "" });
  return { ...made, heading: "Invitation", calendar: caldavSource(account.caldav, account.login) };
}

async function change(
  action: Exclude<MeetingAction, { kind: "create-meeting" }>,
  person: string,
  parts: Parts,
): Promise<Edit> {
  const { store, surroundings, accounts, diary } = parts;
  const stored = await store.transact("work", (tx) => getMeeting(tx, action.meeting));
  if (!stored || stored.isGone || stored.meeting.isCancelled)
    throw new Refusal("conflict", "It has been cancelled in the meantime.");
  const account = accounts.find((each) =>
    stored.account ? each.name === stored.account : each.person === person && each.caldav,
  );
  const calendar = account?.caldav && !account.feed ? caldavSource(account.caldav, account.login) : undefined;
  const [over] = calendar && stored.href ? await calendar.fetch([stored.href]) : [];
  const theirs = over && readCalendar(over.ics).meetings.find(({ uid }) => uid === stored.uid);
  const meeting = theirs && theirs.sequence >= stored.meeting.sequence ? theirs : stored.meeting;
  const addresses = diary.addressesOf(person);
  const zone = zoneOf(surroundings.config, person);
  const common = {
    zone,
    now: new Date(),
    occurrence: action.occurrence === undefined ? undefined : new Date(action.occurrence),
  };
  const hasChanged = new Refusal("conflict", "It has changed since you were asked. Look at it, and ask again.");

  if (action.kind === "answer-meeting") {
    if (meeting.sequence !== action.sequence) throw hasChanged;
    const { attendance } = action;
    const attendee =
      addresses.find((address) => meeting.attendees.some((each) => each.address === address)) ?? addresses[0] ?? "";
    const isWorthSaving = over !== undefined || attendance !== "declined";
    const answered = answerMeeting(meeting, { ...common, attendee, attendance });
    return { ...answered, heading: ANSWERED[attendance], over, calendar: isWorthSaving ? calendar : undefined };
  }

  if (!calendar) throw new Refusal("forbidden", "Drover can only read that calendar. Move it there yourself.");
  const [start, end] = [new Date(action.start), new Date(action.end)];
  // An earlier attempt may have saved it, and then failed to send.
  const isSaved = occurrencesOf(meeting, { from: start, until: end, limit: 10, zone }).some(
    (each) => +each.start === +start && +each.end === +end,
  );
  if (meeting.sequence !== action.sequence && !isSaved) throw hasChanged;
  const occurrence = meeting.sequence === action.sequence ? common.occurrence : common.occurrence && start;
  const organizer = addresses.find((address) => address === meeting.organizer) ?? addresses[0] ?? "";
  return {
    ...moveMeeting(meeting, { ...common, occurrence, organizer, start, end }),
    heading: "Moved",
    over,
    calendar,
  };
}
