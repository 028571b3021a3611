// Which work a message is about. Links, numbers, branch names and threads bind it; words only suggest.

import escapeRegExp from "escape-string-regexp";
import { sql } from "kysely";
import type { Address } from "../../core/authority.ts";
import type { Change } from "../../core/changes.ts";
import { isForge } from "../../core/forge.ts";
import type { ThreadId, WorkId } from "../../core/ids.ts";
import { keywordsOf } from "../../core/keywords.ts";
import type { Event, Notice } from "../../core/messages.ts";
import { threadAt } from "../../core/messages.ts";
import type { Work } from "../../core/work.ts";
import { addressOfPull, branchNameOf, goesOn, isOpen } from "../../core/work.ts";
import { workNamableIn } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";

const ITEMS_CONSIDERED = 200;
const LIKELY_SHOWN = 3;
/** Its thread is enough. One word of a title is not, unless the person or the repository fits too. */
const WEIGHTS = { thread: 3, titleWord: 2, person: 1, brief: 1, repoOfOpen: 2, repo: 1, enough: 3 };
/** Any task's title may have them. */
const EVERYDAY_WORDS = new Set("add fix make change update remove test tests new show".split(" "));

export type Related = Pick<Work, "id" | "number" | "title" | "state" | "tainted" | "origin" | "repo"> &
  Pick<Change, "pull"> & {
    thread: ThreadId | null;
    words: string;
  };

export interface Relations {
  bound: { work: Related; why: string }[];
  likely: Related[];
}

export async function relateToWork({ db }: Tx, event: Event, answers: Notice[]): Promise<Relations> {
  const items = await db
    .selectFrom("work")
    .innerJoin("changes", "changes.work", "work.id")
    .leftJoin("events", (join) => join.on("events.id", "=", sql`work.origin ->> 'event'`))
    .select([
      "work.id",
      "number",
      "title",
      "state",
      "work.tainted",
      "origin",
      "pull",
      "repo",
      "events.thread",
      sql<string>`left(brief, 600)`.as("words"),
    ])
    .where(workNamableIn(event.audience, [event.address]))
    .where("standing", "<>", "hidden")
    .orderBy("work.seq", "desc")
    .limit(ITEMS_CONSIDERED)
    .execute();
  return relate(
    event,
    items,
    answers.flatMap(({ work }) => work ?? []),
  );
}

/** `items` are newest first, and `answered` those whose notices it replies to. Pure. */
export function relate(
  event: Pick<Event, "text" | "address" | "thread" | "audience" | "sender">,
  items: Related[],
  answered: WorkId[],
): Relations {
  const repos = reposNamedIn(event.text, items);
  const named = items.flatMap((work) => {
    const why = answered.includes(work.id) ? "it replies to a notice of that work" : referenceTo(work, event, repos);
    return why ? { work, why } : [];
  });
  // A private conversation is one long thread about everything.
  const isOneTopic = event.address.thread !== undefined || !event.audience.startsWith("person:");
  const here = items.filter(
    (work) =>
      isOneTopic &&
      (work.thread === event.thread || (work.pull && threadAt(addressOfPull(work, work.pull)) === event.thread)),
  );
  if (named.length > 0) return { bound: named, likely: [] };
  if (here.length === 1 && event.address.thread !== undefined)
    return { bound: here.map((work) => ({ work, why: "this is its thread" })), likely: [] };

  return { bound: [], likely: likeliest(event, items, here, repos) };
}

/** Of two that fit equally well, the later comes first. */
function likeliest(
  { text, thread, audience, sender }: Pick<Event, "text" | "thread" | "audience" | "sender">,
  items: Related[],
  here: Related[],
  named: string[],
): Related[] {
  const said = keywordsOf(text)
    .difference(EVERYDAY_WORDS)
    .difference(keywordsOf(named.join(" ")));

  function scoreOf(work: Related): number {
    const isInThread = work.thread === thread || here.includes(work);
    const isInNamedRepo = named.includes(work.repo?.name ?? "");
    const inTitle = keywordsOf(work.title).intersection(said);
    // What the public may not read must not show even in a ranking.
    const inBrief = keywordsOf(audience === "public" ? "" : work.words).intersection(said.difference(inTitle));
    const score =
      WEIGHTS.titleWord * inTitle.size +
      (inBrief.size > 1 ? WEIGHTS.brief : 0) +
      (work.origin.person.id === sender.id ? WEIGHTS.person : 0);
    // In its own thread, another repository's name may be the very correction.
    if (isInThread) return score + WEIGHTS.thread;
    if (isInNamedRepo) return score + (isOpen(work) ? WEIGHTS.repoOfOpen : WEIGHTS.repo);
    // A repository's name may also be an ordinary word, so it only counts against the others.
    return named.length > 0 ? score - WEIGHTS.titleWord : score;
  }

  return items
    .filter((work) => goesOn({ ...work, change: work }) || here.includes(work))
    .map((work) => ({ work, score: scoreOf(work) }))
    .filter(({ score }) => score >= WEIGHTS.enough)
    .sort((a, b) => b.score - a.score)
    .slice(0, LIKELY_SHOWN)
    .map(({ work }) => work);
}

function reposNamedIn(text: string, items: Related[]): string[] {
  const repos = [...new Set(items.flatMap(({ repo }) => repo?.name ?? []))];
  return repos.filter((name) => new RegExp(`(?<![\\w/-])${escapeRegExp(name)}(?![\\w-])`, "i").test(text));
}

function referenceTo(
  work: Related,
  { text, address }: Pick<Event, "text" | "address">,
  namedRepos: string[],
): string | undefined {
  const { id, number, pull, repo, origin } = work;
  const said = text.toLowerCase();
  const has = (words: string): boolean =>
    said.includes(words.toLowerCase()) && new RegExp(`(?<![\\w/])${escapeRegExp(words)}(?!\\w)`, "i").test(text);
  // On a forge, #12 is that repository's own number. Anywhere else it is a work item's, unless it is called a pull request.
  const namesOnForge = (there: Address, itsNumber: string | number | undefined): boolean =>
    itsNumber !== undefined &&
    isForge(there.channel) &&
    (has(`${there.room}#${itsNumber}`) ||
      new RegExp(`/${escapeRegExp(there.room ?? "")}/(issues|pulls?)/${itsNumber}(?!\\d)`, "i").test(text) ||
      (there.channel === address.channel && there.room === address.room && has(`#${itsNumber}`)));
  const calledPulls = [...text.matchAll(/\b(?:pr|pull request|issue) ?#?(\d+)/gi)].map(([, found]) => Number(found));
  // Every repository has a pull request 4.
  const mayBeItsRepo = namedRepos.length === 0 || namedRepos.includes(repo?.name ?? "");

  if (said.includes(id)) return "it names its id";
  if (has(pull?.branch ?? branchNameOf(work))) return "it names its branch";
  if (
    pull &&
    repo?.forge &&
    (namesOnForge(repo.forge, pull.number) ||
      (mayBeItsRepo && new RegExp(`\\b(pr|pull request) ?#?${pull.number}(?!\\d)`, "i").test(text)))
  )
    return "it names its pull request";
  if (namesOnForge(origin.address, origin.address.thread)) return "it names the issue where that work was asked for";
  return !isForge(address.channel) && has(`#${number}`) && !calledPulls.includes(number)
    ? "it names its number"
    : undefined;
}
