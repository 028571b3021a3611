// What a speculative Worker is told of its occasion.

import { defuse, inline, inlineAttachment } from "../../context/window/inline.ts";
import { lineOf, readBefore } from "../../context/window/threads.ts";
import type { Origin } from "../../core/authority.ts";
import type { Config } from "../../core/config-file.ts";
import { isId } from "../../core/ids.ts";
import type { Event } from "../../core/messages.ts";
import { describePlace } from "../../core/messages.ts";
import { nameOf } from "../../core/team-config.ts";
import { clip, fenced, lines, oneLine, paragraphs } from "../../core/text.ts";
import { describeSpan, describeTime, zoneOf } from "../../core/time.ts";
import { titleFrom } from "../../core/work.ts";
import { loadAttachments } from "../../intake/attachments.ts";
import type { Hint } from "../../intake/common/hooks.ts";
import { agendaOf, describeGaps, getMeeting } from "../../intake/common/meetings.ts";
import type { Tx } from "../../store/store.ts";

const EARLIER = { messages: 6, characters: 500 };
const OCCURRENCES_CHECKED = 5;

export async function titleFor(tx: Tx, { about, title }: Hint, event: Event): Promise<string> {
  const { thread = "" } = event.address;
  const stored = isId("mtg", thread) && event.kind === "meeting" ? await getMeeting(tx, thread) : undefined;
  if (stored) return titleFrom(`${about === "reminder" ? "Before" : "Invitation to"} ${stored.meeting.summary}`);
  if (about === "question") return titleFrom(`${event.senderName} asks: ${event.subject ?? event.text}`);
  // A title ends up in a commit, where a private room's words must not.
  if (!title && event.audience.startsWith("room:")) return "Fix a reported bug";
  return titleFrom(about === "red-ci" ? `Fix ${title} on the default branch` : title || event.text);
}

export function briefFor(event: Event): string {
  const heading = `${event.id}, from ${event.senderName} (${event.sender.trust}) in ${describePlace(event)}:`;
  return lines(heading, fenced(defuse(inline(event.id, event.text))));
}

/** Only its Worker gets this, since a brief is searched and shown. */
export async function contextFor(tx: Tx, { about }: Hint, event: Event, config: Config): Promise<string> {
  const earlier = await readBefore(tx, event, EARLIER.messages);
  return paragraphs(
    ...(await loadAttachments(tx, event.id)).map(inlineAttachment),
    earlier.length > 0 &&
      lines("Earlier in its thread:", ...earlier.map((each) => defuse(lineOf(each, EARLIER.characters, true)))),
    (about === "invitation" || about === "change") && (await describeConflicts(tx, event, config)),
  );
}

export function describePerson({ person }: Origin, config: Config): string {
  const zone = zoneOf(config, person.id);
  return `Your person is ${nameOf(config.people, person.id)}. It is now ${describeTime(new Date(), zone)} (${zone}).`;
}

async function describeConflicts(tx: Tx, { address: { thread = "" } }: Event, config: Config): Promise<string> {
  const upcoming = await tx.db
    .selectFrom("occurrences")
    .selectAll()
    .where("meeting", "=", thread as `mtg_${string}`)
    .where("end", ">", new Date())
    .orderBy("start")
    .limit(OCCURRENCES_CHECKED)
    .execute();
  const conflicts: string[] = [];
  for (const { person, start, end } of upcoming) {
    const others = (await agendaOf(tx, person, start, end)).filter(
      ({ meeting, isBusy }) => isBusy && meeting !== thread,
    );
    conflicts.push(
      ...others.map((each) => `- ${describeSpan(each, zoneOf(config, person))} ${clip(oneLine(each.summary), 150)}`),
    );
  }
  const people = upcoming.map(({ person }) => person);
  return lines(
    conflicts.length > 0 ? "It conflicts with:" : "It conflicts with nothing in their calendar.",
    ...conflicts.slice(0, 20),
    await describeGaps(tx, config, people),
  );
}
