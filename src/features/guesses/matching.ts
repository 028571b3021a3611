// Whether two messages are about one matter, with no model.

import { DAY_MS } from "../../core/durations.ts";
import type { ThreadId } from "../../core/ids.ts";
import { keywordsOf } from "../../core/keywords.ts";
import type { Event } from "../../core/messages.ts";
import { isAmong } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";
import type { GuessedWork } from "./guesses.ts";
import { guessesSince } from "./guesses.ts";

const REMEMBERED_MS = 3 * DAY_MS;
const SHARED = { words: 2, ofTheShorter: 0.5 };
/** With fewer words of its own, a message only carries its thread on. */
const WORDS_OF_A_TOPIC = 3;

/** Every report has these. */
const OF_ANY_BUG = new Set(
  "bug break broken broke crash error fail failed failing fix issue problem wrong work working seem look weird ci build test".split(
    " ",
  ),
);

export interface Matter {
  thread: ThreadId;
  /** People have put it in that thread, and not Drover's guesswork. */
  isThreaded: boolean;
  words: Set<string>;
}

export function matterOf({ thread, address, text }: Pick<Event, "thread" | "address" | "text">): Matter {
  const singular = [...keywordsOf(text)].map((word) => word.replace(/(?<=sh|ch|x)es$|(?<=..[^s])s$/, ""));
  return { thread, isThreaded: address.thread !== undefined, words: new Set(singular).difference(OF_ANY_BUG) };
}

export function isSameMatter(earlier: Matter, later: Matter): boolean {
  const shared = earlier.words.intersection(later.words).size;
  if (earlier.thread === later.thread) return later.isThreaded || shared > 0 || later.words.size < WORDS_OF_A_TOPIC;
  return shared >= SHARED.words && shared >= SHARED.ofTheShorter * Math.min(earlier.words.size, later.words.size);
}

/** Stricter, since a wrong adoption spoils a fix: most of what the request says must be about that matter. */
export function asksFor(request: Matter, matter: Matter): boolean {
  const shared = request.words.intersection(matter.words).size;
  if (request.thread === matter.thread) return shared > 0 || request.words.size < WORDS_OF_A_TOPIC;
  return shared >= SHARED.words && shared > SHARED.ofTheShorter * request.words.size;
}

export interface KnownGuess {
  work: GuessedWork;
  matters: Matter[];
}

/** Oldest first. */
export async function recentGuesses(tx: Tx): Promise<KnownGuess[]> {
  const guesses = await guessesSince(tx, new Date(Date.now() - REMEMBERED_MS));
  if (guesses.length === 0) return [];
  const ids = guesses.flatMap(({ guess }) => guess.events);
  const events = await tx.db
    .selectFrom("events")
    .select(["id", "thread", "address", "text"])
    .where(isAmong("id", ids))
    .execute();
  const matters = new Map(events.map((event) => [event.id, matterOf(event)]));
  return guesses.map((work) => ({ work, matters: work.guess.events.flatMap((id) => matters.get(id) ?? []) }));
}
