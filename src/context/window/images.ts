// Screenshots that people attach, and images that agents read. A transcript holds only their ids, and a request gets the latest of them whole.

import { imageMeta } from "image-meta";
import { sql } from "kysely";
import type { Entry, Mail } from "../../core/agents.ts";
import { isBoard } from "../../core/agents.ts";
import { type Audience, readableBy } from "../../core/authority.ts";
import { type Id, isId } from "../../core/ids.ts";
import { IMAGE_LIMITS, imageTypeOf } from "../../core/images.ts";
import type { Tx } from "../../store/store.ts";
import type { Picture } from "./window.ts";

const MOST_IN_A_REQUEST = 4;
/** A JPEG gives its size only after its metadata. */
const HEADER_BYTES = 200_000;

export function isShowable({ bytes, content }: { bytes: number; content: Uint8Array }): boolean {
  return (
    bytes <= IMAGE_LIMITS.bytes && imageTypeOf(content) !== undefined && longestSideOf(content) <= IMAGE_LIMITS.pixels
  );
}

/** One that cannot be measured is left to the provider to judge. */
function longestSideOf(content: Uint8Array): number {
  try {
    const { width = 0, height = 0 } = imageMeta(content);
    return Math.max(width, height);
  } catch {
    return 0;
  }
}

/** Those of the message that the mail brings or is about. An outsider's show only when they are opened by id. */
export async function imagesWith(
  { db }: Tx,
  { source, about }: Pick<Mail, "source" | "about">,
  audience: Audience,
): Promise<Id<"fil">[]> {
  const opened = about.filter((id) => isId("fil", id));
  const events = [source ?? "", ...about].filter((id) => isId("evt", id));
  if (events.length === 0) return opened;
  const files = await db
    .selectFrom("attachments")
    .innerJoin("events", "events.id", "attachments.event")
    .select(["attachments.id", "bytes", sql<Uint8Array>`substring(content for ${sql.lit(HEADER_BYTES)})`.as("content")])
    .where("event", "in", events)
    .where("tainted", "=", false)
    .where("attachments.audience", "in", readableBy(audience))
    .orderBy("attachments.seq")
    .execute();
  return [...opened, ...files.filter(isShowable).map(({ id }) => id)];
}

/**
 * The window without the pictures that are too many, or more than `seesBack` entries old. It is the same window if all
 * may stay. Each change costs the provider's cache, so it leaves room for more.
 */
export function withFewerPictures(window: Entry[], seesBack = Infinity): Entry[] {
  const recent = imagesIn(window.filter((entry) => !isBoard(entry)).slice(-seesBack));
  const unseen = imagesIn(window.slice(window.findLastIndex(({ kind }) => kind === "answer") + 1));
  const room = Math.min(Math.max(unseen.length, MOST_IN_A_REQUEST / 2), MOST_IN_A_REQUEST);
  let leaving = imagesIn(window).length - (recent.length > MOST_IN_A_REQUEST ? room : recent.length);
  if (leaving === 0) return window;
  return window.map((entry) => {
    if (entry.kind !== "mail" || !entry.images) return entry;
    const images = entry.images.slice(leaving);
    leaving -= entry.images.length - images.length;
    return { ...entry, images };
  });
}

/** One that has been forgotten since is left out. */
export async function picturesIn({ db }: Tx, entries: Entry[]): Promise<Picture[]> {
  const pictures: Picture[] = [];
  for (const id of imagesIn(entries).slice(-MOST_IN_A_REQUEST)) {
    const file = await db
      .selectFrom("attachments")
      .select("content")
      .where("id", "=", id)
      .unionAll(db.selectFrom("pictures").select("content").where("id", "=", id))
      .executeTakeFirst();
    const mediaType = file && imageTypeOf(file.content);
    if (file && mediaType) pictures.push({ id, mediaType, data: file.content });
  }
  return pictures;
}

function imagesIn(entries: Entry[]): Id<"fil">[] {
  return entries.flatMap((entry) => (entry.kind === "mail" && entry.images) || []);
}
