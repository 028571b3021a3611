// A guess is work that nobody has asked for yet.
import type { Proposal } from "./actions.ts";
import type { EventId } from "./ids.ts";
import type { Policy } from "./policies.ts";

export interface Reproduction {
  command: string;
  /** The base commit with the reproduction's files, and nothing else. */
  commit: string;
  files: string[];
  /** How it failed there. */
  output: string;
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

/** What intake has made of an event, for the guesses that it may start, inform or end. */
export interface Hint {
  event: EventId;
  about:
    | "bug"
    | "wish"
    | "question"
    | "solved"
    | "talk"
    | "invitation"
    | "change"
    | "cancellation"
    | "reminder"
    | "red-ci"
    | "green-ci";
  title?: string;
  repo?: string;
  /** The guess that triage takes it to be about. */
  same?: string;
}

type Guessed = { guess: { outcome: string | null } | null };

/** Nobody has asked for it, or said go to it. */
export function isSpeculative(work: Guessed): boolean {
  return work.guess !== null && work.guess.outcome !== "taken";
}

export function roomOf({ channel, room = "" }: { channel: string; room?: string }): string {
  return `${channel} ${room}`.trim();
}
