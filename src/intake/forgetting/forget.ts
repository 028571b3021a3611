// Begins to forget messages and memories. They themselves go at once, and `eraser.ts` then finds their copies.

import { sql } from "kysely";
import { eraseMailFrom, scrubThrownAway } from "../../agent/scrubbing.ts";
import { reindex } from "../../context/indexing.ts";
import { deleteMemories, withEarlierWordings } from "../../context/memory.ts";
import { keysIn, linesIn, Phrases, wordingsOf } from "../../context/phrases.ts";
import type { Spread } from "../../context/spread.ts";
import { everywhereAfter } from "../../context/spread.ts";
import { DROVER } from "../../core/authority.ts";
import type { EventId, WorkId } from "../../core/ids.ts";
import { isId, ROUTER } from "../../core/ids.ts";
import type { Memory } from "../../core/memories.ts";
import type { Event } from "../../core/messages.ts";
import { FORGOTTEN } from "../../core/messages.ts";
import { count } from "../../core/text.ts";
import { goesOn } from "../../core/work.ts";
import { eraseNotices } from "../../notices/notices.ts";
import { clearWorkspace, eraseWork } from "../../requests/erasing.ts";
import { findEvent } from "../../store/events.ts";
import { isAmong } from "../../store/filters.ts";
import type { Traces } from "../../store/forgettings.ts";
import type { Tx } from "../../store/store.ts";
import { getWork, selectWork } from "../../store/work.ts";
import { notify } from "../../work/hooks.ts";
import { rewordWork } from "../../work/writer.ts";
import { findByPost, updateEvent } from "../common/events.ts";
import { intakeHooks } from "../common/hooks.ts";
import type { Begun } from "./orders.ts";
import { begin, NO_TRACES } from "./orders.ts";
import { FINGERPRINTED_BYTES, fingerprintOf } from "./striking.ts";

interface Sources {
  said: EventId[];
  memories?: Memory[];
  /** Where their words may have been copied to. Nothing, if no agent has read them. */
  spread: Spread | undefined;
  /** Which parts of these texts count as a copy. */
  quotesOf(texts: string[]): string[];
  reason?: string;
}

export const linesAndKeys = (texts: string[]): string[] => [...linesIn(texts), ...keysIn(texts)];

/** With its edits. */
export async function forgetEvent(tx: Tx, event: Event): Promise<Begun> {
  const versions = event.post ? await findByPost(tx, event.address, event.post) : [];
  const own = [event, ...versions.filter(({ id, sender }) => id !== event.id && sender.id === event.sender.id)];
  return forget(tx, { said: own.map(({ id }) => id), spread: everywhereAfter(own), quotesOf: linesAndKeys });
}

/** With all that it has replaced. Its wording also goes from the message that it came from, or search would bring it back. */
export async function forgetMemory(tx: Tx, memory: Memory): Promise<Begun> {
  const memories = await withEarlierWordings(tx, memory);
  const phrases = new Phrases(wordingsOf(memories.map(({ text }) => text)));
  for (const source of new Set(memories.map(({ source }) => source))) {
    const event = isId("evt", source) && (await findEvent(tx, source));
    if (!event) continue;
    await updateEvent(tx, event, { text: phrases.strikeFrom(event.text) });
    await reindex(tx, [source]);
  }
  const begun = await forget(tx, { said: [], memories, spread: everywhereAfter(memories), quotesOf: wordingsOf });
  return { ...begun, text: "It is forgotten." };
}

export async function forget(tx: Tx, sources: Sources): Promise<Begun> {
  const traces = await eraseSources(tx, sources);
  const { said, spread } = sources;
  if (spread?.work) await scrubThrownAway(tx, traces.ids);
  const text = describeForgotten(said.length, traces.ids.filter((id) => isId("mem", id)).length);
  return { forgetting: await begin(tx, spread, traces), text };
}

export function describeForgotten(messages: number, memories: number): string {
  return `Forgot ${count(messages, "message")}, and ${memories} from memory.`;
}

