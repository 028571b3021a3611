// Takes a message, a person or a memory out of everything that Drover could repeat it from. It cannot be undone.

import { sql } from "kysely";
import { routerItems } from "../agent/mailbox.ts";
import {
  eraseMailFrom,
  eraseTranscript,
  scrubJobs,
  scrubMail,
  scrubThrownAway,
  scrubTranscripts,
} from "../agent/scrubbing.ts";
import { shownIn } from "../context/held.ts";
import { reindex } from "../context/indexing.ts";
import { deleteMemories, scrubMemories } from "../context/memory.ts";
import { keysIn, linesIn, Phrases } from "../context/phrases.ts";
import type { Spread } from "../context/spread.ts";
import { everywhereAfter, spreadOf } from "../context/spread.ts";
import type { Audience } from "../core/authority.ts";
import { DROVER, relayOf } from "../core/authority.ts";
import { batchesOf } from "../core/batches.ts";
import { Refusal } from "../core/errors.ts";
import { isSpeculative } from "../core/guesses.ts";
import type { EventId } from "../core/ids.ts";
import { ROUTER } from "../core/ids.ts";
import type { Memory } from "../core/memories.ts";
import type { Event } from "../core/messages.ts";
import { FORGOTTEN } from "../core/messages.ts";
import { clip, count } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { isOpen } from "../core/work.ts";
import { eraseNotices } from "../notices/notices.ts";
import { scrubNotices } from "../notices/scrubbing.ts";
import { isAmong } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { eraseGuessesFrom } from "../work/guesses/dropping.ts";
import { getWork, updateWork } from "../work/items.ts";
import { eraseLearning } from "../work/learning/learners.ts";
import { eraseDecisionsIn, eraseInsideOf, eraseWork, scrubWork } from "../work/scrubbing.ts";
import { allTimers, removeTimer } from "../work/timers.ts";
import { findByPost, updateEvent } from "./events.ts";
import { eraseMeetings } from "./meetings.ts";

/** How many messages on either side of a deleted one are looked at for the same words. */
const NEIGHBOURS = 100;

