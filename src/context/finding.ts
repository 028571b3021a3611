// Search, as everything uses it. The index only proposes: who may read a hit is settled by the object itself.

import type { Reader } from "../core/authority.ts";
import type { SearchKind, SearchQuery } from "../core/search.ts";
import { personNamed } from "../core/team-config.ts";
import { lines, paragraphs } from "../core/text.ts";
import type { Zones } from "../core/time.ts";
import { parseTime, zoneOf } from "../core/time.ts";
import type { Tx } from "../store/store.ts";
import { headingOf } from "./chain.ts";
import { indexSome } from "./indexing.ts";
import type { StoredObject } from "./objects/objects.ts";
import { lookUp } from "./objects/objects.ts";
import { search } from "./search/search.ts";
import { snippetOf } from "./search/snippet.ts";
import type { QueryVector } from "./search/vectors.ts";
import { OUTSIDERS_TEXT } from "./window/threads.ts";

/** So that what was said a moment ago is found. In characters. */
const INDEXED_FIRST = 20_000;
const SNIPPET_CHARACTERS = 500;
/** How far down the ranking readable hits are looked for. */
const DEEPEST = 200;

export async function findObjects(
  tx: Tx,
  reader: Reader,
  query: SearchQuery,
  vector?: QueryVector,
): Promise<StoredObject[]> {
  await indexSome(tx, INDEXED_FIRST);
  const found: StoredObject[] = [];
  for (const { id } of await search(tx, reader, query, vector)) {
    const object = await lookUp(tx, id, reader);
    if (object) found.push(object);
  }
  return found;
}

/** A tainted hit shows a model only its id, so it takes no readable one's place: those come on top. */
export async function findForModel(
  tx: Tx,
  reader: Reader,
  query: SearchQuery,
  vector?: QueryVector,
): Promise<StoredObject[]> {
  const best = await findObjects(tx, reader, query, vector);
  let missing = best.filter(({ tainted }) => tainted).length;
  if (missing === 0 || best.length < query.limit) return best;
  const found = new Map(best.map((object) => [object.id, object]));
  for (const { id } of await search(tx, reader, { ...query, limit: DEEPEST }, vector)) {
    const object = found.has(id) ? undefined : await lookUp(tx, id, reader);
    if (!object || object.tainted) continue;
    found.set(id, object);
    if (--missing === 0) break;
  }
  return [...found.values()];
}

/** For a model. A snippet is not the object, so it bears no mark of being held. */
export function describeHits(hits: StoredObject[], words: string, held: ReadonlySet<string>): string {
  const described = hits.map((hit) => {
    const heading = headingOf(hit).replace("###", "-");
    if (held.has(hit.id)) return `${heading} [you have it above]`;
    return hit.tainted
      ? `${heading} [${OUTSIDERS_TEXT}]`
      : lines(heading, snippetOf(hit.text, words, SNIPPET_CHARACTERS));
  });
  return hits.length > 0
    ? paragraphs(...described, "Recall an id for all of it, with what came before and after.")
    : "Nothing matches. Try other words.";
}

type Typed = Pick<SearchQuery, "words" | "person" | "limit"> & { since?: string; before?: string; kind?: SearchKind };

/** Days are in the asker's zone. */
export function searchQueryOf(
  { words, person, since, before, kind, limit }: Typed,
  zones: Zones,
  asker: string | null,
): SearchQuery {
  const [from, until] = [since, before].map((day) => (day ? parseTime(day, zoneOf(zones, asker)) : undefined));
  return {
    words,
    person: personNamed(zones.people, person)?.id ?? person,
    since: from,
    before: until,
    kinds: kind && [kind],
    limit,
  };
}
