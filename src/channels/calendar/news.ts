// What is new about a meeting, as an arrival. Pure.

import { hash } from "node:crypto";
import type { Arrival } from "../../core/channel.ts";
import type { Occurrence, StoredMeeting } from "../../core/meetings.ts";
import { textOfMeeting } from "../../core/meetings.ts";
import { clip, lines } from "../../core/text.ts";

export type News = Extract<Arrival["what"], { kind: "meeting" }>["news"];

export interface Schedule {
  location: string;
  upcoming: Occurrence[];
}

/** By what the meeting comes to, and not by its text, so that its email and its calendar entry are one event. */
export function newsBetween(before: Schedule | undefined, after: Schedule): News | undefined {
  const wasOn = before !== undefined && before.upcoming.length > 0;
  if (after.upcoming.length === 0) return wasOn ? "cancellation" : undefined;
  if (!wasOn) return "invitation";
  const startsOf = ({ upcoming }: Schedule): number[] => upcoming.map(({ start }) => start.getTime());
  const outline = ({ location, upcoming }: Schedule): string =>
    JSON.stringify([location, upcoming.map(({ start, end }) => [start, end])]);
  if (outline(before) === outline(after)) return undefined;
  const isOnlyFewer =
    after.upcoming.length < before.upcoming.length && new Set(startsOf(after)).isSubsetOf(new Set(startsOf(before)));
  return isOnlyFewer ? "cancellation" : "change";
}

/** `occasion` tells it from other news of the same kind. */
export function arrivalOf(stored: StoredMeeting, news: News, occasion: string): Arrival {
  const { id, person, meeting } = stored;
  const organizer = meeting.organizer ?? "a calendar";
  return {
    key: hash("sha256", `${id} ${news} ${occasion}`),
    what: { kind: "meeting", news },
    address: { channel: "calendar", room: person, thread: id },
    reach: "room",
    watchedFor: person,
    sender: { id: organizer, name: organizer },
    text: lines(`${news.charAt(0).toUpperCase()}${news.slice(1)} (${id}):`, clip(textOfMeeting(stored), 10_000)),
  };
}
