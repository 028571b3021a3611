// A guess's own record, on its work item.

import { sql } from "kysely";
import { reassign } from "../../agent/agents.ts";
import type { Guess } from "../../core/guesses.ts";
import { isSpeculative } from "../../core/guesses.ts";
import type { Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { updateWork } from "../../work/items.ts";

export type GuessedWork = Work & { guess: Guess; at: Date };

export async function updateGuess(tx: Tx, work: Work, changes: Partial<Guess>): Promise<void> {
  if (work.guess) await updateWork(tx, work, { guess: { ...work.guess, ...changes } });
}

/** The first outcome stands. */
export async function settleGuess(tx: Tx, work: Work, outcome: Guess["outcome"]): Promise<void> {
  if (work.guess?.outcome === null)
    await updateGuess(tx, work, { outcome, settledAt: Date.now(), readyAt: work.guess.readyAt ?? Date.now() });
}

/** A person wants it, so from now on it is ordinary work, and on their account. */
export async function takeUp(tx: Tx, work: Work): Promise<void> {
  if (!isSpeculative(work)) return;
  await updateGuess(tx, work, { outcome: "taken", settledAt: Date.now() });
  await reassign(tx, work, work.origin.person.id);
  tx.signal("jobs");
}

/** Oldest first. */
export function guessesSince({ db }: Tx, since: Date): Promise<GuessedWork[]> {
  const query = db.selectFrom("work").selectAll().where("guess", "is not", null).where("at", ">=", since);
  return query.orderBy("seq").$narrowType<{ guess: Guess }>().execute();
}

export function unsettledGuesses({ db }: Tx): Promise<GuessedWork[]> {
  const query = db.selectFrom("work").selectAll().where("guess", "is not", null);
  return query.where(sql`guess ->> 'outcome'`, "is", null).orderBy("seq").$narrowType<{ guess: Guess }>().execute();
}
