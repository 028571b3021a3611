// Takes messages and memories out of everything that Drover could repeat them from. It cannot be undone.

import { sql } from "kysely";
import { eraseMailFrom, scrubJobs, scrubMail, scrubThrownAway, scrubTranscripts } from "../../agent/scrubbing.ts";
import { shownIn } from "../../context/held.ts";
import { reindex } from "../../context/indexing.ts";
import { deleteMemories, scrubMemories } from "../../context/memory.ts";
import { keysIn, linesIn, Phrases } from "../../context/phrases.ts";
import type { Spread } from "../../context/spread.ts";
import { everywhereAfter } from "../../context/spread.ts";
import { DROVER } from "../../core/authority.ts";
import { batchesOf } from "../../core/batches.ts";
import type { EventId } from "../../core/ids.ts";
import { ROUTER } from "../../core/ids.ts";
import type { Memory } from "../../core/memories.ts";
import type { Event } from "../../core/messages.ts";
import { FORGOTTEN } from "../../core/messages.ts";
import { count } from "../../core/text.ts";
import { goesOn } from "../../core/work.ts";
import { eraseNotices } from "../../notices/notices.ts";
import { scrubNotices } from "../../notices/scrubbing.ts";
import { eraseWork, scrubWork } from "../../requests/erasing.ts";
import { isAmong } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";
import { getWork, selectWork } from "../../store/work.ts";
import { notify } from "../../work/hooks.ts";
import { rewordWork } from "../../work/writer.ts";
import { findByPost } from "../common/events.ts";
import { intakeHooks } from "../common/hooks.ts";

interface Forgetting {
  said: EventId[];
  memories?: Memory[];
  /** Work that has been erased. Whatever names it goes too. */
  erased?: string[];
  /** Where their words may have been copied to. Nothing, if no agent has read them. */
  spread: Spread | undefined;
  /** Which parts of these texts count as a copy. */
  quotesOf(texts: string[]): string[];
  reason?: string;
}

export const linesAndKeys = (texts: string[]): string[] => [...linesIn(texts), ...keysIn(texts)];

/** With its edits. Returns a line that says what was done. */
export async function forgetEvent(tx: Tx, event: Event): Promise<string> {
  const versions = event.post ? await findByPost(tx, event.address, event.post) : [];
  const own = [event, ...versions.filter(({ id, sender }) => id !== event.id && sender.id === event.sender.id)];
  return forget(tx, { said: own.map(({ id }) => id), spread: everywhereAfter(own), quotesOf: linesAndKeys });
}

export function forgetMemory(tx: Tx, memory: Memory): Promise<string> {
  return forget(tx, { said: [], memories: [memory], spread: everywhereAfter([memory]), quotesOf: linesIn });
}

export async function forget(tx: Tx, order: Forgetting): Promise<string> {
  const { db } = tx;
  const { said, memories: named = [], erased = [], spread, quotesOf, reason = "it was forgotten" } = order;
  const events = await withParts(tx, said);
  const ids = events.map(({ id }) => id);
  const memories = [...named, ...(await db.selectFrom("memories").selectAll().where(isAmong("source", ids)).execute())];
  const files = await db.deleteFrom("attachments").where(isAmong("event", ids)).returning("id").execute();
  await notify(tx, (hooks) => hooks.onMessagesGone?.(tx, ids));
  const ordered = await selectWork({ db }).where(isAmong("cause", ids)).execute();
  for (const work of ordered.filter(({ standing }) => standing !== "requested")) await eraseWork(tx, work);
  const ended = ordered.filter((work) => !goesOn(work));
  const notices = await eraseNotices(tx, { answering: ids });
  await eraseEchoes(tx, notices);
  const passedOn = await passedOnAsTyped(tx, events);
  await eraseMailFrom(tx, ids);

  const gone = new Set<string>([...[...events, ...memories, ...files].map(({ id }) => id), ...notices, ...erased]);
  if (spread) {
    const quotes = quotesOf([...[...events, ...memories].map(({ text }) => text), ...ended.map(({ brief }) => brief)]);
    await scrub(tx, gone, new Phrases([...quotes, ...passedOn]), spread);
  }

  // That it was acted on stays true, and is how its thread leads to its work.
  const verdict = sql<
    Event["verdict"]
  >`case when verdict in ('request', 'passed', 'command') then verdict else 'ignore' end`;
  const blank = { text: FORGOTTEN, subject: null, url: null, verdict, reason, isTriaged: null };
  await db.updateTable("events").set(blank).where(isAmong("id", ids)).execute();
  await deleteMemories(
    tx,
    memories.map(({ id }) => id),
  );
  for (const { id } of ended) await rewordWork(tx, await getWork(tx, id), { brief: FORGOTTEN });
  for (const hooks of intakeHooks.in(tx)) await hooks.onForgotten?.(tx, gone);
  await reindexAll(tx, [...gone, ...ended.map(({ id }) => id)]);
  tx.signal("messages");
  return `Forgot ${count(said.length, "message")}, and ${new Set(memories.map(({ id }) => id)).size} from memory.`;
}

export async function scrub(tx: Tx, gone: ReadonlySet<string>, phrases: Phrases, spread: Spread): Promise<void> {
  // An outsider's message stands by its id in many places, which its deletion must not empty.
  const idsIn = spread.work ? shownIn : (text: string): string[] => text.match(/\b[a-z]{3}_[a-z0-9]{10}\b/g) ?? [];
  const forgotten = { isNamedIn: (text: string) => idsIn(text).some((id) => gone.has(id)), phrases, spread };
  if (spread.work) await scrubThrownAway(tx, [...gone]);
  for (const from of [scrubTranscripts, scrubMail, scrubJobs, scrubWork, scrubMemories]) await from(tx, forgotten);
  await eraseEchoes(tx, await scrubNotices(tx, forgotten));
}

/** A notice comes back from its platform as an event. */
export async function eraseEchoes({ db }: Tx, notices: string[]): Promise<void> {
  if (notices.length === 0) return;
  await db
    .updateTable("events")
    .set({ text: FORGOTTEN })
    .where("post", "in", db.selectFrom("posts").select("post").where(isAmong("notice", notices)))
    .where(sql`sender ->> 'id'`, "=", DROVER.id)
    .execute();
}

export function withParts({ db }: Tx, said: EventId[]): Promise<Pick<Event, "id" | "text" | "verdict">[]> {
  const events = db.selectFrom("events").select(["id", "text", "verdict"]);
  return events
    .where(isAmong("id", said))
    .union(events.where(isAmong("partOf", said)))
    .execute();
}

/** Such mail does not name its message, which may be too short to be found by its lines. */
async function passedOnAsTyped({ db }: Tx, events: Pick<Event, "id" | "verdict">[]): Promise<string[]> {
  const passed = events.flatMap(({ id, verdict }) => (verdict === "passed" ? id : []));
  const mail = db.selectFrom("mail").select("text").where(isAmong("source", passed)).where("agent", "<>", ROUTER);
  return (await mail.where("text", "<>", FORGOTTEN).execute()).map(({ text }) => text);
}

export async function reindexAll(tx: Tx, ids: string[]): Promise<void> {
  for (const some of batchesOf(ids, 500)) await reindex(tx, some);
}
