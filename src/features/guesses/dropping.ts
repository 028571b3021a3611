import type { Guess } from "../../core/guesses.ts";
import type { EventId } from "../../core/ids.ts";
import { FORGOTTEN } from "../../core/messages.ts";
import type { Work } from "../../core/work.ts";
import { isOpen } from "../../core/work.ts";
import { withdrawDecisions } from "../../decisions/decisions.ts";
import { isAmong, SPECULATIVE } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";
import { endWork } from "../../work/ending.ts";
import { updateWork } from "../../work/items.ts";
import { fileReport } from "../../work/reports.ts";
import { settleGuess, unsettledGuesses } from "./marks.ts";

/** Ends a guess without a word to anyone. What it has found stays searchable. `why` is for its timeline. */
export async function dropGuess(tx: Tx, work: Work, outcome: Guess["outcome"], why: string): Promise<void> {
  await settleGuess(tx, work, outcome);
  await withdrawDecisions(tx, work, ["deed"]);
  await (isOpen(work) ? endWork : fileReport)(tx, work, { kind: "abandoned", text: why });
}

/** Those that these events started. */
export async function dropGuessesFrom(tx: Tx, events: EventId[], why: string): Promise<void> {
  for (const work of await unsettledGuesses(tx))
    if (events.includes(work.origin.event)) await dropGuess(tx, work, "dismissed", why);
}

/** A guess's title and brief are its message's own words. */
export async function eraseGuessesFrom(tx: Tx, events: EventId[]): Promise<void> {
  await dropGuessesFrom(tx, events, "Its message is gone.");
  const guesses = await tx.db
    .selectFrom("work")
    .selectAll()
    .where(SPECULATIVE)
    .where(isAmong("cause", events))
    .execute();
  for (const work of guesses) await updateWork(tx, work, { title: FORGOTTEN, brief: FORGOTTEN });
}
