// Which commit of a change a person has been shown as ready.

import type { Person } from "../core/authority.ts";
import { newsSince } from "../core/landing.ts";
import type { Decision } from "../core/messages.ts";
import type { Work } from "../core/work.ts";
import { speaksFor, WAS_SHOWN } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { currentRevision, getWork } from "../store/work.ts";
import { needsOwnGo } from "./clearance.ts";

/** Platforms give a message's time in whole seconds. */
export const CLOCK_GRAIN_MS = 1000;

/**
 * The commits of the last notice that offered it to this person by that time. With `orToAnybody`, and none to them, those
 * of the last to anybody.
 */
export async function lastOffered(
  { db }: Tx,
  work: Work,
  person: Person,
  by: Date,
  orToAnybody: boolean,
): Promise<string[] | undefined> {
  const offers = db
    .selectFrom("notices")
    .select("commit")
    .where("commit", "is not", null)
    .where(WAS_SHOWN)
    .where("at", "<=", new Date(+by + CLOCK_GRAIN_MS))
    .where(({ or, eb }) => or([eb("work", "=", work.id), speaksFor(work.id)]))
    .orderBy("seq", "desc")
    .limit(1);
  const own = await offers.where("person", "=", person.id).executeTakeFirst();
  return (own ?? (orToAnybody ? await offers.executeTakeFirst() : undefined))?.commit?.split("+");
}

/** Whether a decision offers what was `shown`, or only contained mends of that. */
export async function isSameOffer(tx: Tx, { work, commit }: Decision, shown: string): Promise<boolean> {
  const commits = shown.split("+");
  if (!work || !commit || commits.includes(commit)) return commit !== null && commits.includes(commit);
  const offered = await getWork(tx, work);
  const revision = await currentRevision(tx, offered);
  return (
    revision?.commit === commit && !needsOwnGo(revision, offered.tainted) && newsSince(revision, commits)?.length === 0
  );
}
