// What people take back on their platform is forgotten here too.

import { sql } from "kysely";
import { keysIn, Phrases } from "../../context/phrases.ts";
import { everywhereAfter, spreadOf } from "../../context/spread.ts";
import { DROVER } from "../../core/authority.ts";
import type { EventId } from "../../core/ids.ts";
import type { Event } from "../../core/messages.ts";
import { isAmong } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";
import { updateEvent } from "../common/events.ts";
import { forget, linesAndKeys, withParts } from "./forget.ts";
import { begin, NO_TRACES } from "./orders.ts";

/** How many messages on either side of a deleted one are looked at for the same words. */
const NEIGHBOURS = 100;
/** Each costs a pass over all messages. */
const MOST_KEYS = 20;

/** Anybody can delete a message, and often, so only where it has got to is searched. */
export async function forgetDeleted(tx: Tx, versions: [Event, ...Event[]]): Promise<void> {
  const said = versions.map(({ id }) => id);
  const parts = (await withParts(tx, said)).map(({ id }) => id);
  const files = await tx.db.selectFrom("attachments").select("id").where(isAmong("event", parts)).execute();
  const spread = await spreadOf(tx, versions, [...parts, ...files.map(({ id }) => id)]);
  // People post a message again, less what it should not have held, and delete the first.
  const standing = spread ? await stillSaid(tx, versions, parts) : [];
  const quotesOf = (texts: string[]): string[] => notAmong(standing, linesAndKeys(texts));
  await forget(tx, { said, spread, quotesOf, reason: "it was deleted" });
}

/** People also edit a key out of a message, and on some platforms Drover learns of nothing else. */
export async function forgetEditedOut(tx: Tx, versions: [Event, ...Event[]], text: string): Promise<void> {
  const removed = notAmong([text], keysIn(versions.map((version) => version.text)));
  if (removed.length === 0) return;
  const ids = versions.map(({ id }) => id);
  const keys = notAmong(await stillSaid(tx, versions, ids), removed);
  if (keys.length === 0) return;
  const phrases = new Phrases(keys);
  // A request that nobody has read yet is in the Router's mail.
  const isRequest = versions.some(({ verdict }) => verdict === "request");
  const spread = (await spreadOf(tx, versions, ids)) ?? (isRequest && everywhereAfter(versions));
  if (spread) await begin(tx, spread, { ...NO_TRACES, quotes: keys, since: +spread.since });
  for (const version of versions) await updateEvent(tx, version, { text: phrases.strikeFrom(version.text) });
}

function notAmong(texts: string[], quotes: string[]): string[] {
  return quotes.filter((quote) => !texts.some((text) => text.includes(quote)));
}

/** What must not be struck out with them: its neighbours' words, and any ticket or version that only looks like a key. */
async function stillSaid(tx: Tx, versions: [Event, ...Event[]], except: EventId[]): Promise<string[]> {
  const [first] = versions;
  // A stranger's words reach only the work that has read them, and a stranger must not set off a search of everything.
  const keys = first.tainted ? [] : [...new Set(keysIn(versions.map(({ text }) => text)))].slice(0, MOST_KEYS);
  return [...(await saidAround(tx, first, except)), ...(await usedElsewhere(tx, keys, first, except))];
}

/** In any other message, or in work from before this one. */
async function usedElsewhere({ db }: Tx, words: string[], { at }: Event, except: EventId[]): Promise<string[]> {
  if (words.length === 0) return [];
  const { rows } = await sql<{ word: string }>`
    select word from jsonb_array_elements_text(${words}::text::jsonb) word
    where exists (select from work where at < ${at} and strpos(concat(title, brief, result), word) > 0)
      or exists (select from events
        where strpos(text, word) > 0 and sender ->> 'id' <> ${DROVER.id} and not ${isAmong("id", except)})`.execute(db);
  return rows.map(({ word }) => word);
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
