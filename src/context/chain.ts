// Chain recall, for every kind of object: follow links outward while the budget lasts, and end with the next hops.

import type { Audience } from "../core/authority.ts";
import { DROVER } from "../core/authority.ts";
import { isId } from "../core/ids.ts";
import { clip, clipMiddle, lines, paragraphs } from "../core/text.ts";
import type { Tx } from "../store/store.ts";
import { heldIn } from "./held.ts";
import type { StoredObject } from "./objects/objects.ts";
import { lookUp } from "./objects/objects.ts";
import { OUTSIDERS_TEXT } from "./window/threads.ts";

const NEIGHBOUR_CHARACTERS = { usual: 700, thread: 3000 };
const MOST_VISITED = 24;
export const MOST_NEXT = 30;
/** What a heading and the list of next hops may take. */
const RESERVE = { heading: 250, next: MOST_NEXT * 17 + 10 };

export interface Chain {
  reader: Audience;
  characters: number;
  /** How many links it goes out from the objects that it is given. */
  hops: number;
  /** What the reader has before it already is neither shown nor named. */
  held: ReadonlySet<string>;
}

export function headingOf({ id, kind, title, at }: StoredObject): string {
  return `### ${id} (${kind}, ${at.toISOString().slice(0, 16).replace("T", " ")} UTC: ${clip(title, 150)})`;
}

/** At most `characters` long, unless that leaves no room even for ids. Up to `MOST_NEXT` `ids` are each shown or named. */
export async function showChain(tx: Tx, ids: string[], { reader, characters, hops, held }: Chain): Promise<string> {
  const seen = new Set(held);
  const queue = [...new Set(ids)].map((id) => ({ id, depth: 0 }));
  const shown: string[] = [];
  const next = new Set<string>();
  let room = characters - RESERVE.next;
  let visited = 0;
  for (const { id, depth } of queue) {
    if (seen.has(id) || next.has(id)) continue;
    const share = Math.min(room - RESERVE.heading, NEIGHBOUR_CHARACTERS[isId("thr", id) ? "thread" : "usual"]);
    // A transcript or a file is long, and its start says little.
    if (depth > hops || share < 200 || visited++ >= MOST_VISITED || isId("agt", id) || isId("fil", id)) {
      next.add(id);
      continue;
    }
    const object = await lookUp(tx, id, reader, { characters: share, held: seen });
    seen.add(id);
    if (!object) continue;
    const text = glimpseOf(object, share);
    for (const part of object.kind === "thread" ? heldIn(text) : []) seen.add(part);
    if (text) shown.push(text);
    room -= text.length + 2;
    if (hops > 0) queue.push(...(await object.links()).map((link) => ({ id: link, depth: depth + 1 })));
  }
  const named = [...next].filter((id) => !seen.has(id)).slice(0, MOST_NEXT);
  return paragraphs(...shown, named.length > 0 && `Linked, to recall by id: ${named.join(" ")}`);
}

function glimpseOf(object: StoredObject, characters: number): string {
  const { id, text, tainted, olderFrom } = object;
  if (tainted)
    return `${headingOf(object)} [${object.from?.person.id === DROVER.id ? "it may quote " : ""}${OUTSIDERS_TEXT}]`;
  const goesOn = text.length > characters || Boolean(olderFrom);
  // A notice ends with what it asks or offers.
  const part = (object.kind === "notice" ? clipMiddle : clip)(text, characters);
  return text && lines(headingOf(object), part, goesOn && `[There is more: recall ${id}]`);
}
