// How stored text enters a window: bounded, and with the way to the rest.
import type { EventId, ReportId } from "../core/ids.ts";
import { clipMiddle, count } from "../core/text.ts";

const INLINE_CHARACTERS = 12_000;

export function inline(id: string, text: string): string {
  return clipMiddle(
    text,
    INLINE_CHARACTERS,
    (omitted, from) => `[${count(omitted, "character")} left out here. For the rest: recall ${id} with offset ${from}]`,
  );
}

export function batchItem(id: EventId | ReportId, text: string): string {
  return `[new ${id}] ${defuse(inline(id, text))}`;
}

/** Only code may mark an item as new, so that no text can pose as a message from someone else. */
export function defuse(text: string): string {
  return text.replace(/\[([\s\p{Cf}]*)new(?=[\s\p{Cf}]*(evt|rpt)_)/giu, "[$1quoted");
}
