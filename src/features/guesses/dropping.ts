import type { EventId } from "../../core/ids.ts";
import { FORGOTTEN } from "../../core/messages.ts";
import type { Work } from "../../core/work.ts";
import { isOpen } from "../../core/work.ts";
import { withdrawKind } from "../../decisions/decisions.ts";
import { outsideAction } from "../../permissions/actions.ts";
import { isAmong } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";
import { selectWork } from "../../store/work.ts";
import { endWork } from "../../work/ending.ts";
import { fileReport } from "../../work/reports.ts";
import { rewordWork } from "../../work/writer.ts";
import type { Guess } from "./guesses.ts";
import { GUESS_KINDS, settleGuess, unsettledGuesses } from "./guesses.ts";

/** Ends a guess without a word to anyone. What it has found stays searchable. `why` is for its timeline. */
export async function dropGuess(tx: Tx, work: Work, outcome: Guess["outcome"], why: string): Promise<void> {
  await settleGuess(tx, work, outcome);
  await withdrawKind(tx, outsideAction, work.id);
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
  const guesses = await selectWork(tx)
    .where("kind", "=", GUESS_KINDS.unasked)
    .where(isAmong("cause", events))
    .execute();
  for (const work of guesses) await rewordWork(tx, work, { title: FORGOTTEN, brief: FORGOTTEN });
}
