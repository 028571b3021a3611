// Whatever is stored or changed is marked in that transaction, and indexed soon after, so that nobody waits for it.

import { sql } from "kysely";
import { DROVER } from "../core/authority.ts";
import { batchesOf } from "../core/batches.ts";
import type { EventId } from "../core/ids.ts";
import { isId } from "../core/ids.ts";
import type { Event } from "../core/messages.ts";
import { FORGOTTEN } from "../core/messages.ts";
import type { Document, SearchKind } from "../core/search.ts";
import { clipMiddle } from "../core/text.ts";
import type { Tx } from "../store/store.ts";
import { describe } from "./objects/objects.ts";
import { indexDocuments, removeDocuments } from "./search/index.ts";

/** How much of each kind of object is searched: its start and its end. */
const INDEXED: Record<string, [SearchKind, characters: number] | undefined> = {
  notice: ["notice", 4000],
  work: ["work", 8000],
  report: ["report", 8000],
  memory: ["memory", 8000],
  summary: ["summary", 20_000],
  meeting: ["meeting", 4000],
  attachment: ["file", 20_000],
  job: ["output", 3000],
};

/** Some fifty short messages. */
const CHARACTERS_AT_ONCE = 10_000;
const CHARACTERS_FOR_A_ROW = 100;

/** Also for an object that has been deleted. */
export async function markChanged(tx: Tx, ids: string[]): Promise<void> {
  for (const some of batchesOf(ids, 5000)) {
    const rows = some.map((id) => ({ id }));
    await tx.db
      .insertInto("unindexed")
      .values(rows)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    tx.signal("unindexed");
  }
}

/** Takes the oldest of those that wait, until they come to so many characters. Returns whether more may be waiting. */
export async function indexSome(tx: Tx, characters = CHARACTERS_AT_ONCE): Promise<boolean> {
  const { rows } = await sql<{ id: string; bytes: number | null }>`
    select id, (select octet_length(text) from events where events.id = unindexed.id) as bytes
    from unindexed order by seq limit ${Math.ceil(characters / CHARACTERS_FOR_A_ROW)}`.execute(tx.db);
  const [taken, events, others]: [string[], string[], Document[]] = [[], [], []];
  let left = characters;
  for (const { id, bytes } of rows) {
    if (left <= 0) break;
    taken.push(id);
    // Events are read together afterwards. The size of anything else is known only once it is read.
    if (bytes !== null) events.push(id);
    const read = bytes === null ? await documentsOf(tx, [id]) : [];
    others.push(...read);
    left -= CHARACTERS_FOR_A_ROW + (bytes ?? read[0]?.text.length ?? 0);
  }
  if (taken.length > 0) await replaceDocuments(tx, taken, [...(await documentsOf(tx, events)), ...others]);
  return left <= 0;
}

/** Makes the index say what these objects say now. */
export async function reindex(tx: Tx, ids: string[]): Promise<void> {
  if (ids.length > 0) await replaceDocuments(tx, ids, await documentsOf(tx, ids));
}

async function replaceDocuments(tx: Tx, ids: string[], documents: Document[]): Promise<void> {
  const present = new Set(documents.map(({ id }) => id));
  const gone = ids.filter((id) => !present.has(id));
  if (gone.length > 0) await removeDocuments(tx, gone);
  if (documents.length > 0) await indexDocuments(tx, documents);
  await tx.db.deleteFrom("unindexed").where("id", "in", ids).execute();
}

/** As `reindex`, but it adds nothing that the index does not have. */
export async function refreshIndex(tx: Tx, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  const known = await tx.db.selectFrom("searchDocuments").select("id").where("id", "in", ids).execute();
  await reindex(
    tx,
    known.map(({ id }) => id),
  );
}

export async function documentsOf(tx: Tx, ids: string[]): Promise<Document[]> {
  const eventIds = ids.filter((id): id is EventId => isId("evt", id));
  const events =
    eventIds.length > 0
      ? await tx.db.selectFrom("events").selectAll().where("id", "in", eventIds).orderBy("seq").execute()
      : [];
  const documents = events.filter(isWorthFinding).map(documentOfEvent);
  for (const id of ids.filter((each) => !isId("evt", each))) {
    const object = await describe(tx, id);
    const [kind, characters] = INDEXED[object?.kind ?? ""] ?? [];
    if (!object || !kind || !characters) continue;
    const { text, at, audience, from } = object;
    const isOnApi = from?.address.channel === "api";
    documents.push({
      id,
      kind,
      text: clipMiddle(text, characters),
      at,
      audience,
      person: from?.person.id ?? null,
      name: null,
      isOnApi,
      conversation: null,
    });
  }
  return documents.filter(({ text }) => text.trim() !== "" && text !== FORGOTTEN);
}

/** Drover's own posts are found as notices, and an email's original as that email. */
function isWorthFinding({ kind, sender, verdict }: Event): boolean {
  return (
    ["message", "review", "forwarded", "check", "timer"].includes(kind) &&
    sender.id !== DROVER.id &&
    verdict !== "command"
  );
}

function documentOfEvent({ id, text, at, audience, sender, senderName, address }: Event): Document {
  const conversation = JSON.stringify([address.channel, address.room, address.thread, audience]);
  return {
    id,
    kind: "message",
    text,
    at,
    audience,
    person: sender.id,
    name: senderName,
    isOnApi: address.channel === "api",
    conversation,
  };
}
