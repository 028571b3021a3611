// Who may read a document is settled by its shelf. Shelves and senders last only as long as they have documents.
import { sql } from "kysely";
import { OWNER_BY_API, personBehind, type Reader, readableBy } from "../../core/authority.ts";
import type { Document, SearchQuery } from "../../core/search.ts";
import { redact } from "../../core/secrets.ts";
import type { Tx } from "../../store/store.ts";
import { integers } from "./arrays.ts";
import { wordsOfName } from "./terms.ts";

const LONGEST_NAME = 200;

export interface Place {
  shelf: number;
  sender: number;
}

export interface Shelf {
  shelf: number;
  size: number;
  isConversation: boolean;
  /** The senders whom the query's `person` means, and those whose names share a word with the question. */
  senders: { sender: number; isPerson: boolean; words: string[] }[] | null;
}

/** In the order of `documents`. */
export async function placeOnShelves({ db }: Tx, documents: Document[]): Promise<Place[]> {
  const given = documents.map(({ kind, audience, person, name, isOnApi, conversation }, index) => {
    // Every person reads these two audiences anyway, so they need no shelf for each sender.
    const isShared = audience === "public" || audience === "team";
    const shortName = redact(name ?? "").slice(0, LONGEST_NAME);
    return {
      index,
      kind,
      audience,
      reader: isShared ? "" : (person ?? ""),
      is_on_api: isOnApi && !isShared,
      is_conversation: conversation !== null,
      person: person ?? "",
      name: shortName.toLowerCase(),
      words: wordsOfName(shortName),
    };
  });
  const { rows } = await sql<Place>`
    with given as (
      select * from json_to_recordset(${given}::json) as given (index int, kind text, audience text, reader text,
        is_on_api boolean, is_conversation boolean, person text, name text, words jsonb)
    ), shelves as (
      insert into search_shelves (kind, audience, person, is_on_api, is_conversation, size)
      select kind, audience, reader, is_on_api, is_conversation, count(*) from given group by 1, 2, 3, 4, 5
      on conflict (kind, audience, person, is_on_api, is_conversation)
        do update set size = search_shelves.size + excluded.size
      returning shelf, kind, audience, person as reader, is_on_api, is_conversation
    ), shelved as (
      select * from given join shelves using (kind, audience, reader, is_on_api, is_conversation)
    ), senders as (
      insert into search_senders (shelf, person, name, words)
      select distinct on (shelf, person, name) shelf, person, name, words from shelved
      on conflict (shelf, person, name) do update set words = excluded.words
      returning *
    )
    select shelf, sender from shelved join senders using (shelf, person, name) order by index`.execute(db);
  return rows;
}

/** For documents that have been deleted. */
export async function takeOffShelves({ db }: Tx, places: Place[]): Promise<void> {
  const shelves = integers(places.map(({ shelf }) => shelf));
  await sql`
    update search_shelves s set size = size - taken.count
    from (select shelf, count(*) from unnest(${shelves}) shelf group by 1) taken where s.shelf = taken.shelf`.execute(
    db,
  );
  await sql`
    with shelves as (delete from search_shelves where shelf = any(${shelves}) and size = 0)
    delete from search_senders s where sender = any(${integers(places.map(({ sender }) => sender))})
      and (select doc from search_documents d where d.sender = s.sender order by minute limit 1) is null`.execute(db);
}

/** `mayRead`, of shelves. */
export async function shelvesFor({ db }: Tx, reader: Reader, query: SearchQuery, words: string[]): Promise<Shelf[]> {
  const person = query.person?.slice(0, LONGEST_NAME) ?? "";
  const nameWords = wordsOfName(person);
  const isPerson = person
    ? sql`(person = ${person} or name = ${person.toLowerCase()}
        or (${sql.lit(nameWords.length > 0)} and words @> ${nameWords}::jsonb))`
    : sql`false`;
  const { rows } = await sql<Shelf>`
    select shelf, size, is_conversation, (
      select json_agg(json_build_object('sender', sender, 'isPerson', ${isPerson}, 'words', words))
      from search_senders where shelf = s.shelf
        and (${isPerson} or words ?| array(select json_array_elements_text(${words}::json)))
    ) as senders
    from search_shelves s
    where (audience in (${sql.join(readableBy(reader))}) or person = ${personBehind(reader) ?? null}
        or (is_on_api and ${sql.lit(reader === OWNER_BY_API)}))
      ${query.kinds?.length ? sql`and kind in (${sql.join([...new Set(query.kinds)])})` : sql``}`.execute(db);
  return rows;
}
