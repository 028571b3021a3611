// Events, threads, files and notices.

import { sql } from "kysely";
import { DROVER, type Reader } from "../../core/authority.ts";
import type { EventId, Id, NoticeId, ThreadId } from "../../core/ids.ts";
import type { Event } from "../../core/messages.ts";
import { describePlace } from "../../core/messages.ts";
import { lines } from "../../core/text.ts";
import { findEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import { textOfFile } from "../window/inline.ts";
import { lineOf, messagesIn } from "../window/threads.ts";
import type { Described, View } from "./described.ts";
import { idsOf, newestThatFit } from "./described.ts";
import { insideOf } from "./work.ts";

/** A page has at most one message for this many characters, and gives none more than a share of it. */
const CHARACTERS_PER_MESSAGE = 250;
const LONGEST_SHARE = 1 / 3;

export async function describeEvent(tx: Tx, id: EventId, { reader }: View): Promise<Described | undefined> {
  const event = await findEvent(tx, id);
  if (!event) return undefined;
  const { text, at, audience, tainted, verdict, reason, address, thread, sender, isShadow } = event;
  return {
    kind: "event",
    title: titleOf(event),
    text,
    at,
    links: () => linksOfEvent(tx, event, reader),
    audience,
    from: { person: sender, address },
    tainted,
    fields: { thread, verdict, reason, isShadow, intent: event.intent ?? undefined },
  };
}

function titleOf(event: Event): string {
  if (event.sender.id === DROVER.id) return "Drover's own post";
  return event.tainted ? "from an outsider" : `${event.senderName}, in ${describePlace(event)}`;
}

async function linksOfEvent(tx: Tx, { id, thread, partOf }: Event, reader: Reader): Promise<(string | null)[]> {
  const { db } = tx;
  const steered = db.selectFrom("mail").select("agent").where("source", "=", id);
  const beside = (side: "<" | ">", order: "asc" | "desc"): Promise<{ id: string }[]> =>
    messagesIn(tx, thread, reader)
      .where(sql<boolean>`(at, seq) ${sql.raw(side)} (select at, seq from events where id = ${id})`)
      .orderBy("at", order)
      .orderBy("seq", order)
      .limit(1)
      .execute();
  return [
    partOf,
    ...idsOf(
      await db.selectFrom("attachments").select("id").where("event", "=", id).orderBy("seq").execute(),
      await db.selectFrom("events").select("id").where("partOf", "=", id).orderBy("seq").execute(),
      await db.selectFrom("work").select("id").where("cause", "=", id).orderBy("seq").execute(),
      await db.selectFrom("agents").select("work as id").where("id", "in", steered).$castTo<{ id: string }>().execute(),
      await db.selectFrom("memories").select("id").where("source", "=", id).orderBy("seq").execute(),
      await db.selectFrom("notices").select("id").where("replyTo", "=", id).orderBy("seq").execute(),
      await beside("<", "desc"),
      await beside(">", "asc"),
    ),
    thread,
  ];
}

/** As much of it as the reader may see. Its first message, such as an issue's text, stands above the newest. */
export async function describeThread(tx: Tx, id: ThreadId, view: View): Promise<Described | undefined> {
  const { reader, offset, characters, held } = view;
  const messages = messagesIn(tx, id, reader);
  const first = await messages.orderBy("at").orderBy("seq").limit(1).executeTakeFirst();
  if (!first) return undefined;
  const most = Math.ceil(characters / CHARACTERS_PER_MESSAGE);
  const newest = await messages.orderBy("at", "desc").orderBy("seq", "desc").offset(offset).limit(most).execute();
  const line = (message: typeof first): string =>
    held.has(message.id) ? "" : lineOf(message, Math.floor(characters * LONGEST_SHARE), true);
  const opening = offset === 0 ? line(first) : "";
  const rest = newest.map((message) => (offset === 0 && message.id === first.id ? "" : line(message)));
  const shown = newestThatFit(rest, characters - opening.length);
  const isWhole = newest.length === 0 || newest[shown.length - 1]?.id === first.id;
  const { audience, sender: person, address } = first;
  return {
    kind: "thread",
    title: `in ${describePlace(first)}`,
    text: lines(opening, opening && !isWhole && "> […]", ...shown),
    at: newest[0]?.at ?? first.at,
    olderFrom: isWhole ? null : offset + shown.length,
    links: async () => [...(await workOfThread(tx, id)), ...idsOf(newest.slice(0, shown.length).reverse())],
    audience,
    from: { person, address },
    tainted: false,
  };
}

async function workOfThread({ db }: Tx, thread: ThreadId): Promise<string[]> {
  const requests = db.selectFrom("events").select("id").where("thread", "=", thread).where("verdict", "=", "request");
  return idsOf(
    await db.selectFrom("subscriptions").select("work as id").where("thread", "=", thread).execute(),
    await db.selectFrom("work").select("id").where("cause", "in", requests).orderBy("seq", "desc").limit(20).execute(),
  );
}

export async function describeAttachment({ db }: Tx, id: Id<"fil">): Promise<Described | undefined> {
  const attachment = await db
    .selectFrom("attachments")
    .leftJoin("events", "events.id", "attachments.event")
    .select(["name", "content", "event", "attachments.audience", "attachments.at", "tainted"])
    .where("attachments.id", "=", id)
    .executeTakeFirst();
  if (!attachment) return undefined;
  const { name, content, event, audience, at, tainted } = attachment;
  const title = tainted ? "from an outsider" : name;
  return {
    kind: "attachment",
    title,
    text: textOfFile(content),
    at,
    links: async () => [event],
    audience,
    tainted: tainted ?? false,
  };
}

export async function describeNotice(tx: Tx, id: NoticeId): Promise<Described | undefined> {
  const notice = await tx.db.selectFrom("notices").selectAll().where("id", "=", id).executeTakeFirst();
  if (!notice) return undefined;
  const { details, text, at, replyTo, work, decision, audience, address, person } = notice;
  return {
    kind: "notice",
    title: "what Drover said",
    text: details ?? text,
    at,
    links: async () => [replyTo, work, decision],
    audience,
    from: { person: { id: person ?? "", trust: "member" }, address },
    tainted: notice.tainted || (work !== null && (await insideOf(tx, work)).tainted),
  };
}
