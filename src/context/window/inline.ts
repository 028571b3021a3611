// How stored text enters a window: bounded, and with the way to the rest.

import type { EventId, ReportId } from "../../core/ids.ts";
import { imageTypeOf } from "../../core/images.ts";
import type { Attachment } from "../../core/messages.ts";
import { clipMiddle, count, decodeText, fenced, printable } from "../../core/text.ts";
import { isShowable } from "./images.ts";

const INLINE_CHARACTERS = 12_000;
const GLIMPSE_CHARACTERS = 1500;

export function inline(id: string, text: string, length = INLINE_CHARACTERS): string {
  return clipMiddle(
    text,
    length,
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

/** Enough to tell what it is. Whoever needs all of it, usually a Worker, recalls it by its id. */
export function inlineAttachment(attachment: Attachment): string {
  const { id, name, bytes } = attachment;
  if (imageTypeOf(attachment.content))
    return `Attached as ${id}: ${name}, an image${isShowable(attachment) ? "" : " that is too large to show. Ask for one under 3.7 MB and 8,000 pixels a side if it matters"}.`;
  const glimpse = clipMiddle(textOfFile(attachment.content), GLIMPSE_CHARACTERS);
  return `Attached as ${id}: ${name}, ${count(bytes, "byte")}\n${fenced(glimpse)}`;
}

export function textOfFile(content: Uint8Array): string {
  const text = decodeText(content);
  return text.includes("\0") ? "[Not text. A Worker can open it.]" : printable(text);
}
