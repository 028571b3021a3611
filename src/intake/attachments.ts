import { markChanged } from "../context/indexing.ts";
import { isShowable } from "../context/window/images.ts";
import type { AttachmentView } from "../core/api/shapes.ts";
import type { Reader } from "../core/authority.ts";
import { type Audience, readableBy } from "../core/authority.ts";
import { DAY_MS } from "../core/durations.ts";
import { Refusal } from "../core/errors.ts";
import { type EventId, isId, newId } from "../core/ids.ts";
import { IMAGE_LIMITS, imageTypeOf } from "../core/images.ts";
import { type Attachment, type Event, originOf } from "../core/messages.ts";
import { redactBytes } from "../core/secret-bytes.ts";
import { clip, count, lines, oneLine, printable } from "../core/text.ts";
import { postNotice } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";

/** One that was uploaded for a message that was never sent. */
const UNATTACHED_FOR_MS = DAY_MS;

export async function storeAttachment(
  tx: Tx,
  typedName: string,
  upload: Uint8Array,
  audience: Audience,
  event: EventId | null = null,
): Promise<AttachmentView> {
  const { db } = tx;
  await db
    .deleteFrom("attachments")
    .where("event", "is", null)
    .where("at", "<", new Date(Date.now() - UNATTACHED_FOR_MS))
    .execute();
  // Pasted logs are where keys turn up.
  const content = redactBytes(upload);
  const view = { id: newId("fil"), name: oneLine(printable(typedName)), bytes: content.length };
  await db
    .insertInto("attachments")
    .values({ ...view, content, audience, event })
    .execute();
  if (event && typedName !== "original.eml") await markChanged(tx, [view.id]);
  return view;
}

export async function getAttachment({ db }: Tx, id: string, reader: Reader): Promise<Attachment> {
  const query = isId("fil", id) ? db.selectFrom("attachments").selectAll().where("id", "=", id) : undefined;
  const attachment = await query?.where("audience", "in", readableBy(reader)).executeTakeFirst();
  if (!attachment) throw new Refusal("not_found", `There is no attachment ${clip(id, 40)}. Upload it again.`);
  return attachment;
}

export async function attach(tx: Tx, event: EventId, ids: string[], audience: Audience): Promise<void> {
  for (const id of new Set(ids)) {
    const attachment = await getAttachment(tx, id, audience);
    if (attachment.event) throw new Refusal("conflict", `${id} belongs to another message. Upload it again.`);
    await tx.db.updateTable("attachments").set({ event }).where("id", "=", attachment.id).execute();
    await markChanged(tx, [attachment.id]);
  }
}

export function loadAttachments({ db }: Tx, event: EventId): Promise<Attachment[]> {
  return db.selectFrom("attachments").selectAll().where("event", "=", event).orderBy("seq").execute();
}

export async function attachmentsOf(
  { db }: Tx,
  events: EventId[],
): Promise<(AttachmentView & Pick<Attachment, "event">)[]> {
  if (events.length === 0) return [];
  return db
    .selectFrom("attachments")
    .select(["id", "name", "bytes", "event"])
    .where("event", "in", events)
    .orderBy("seq")
    .execute();
}

/** Of an image that no model is shown. */
export function warningAbout(file: Pick<Attachment, "name" | "bytes" | "content">): string | undefined {
  if (isShowable(file) || !imageTypeOf(file.content)) return undefined;
  return `The image ${file.name} is over ${IMAGE_LIMITS.bytes / 1e6} MB or ${count(IMAGE_LIMITS.pixels, "pixel")} a side, so the model cannot see it. Crop it or scale it down, and send it again.`;
}

export async function warnOfUnseenImages(tx: Tx, event: Event): Promise<void> {
  const warnings = (await loadAttachments(tx, event.id)).flatMap((file) => warningAbout(file) ?? []);
  if (warnings.length > 0) await postNotice(tx, { kind: "blocked", to: originOf(event), lead: lines(...warnings) });
}