/** Erases them, and what came of them alone. Returns what must still be looked for everywhere else. */
export async function eraseSources(tx: Tx, sources: Sources): Promise<Traces> {
  const { db } = tx;
  const { said, memories: named = [], spread, quotesOf, reason = "it was forgotten" } = sources;
  const events = await withParts(tx, said);
  const ids = events.map(({ id }) => id);
  const memories = [...named, ...(await db.selectFrom("memories").selectAll().where(isAmong("source", ids)).execute())];
  const files = await db
    .deleteFrom("attachments")
    .where(isAmong("event", ids))
    .returning(["id", "bytes", sql<Uint8Array>`substring(content for ${sql.lit(FINGERPRINTED_BYTES)})`.as("start")])
    .execute();
  await notify(tx, (hooks) => hooks.onMessagesGone?.(tx, ids));
  const ordered = await selectWork({ db }).where(isAmong("cause", ids)).execute();
  const erased: WorkId[] = [];
  for (const work of ordered) {
    if (work.standing !== "requested") {
      await eraseWork(tx, work);
      erased.push(work.id);
    } else if (!goesOn(work) && work.brief !== FORGOTTEN) await clearWorkspace(tx, work, "but for its commits");
  }
  const ended = ordered.filter((work) => !goesOn(work));
  const notices = await eraseNotices(tx, { answering: ids });
  await eraseEchoes(tx, notices);
  const passedOn = await passedOnAsTyped(tx, events);
  await eraseMailFrom(tx, ids);

  const gone = new Set<string>([...[...events, ...memories, ...files].map(({ id }) => id), ...notices]);
  // A request that passes one on adds only words of Drover's or of a timer's, which others may have too.
  const texts = [...events.filter(({ passesOn }) => !passesOn), ...memories].map(({ text }) => text);
  for (const { start } of files) if (!start.includes(0)) texts.push(Buffer.from(start).toString());
  const quotes = spread ? [...quotesOf([...texts, ...ended.map(({ brief }) => brief)]), ...passedOn] : [];

  // That it was acted on stays true, and is how its thread leads to its work.
  const verdict = sql<
    Event["verdict"]
  >`case when verdict in ('request', 'passed', 'command') then verdict else 'ignore' end`;
  const blank = { text: FORGOTTEN, subject: null, url: null, verdict, reason, isTriaged: null };
  await db.updateTable("events").set(blank).where(isAmong("id", ids)).execute();
  await deleteMemories(tx, memories);
  for (const { id } of ended) await rewordWork(tx, await getWork(tx, id), { brief: FORGOTTEN });
  for (const hooks of intakeHooks.in(tx)) await hooks.onForgotten?.(tx, gone);
  await reindex(tx, [...gone, ...ended.map(({ id }) => id)]);
  tx.signal("messages");
  return {
    ...NO_TRACES,
    ids: [...gone],
    quotes,
    files: files.map(({ bytes, start }) => fingerprintOf(bytes, start)),
    emptied: erased,
    erased,
    since: spread ? +spread.since : null,
  };
}

/** A notice comes back from its platform as an event. */
export async function eraseEchoes({ db }: Tx, notices: string[]): Promise<void> {
  if (notices.length === 0) return;
  await db
    .updateTable("events")
    .set({ text: FORGOTTEN, subject: null })
    .where("post", "in", db.selectFrom("posts").select("post").where(isAmong("notice", notices)))
    .where(sql`sender ->> 'id'`, "=", DROVER.id)
    .execute();
}

/** With what was set apart from them, and the requests that pass them on. */
export function withParts({ db }: Tx, said: EventId[]): Promise<Pick<Event, "id" | "text" | "verdict" | "passesOn">[]> {
  const events = db.selectFrom("events").select(["id", "text", "verdict", "passesOn"]);
  return events
    .where(isAmong("id", said))
    .union(events.where(isAmong("partOf", said)))
    .union(events.where(isAmong("passesOn", said)))
    .execute();
}

/** Such mail does not name its message, which may be too short to be found by its lines. */
async function passedOnAsTyped({ db }: Tx, events: Pick<Event, "id" | "verdict">[]): Promise<string[]> {
  const passed = events.flatMap(({ id, verdict }) => (verdict === "passed" ? id : []));
  const mail = db.selectFrom("mail").select("text").where(isAmong("source", passed)).where("agent", "<>", ROUTER);
  return (await mail.where("text", "<>", FORGOTTEN).execute()).map(({ text }) => text);
}
