// What is kept on each guess, beside its work item.

import { sql } from "kysely";
import { reassign } from "../../agent/agents.ts";
import { wordsIn } from "../../context/words.ts";
import type { Proposal } from "../../core/actions.ts";
import type { EventId, WorkId } from "../../core/ids.ts";
import type { Reproduction } from "../../core/reproduction.ts";
import type { Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { selectWork } from "../../store/work.ts";
import { changeKind } from "../../work/writer.ts";
import type { Policy } from "./policies.ts";

declare module "../../store/schema.ts" {
  interface Tables {
    guesses: { work: WorkId; guess: Guess };
  }
}

/** An action that is put to its person only if the guess surfaces. */
export interface HeldAction extends Proposal {
  words?: string;
}

/** Times are in milliseconds. */
export interface Guess {
  policy: Policy;
  /** As `roomOf` gives it. */
  room: string;
  /** What has been said about its matter. The first started it. */
  events: EventId[];
  /** The name of the failing CI check that started it. */
  check?: string;
  staleAt: number;
  /** How often news has taken it up again after it had come to nothing. */
  retries: number;
  /** When its Worker took its first step. */
  begunAt: number | null;
  /** When it last had a result. */
  readyAt: number | null;
  reproduction: Reproduction | null;
  /** The newest commit of the default branch that is known to have the bug. */
  brokenAt: string | null;
  action: HeldAction | null;
  surfacedAt: number | null;
  /** `taken` is a go, or a request for the same thing. `told` needed no answer. */
  outcome: "taken" | "told" | "dismissed" | "solved" | "stale" | "stopped" | "unproven" | null;
  settledAt: number | null;
}

export type GuessedWork = Work & { guess: Guess; at: Date };

/** The names of its kind of work before a person wants it, and after. */
export const GUESS_KINDS = { unasked: "guess", taken: "taken-guess" };

export async function findGuess({ db }: Tx, { id }: Pick<Work, "id">): Promise<Guess | undefined> {
  return (await db.selectFrom("guesses").select("guess").where("work", "=", id).executeTakeFirst())?.guess;
}

export async function guessOf(tx: Tx, work: Pick<Work, "id">): Promise<Guess> {
  const guess = await findGuess(tx, work);
  if (!guess) throw new Error(`${work.id} is no guess`);
  return guess;
}

export async function insertGuess({ db }: Tx, { id }: Work, guess: Guess): Promise<void> {
  await db.insertInto("guesses").values({ work: id, guess }).execute();
}

export async function updateGuess(tx: Tx, work: Work, changes: Partial<Guess>): Promise<void> {
  const guess = { ...(await guessOf(tx, work)), ...changes };
  await tx.db.updateTable("guesses").set({ guess }).where("work", "=", work.id).execute();
  tx.signal("work");
}

/** The first outcome stands. */
export async function settleGuess(tx: Tx, work: Work, outcome: Guess["outcome"]): Promise<void> {
  const guess = await guessOf(tx, work);
  if (guess.outcome === null)
    await updateGuess(tx, work, { outcome, settledAt: Date.now(), readyAt: guess.readyAt ?? Date.now() });
}

/** From now on its person knows of it. */
export async function surface(tx: Tx, work: Work): Promise<void> {
  await updateGuess(tx, work, { surfacedAt: Date.now() });
  await changeKind(tx, work, GUESS_KINDS.unasked, "offered");
}

/** A person wants it, so from now on it is ordinary work, and on their account. */
export async function takeUp(tx: Tx, work: Work): Promise<void> {
  await updateGuess(tx, work, { outcome: "taken", settledAt: Date.now() });
  await changeKind(tx, work, GUESS_KINDS.taken, "requested");
  await reassign(tx, work, { role: "worker", person: work.origin.person.id });
}

/** Oldest first. */
export function guessesSince(tx: Tx, since: Date): Promise<GuessedWork[]> {
  return selectGuesses(tx).where("at", ">=", since).execute();
}

export function unsettledGuesses(tx: Tx): Promise<GuessedWork[]> {
  return selectGuesses(tx).where(sql`guess ->> 'outcome'`, "is", null).execute();
}

function selectGuesses(tx: Tx) {
  return selectWork(tx).innerJoin("guesses", "guesses.work", "work.id").select("guess").orderBy("seq");
}

export function roomOf({ channel, room = "" }: { channel: string; room?: string }): string {
  return `${channel} ${room}`.trim();
}

export const GUESS_WORDS = wordsIn("guesses", { guess: ["reproduction", "action"] }, { goesWith: "nothing" });
