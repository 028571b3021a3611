// What intake tells features, and the plain words that they add.

import { Refusal } from "../../core/errors.ts";
import type { EventId } from "../../core/ids.ts";
import type { Event } from "../../core/messages.ts";
import { slot } from "../../core/slots.ts";
import type { Tx } from "../../store/store.ts";

/** What intake has made of an event that nobody has asked it to act on. */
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
  /** The work that triage takes it to be about. */
  same?: string;
}

export interface IntakeHooks {
  /** They have been taken out of the settings. Returns what this has ended, such as "2 timers". */
  onPersonRemoved?(tx: Tx, person: string): Promise<string[]>;
  onZoneChanged?(tx: Tx, person: string, zone: string): Promise<void>;
  onHints?(tx: Tx, hints: Hint[]): Promise<void>;
  /** A person has overruled its verdict to `ignore`. */
  onIgnored?(tx: Tx, event: EventId, by: string): Promise<void>;
  /** These events, and the objects that came of them, are being forgotten. */
  onForgotten?(tx: Tx, ids: ReadonlySet<string>): Promise<void>;
  onPersonForgotten?(tx: Tx, person: string): Promise<void>;
}

export const intakeHooks = slot<IntakeHooks>();

/** Carries out a command, and returns any reply. With no outcome, the words were ordinary conversation. */
export type Obeying = (tx: Tx, event: Event, isAddressed: boolean) => Promise<{ reply?: string } | undefined>;

/** Is given a whole message, in lower case and without its closing punctuation. */
export type PlainWords = (line: string) => Obeying | undefined;

export const plainWords = slot<PlainWords>();

/** For words that change how Drover works. */
export function requireOwner({ sender, audience }: Event): void {
  if (sender.trust !== "owner" || audience === "public")
    throw new Refusal("forbidden", "Only the owner can do that, and not in public.");
}