interface Order {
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

const linesAndKeys = (texts: string[]): string[] => [...linesIn(texts), ...keysIn(texts)];

/** With its edits. Returns a line that says what was done. */
export async function forgetEvent(tx: Tx, event: Event): Promise<string> {
  const versions = event.post ? await findByPost(tx, event.address, event.post) : [];
  const own = [event, ...versions.filter(({ id, sender }) => id !== event.id && sender.id === event.sender.id)];
  return forget(tx, { said: own.map(({ id }) => id), spread: everywhereAfter(own), quotesOf: linesAndKeys });
}

/** The same for a message that was deleted on its platform, which anybody can do, and often. */
export async function forgetDeleted(tx: Tx, versions: [Event, ...Event[]]): Promise<void> {
  const said = versions.map(({ id }) => id);
  const parts = (await withParts(tx, said)).map(({ id }) => id);
  const files = await tx.db.selectFrom("attachments").select("id").where(isAmong("event", parts)).execute();
  const spread = await spreadOf(tx, versions, [...parts, ...files.map(({ id }) => id)]);
  // People post a message again, less what it should not have held, and delete the first.
  const standing = spread ? await saidAround(tx, versions[0], parts) : [];
  const quotesOf = (texts: string[]): string[] => notAmong(standing, linesAndKeys(texts));
  await forget(tx, { said, spread, quotesOf, reason: "it was deleted" });
}

/** People also edit a key out of a message, and on some platforms Drover learns of nothing else. */
export async function forgetEditedOut(tx: Tx, versions: [Event, ...Event[]], text: string): Promise<void> {
  const removed = notAmong([text], keysIn(versions.map((version) => version.text)));
  if (removed.length === 0) return;
  const ids = versions.map(({ id }) => id);
  const phrases = new Phrases(notAmong(await saidAround(tx, versions[0], ids), removed));
  // A request that nobody has read yet is in the Router's mail.
  const isRequest = versions.some(({ verdict }) => verdict === "request");
  const spread = (await spreadOf(tx, versions, ids)) ?? (isRequest && everywhereAfter(versions));
  if (spread) await scrub(tx, new Set(), phrases, spread);
  for (const version of versions) await updateEvent(tx, version, { text: phrases.strikeFrom(version.text) });
}

/** All that they have said, and all that was private to them. */
export async function forgetPerson(tx: Tx, person: string): Promise<string> {
  const { db } = tx;
  const audiences: Audience[] = [`person:${person}`, relayOf(person)];
  const isPrivate = isAmong("audience", audiences);
  const isTheirs = sql<boolean>`(sender ->> 'id' = ${person} or ${isPrivate})`;
  const events = await db.selectFrom("events").select(["id", "at"]).where(isTheirs).execute();
  const memories = await db.selectFrom("memories").selectAll().where(isPrivate).execute();
  if (events.length + memories.length === 0)
    throw new Refusal(
      "not_found",
      `Drover has nothing of "${clip(person, 80)}". Give a name from \`people\`, or an account such as slack:U0123.`,
    );
  if ((await routerItems(tx, "taken", "handled")).some((item) => audiences.includes(item.audience)))
    throw new Refusal("conflict", "Drover is answering them just now. Try again in a moment.");

  const said = await forget(tx, {
    said: events.map(({ id }) => id),
    memories,
    erased: await erasePrivateWork(tx, audiences),
    spread: everywhereAfter([...events, ...memories]),
    // Among all that somebody has ever said are the names that everybody uses, and many of those look like keys.
    quotesOf: linesIn,
  });
  await db.updateTable("events").set({ senderName: FORGOTTEN }).where(sql`sender ->> 'id'`, "=", person).execute();
  await db.deleteFrom("identities").where("person", "=", person).execute();
  await db.deleteFrom("attachments").where(isPrivate).where("event", "is", null).execute();
  await reindexAll(tx, await eraseMeetings(tx, person));
  await eraseDecisionsIn(tx, audiences);
  for (const audience of audiences) {
    const notices = await eraseNotices(tx, { audience });
    await reindexAll(tx, notices);
    await eraseEchoes(tx, notices);
    await eraseTranscript(tx, audience);
  }
  await eraseLearning(tx, person);
  return said;
}

export function forgetMemory(tx: Tx, memory: Memory): Promise<string> {
  return forget(tx, { said: [], memories: [memory], spread: everywhereAfter([memory]), quotesOf: linesIn });
}

/** What a go has shown the team stays the team's. Returns the work that nobody else had seen. */
async function erasePrivateWork(tx: Tx, audiences: Audience[]): Promise<string[]> {
  const ordered = tx.db.selectFrom("work").select("id").where(sql`origin ->> 'audience'`, "in", audiences);
  const erased: string[] = [];
  for (const { id } of await ordered.orderBy("seq").execute()) {
    const work = await getWork(tx, id);
    if (audiences.includes(work.audience)) {
      await eraseWork(tx, work);
      erased.push(id);
    } else if (!goesOn(work)) await eraseInsideOf(tx, work);
  }
  return erased;
}

async function forget(tx: Tx, order: Order): Promise<string> {
  const { db } = tx;
  const { said, memories: named = [], erased = [], spread, quotesOf, reason = "it was forgotten" } = order;
  const events = await withParts(tx, said);
  const ids = events.map(({ id }) => id);
  const memories = [...named, ...(await db.selectFrom("memories").selectAll().where(isAmong("source", ids)).execute())];
  const files = await db.deleteFrom("attachments").where(isAmong("event", ids)).returning("id").execute();
  await eraseGuessesFrom(tx, ids);
  const ordered = await db.selectFrom("work").selectAll().where(isAmong("cause", ids)).execute();
  for (const guess of ordered.filter(isSpeculative)) await eraseWork(tx, guess);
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
  const blank = { text: FORGOTTEN, subject: null, url: null, verdict, reason };
  await db.updateTable("events").set(blank).where(isAmong("id", ids)).execute();
  await deleteMemories(
    tx,
    memories.map(({ id }) => id),
  );
  for (const { id } of ended) await updateWork(tx, await getWork(tx, id), { brief: FORGOTTEN });
  for (const timer of await allTimers(tx)) if (gone.has(timer.origin.event)) await removeTimer(tx, timer);
  await reindexAll(tx, [...gone, ...ended.map(({ id }) => id)]);
  tx.signal("messages");
  return `Forgot ${count(said.length, "message")}, and ${new Set(memories.map(({ id }) => id)).size} from memory.`;
}

async function scrub(tx: Tx, gone: ReadonlySet<string>, phrases: Phrases, spread: Spread): Promise<void> {
  // An outsider's message stands by its id in many places, which its deletion must not empty.
  const idsIn = spread.work ? shownIn : (text: string): string[] => text.match(/\b[a-z]{3}_[a-z0-9]{10}\b/g) ?? [];
  const forgotten = { isNamedIn: (text: string) => idsIn(text).some((id) => gone.has(id)), phrases, spread };
  if (spread.work) await scrubThrownAway(tx, [...gone]);
  for (const from of [scrubTranscripts, scrubMail, scrubJobs, scrubWork, scrubMemories]) await from(tx, forgotten);
  await eraseEchoes(tx, await scrubNotices(tx, forgotten));
}

/** A notice comes back from its platform as an event. */
async function eraseEchoes({ db }: Tx, notices: string[]): Promise<void> {
  if (notices.length === 0) return;
  await db
    .updateTable("events")
    .set({ text: FORGOTTEN })
    .where("post", "in", db.selectFrom("posts").select("post").where(isAmong("notice", notices)))
    .where(sql`sender ->> 'id'`, "=", DROVER.id)
    .execute();
}

function notAmong(texts: string[], quotes: string[]): string[] {
  return quotes.filter((quote) => !texts.some((text) => text.includes(quote)));
}

/** A comment on its pull request takes it up again. */
function goesOn(work: Work): boolean {
  return isOpen(work) || work.pull?.state === "open";
}

function withParts({ db }: Tx, said: EventId[]): Promise<Pick<Event, "id" | "text" | "verdict">[]> {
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

async function saidAround({ db }: Tx, { id, audience }: Event, except: EventId[]): Promise<string[]> {
  const around = await db
    .selectFrom("events")
    .select(["id", "text", "sender"])
    .where("audience", "=", audience)
    .where("position", ">", sql<number>`(select position - ${NEIGHBOURS} from events where id = ${id})`)
    .orderBy("position")
    .limit(2 * NEIGHBOURS)
    .execute();
  return around.flatMap((each) => (except.includes(each.id) || each.sender.id === DROVER.id ? [] : each.text));
}

async function reindexAll(tx: Tx, ids: string[]): Promise<void> {
  for (const some of batchesOf(ids, 500)) await reindex(tx, some);
}
