import { hash } from "node:crypto";
import { type Expression, type SqlBool, sql } from "kysely";
import { markChanged } from "../context/indexing.ts";
import type { Address, Audience, Person } from "../core/authority.ts";
import type { NoticeId } from "../core/ids.ts";
import { type DecisionId, type EventId, newId, type WorkId } from "../core/ids.ts";
import { type Decision, type Event, FORGOTTEN, type Notice, type NoticeKind } from "../core/messages.ts";
import { paragraphs } from "../core/text.ts";
import { inConversation, isAmong, speaksFor, WAS_SHOWN } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { preview } from "./density.ts";
import { foldMark } from "./links.ts";

/** Usually an `Origin`: the address comes from what was stored with the cause, never from a model. */
export interface Recipient {
  address: Address;
  audience: Audience;
  event?: EventId;
  person?: Person;
}

export interface Wording {
  lead: string;
  /** Longer matter, of which only the start shows. */
  body?: string;
  /** Not even its start shows. */
  isBodyFolded?: boolean;
  /** Always shows, such as what code vouches for, or how to answer. */
  closing?: string | null;
  /** Names what it tells, such as a fault, so that code can ask later whether that was told. */
  topic?: string;
}

export interface NewNotice extends Wording {
  kind: NoticeKind;
  to: Recipient;
  work?: WorkId | null;
  works?: WorkId[];
  decision?: DecisionId;
  /** The commits that it shows as ready, if not those of its decision. */
  commits?: string[];
  receiptFor?: WorkId[];
  isReceipt?: boolean;
  noteOn?: NoticeId;
  resolves?: boolean;
  tainted?: boolean;
}

/** Stores the notice in the transaction of its cause. The outbox sends it. */
export async function postNotice(tx: Tx, notice: NewNotice): Promise<void> {
  const {
    kind,
    to,
    work,
    works,
    decision,
    commits,
    receiptFor,
    tainted = false,
    topic,
    lead,
    body = "",
    closing,
  } = notice;
  const id = newId("ntc");
  const shown = notice.isBodyFolded ? "" : preview(body);
  const isFolded = shown !== body;
  await tx.db
    .insertInto("notices")
    .values({
      id,
      kind,
      text: paragraphs(lead, shown, isFolded && foldMark(id), closing),
      details: isFolded ? paragraphs(lead, body, closing) : null,
      address: to.address,
      audience: to.audience,
      person: to.person?.id ?? null,
      tainted,
      replyTo: to.event ?? null,
      work: work ?? null,
      decision: decision ?? null,
      works: works ?? null,
      commit:
        commits?.join("+") ||
        (decision ? tx.db.selectFrom("decisions").select("commit").where("id", "=", decision) : null),
      receiptFor: receiptFor ?? null,
      isReceipt: notice.isReceipt ?? false,
      noteOn: notice.noteOn ?? null,
      resolves: notice.resolves ?? false,
      detours: 0,
      topic: topic && digestOf(topic),
      state: "pending",
    })
    .execute();
  await indexNotice(tx, id, kind);
  tx.trace(`${id} (${kind}) is for ${[to.event, work, decision].filter(Boolean).join(", ") || to.address.channel}.`);
  tx.signal("notices");
}

/** The briefing of this work in that very conversation, whose post shows how the work goes on. */
export async function briefingAt({ db }: Tx, work: WorkId, address: Address): Promise<NoticeId | undefined> {
  const briefings = db.selectFrom("notices").select("id").where("kind", "=", "acceptance");
  const found = await briefings
    .where(({ or, eb }) => or([eb("work", "=", work), speaksFor(work)]))
    .where(inConversation(address))
    .executeTakeFirst();
  return found?.id;
}

/** A briefing and a decision repeat their work item, which is found itself. */
export async function indexNotice(tx: Tx, id: NoticeId, kind: NoticeKind): Promise<void> {
  if (kind !== "acceptance" && kind !== "decision") await markChanged(tx, [id]);
}

/** Of a blockage that any node may find for itself. */
export async function wasToldLately({ db }: Tx, topic: string, withinMs: number): Promise<boolean> {
  const told = db.selectFrom("notices").select("id").where("topic", "=", digestOf(topic));
  return (await told.where("at", ">", new Date(Date.now() - withinMs)).executeTakeFirst()) !== undefined;
}

/** Whether the platform has it. An offer that is answered elsewhere first is never posted. */
export async function wasPostedAt({ db }: Tx, topic: string, address: Address): Promise<boolean> {
  const posted = db.selectFrom("notices").select("id").where("id", "in", db.selectFrom("posts").select("notice"));
  const told = posted.where("topic", "=", digestOf(topic)).where(inConversation(address));
  return (await told.executeTakeFirst()) !== undefined;
}

/** A topic may quote somebody, and would outlast their forgetting. */
function digestOf(topic: string): string {
  return hash("sha256", topic, "base64url");
}

/** Those that are not sent yet never are. */
export async function eraseNotices(
  { db }: Tx,
  which: { id: NoticeId } | { answering: EventId[] },
): Promise<NoticeId[]> {
  const erased = await db
    .updateTable("notices")
    .set({ text: FORGOTTEN, details: null, state: "sent" })
    .where((eb) => ("id" in which ? eb("id", "=", which.id) : isAmong("replyTo", which.answering)))
    .where(({ or, eb }) => or([eb("work", "is", null), eb("kind", "=", "acceptance"), eb.lit("id" in which)]))
    .returning("id")
    .execute();
  return erased.map(({ id }) => id);
}

/** What was last said in a message's conversation, which is what people usually answer. */
export function noticeBefore(
  { db }: Tx,
  { audience, address }: Pick<Event, "audience" | "address">,
): Promise<Notice | undefined> {
  return db
    .selectFrom("notices")
    .selectAll()
    .where("audience", "=", audience)
    .where(inConversation(address))
    .orderBy("position", "desc")
    .limit(1)
    .executeTakeFirst();
}

export async function wasShownBefore({ db }: Tx, decision: Decision, time: Date): Promise<boolean> {
  const shown = db.selectFrom("notices").select("id").where(puts(decision)).where(WAS_SHOWN);
  return (await shown.where("at", "<=", time).executeTakeFirst()) !== undefined;
}

/** Of notices: its own, and those that show its work's commit among others. */
export function puts({ id, work }: Decision): Expression<SqlBool> {
  return sql<SqlBool>`(decision = ${id} or commit is not null and ${work ? speaksFor(work) : sql`false`})`;
}
