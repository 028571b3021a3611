// What higher folders and features do at the moments in the life of any work item, whatever its kind.

import type { Person } from "../core/authority.ts";
import type { EventId, RuleId } from "../core/ids.ts";
import type { Ruling } from "../core/landing.ts";
import type { Outline, RecordInForce } from "../core/records.ts";
import { slot } from "../core/slots.ts";
import type { Report, Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import type { WorkNews } from "./transition.ts";

/** How a go came about. One in advance, or against advice, is an `override`. */
export type Go =
  | { how: "approval"; by: string }
  | { how: "override"; by: string; note: string }
  | { how: "rule" }
  /** It came with the request, from its sender or from a rule. */
  | { how: "with-request" };

export interface Moment {
  at: Date;
  what: string;
  text: string;
}

export interface WorkHooks {
  onNews?(tx: Tx, work: Work, news: WorkNews): Promise<void>;
  /** It is about to end without a result, for this reason. Returns true if that is not to be. */
  avertEnding?(tx: Tx, work: Work, reason: string): Promise<boolean>;
  /** Its base commit has been chosen. */
  onOutline?(tx: Tx, work: Work, outline: Outline): Promise<void>;
  /** It is to start from the changes of these work items. Some may be merged already, or in other repositories. */
  onStacked?(tx: Tx, work: Work, parents: Work[]): Promise<void>;
  /** A plan is about to get its summary. Returns true if work has been set going, so that it must wait. */
  beforeSummary?(tx: Tx, plan: Work): Promise<boolean>;
  onReport?(tx: Tx, work: Work, report: Report): Promise<void>;
  /** Paths whose hashes the outline should hold. */
  filesToHash?(tx: Tx, work: Work): Promise<string[]>;
  /** The decision records that are in force at its base commit. */
  records?(tx: Tx, work: Work): Promise<RecordInForce[]>;
  /** Lines for the end of its briefing. */
  briefingLines?(tx: Tx, work: Work): Promise<string[]>;
  /** Somebody has had a hand in it. `text` is what they said, if its requester may read that. */
  onSteeredBy?(tx: Tx, work: Work, person: Person, text?: string): Promise<void>;
  /** Its Worker is about to get a correction. Returns what else to tell it. */
  beforeCorrection?(tx: Tx, work: Work): Promise<string[]>;
  onGo?(tx: Tx, work: Work, go: Go): Promise<void>;
  /** Whether a standing rule lets its current revision land with no word from anybody. */
  rulings?(tx: Tx, work: Work): Promise<Ruling[]>;
  /** Somebody has said `hold`. Returns the rules that no longer cover it. */
  onHeld?(tx: Tx, work: Work): Promise<RuleId[]>;
  /** Its change was routine. It has landed, or has then been reverted. */
  onRoutine?(tx: Tx, work: Work, news: "landed" | "reverted"): Promise<void>;
  /** What this person has yet to learn, to judge it. */
  gapsInKnowledge?(tx: Tx, work: Work, person: string): Promise<string[]>;
  /** It has come to a reviewed proposal, in this `edition`. Returns lines for the end of its result. */
  onProposal?(tx: Tx, work: Work, proposal: { text: string; edition: string }): Promise<string[]>;
  /** Rows for its timeline. */
  moments?(tx: Tx, work: Work): Promise<Moment[]>;
  /** These messages are being forgotten, and with them whatever began only because they were said. */
  onMessagesGone?(tx: Tx, events: EventId[]): Promise<void>;
  /** `inside` is all that a go does not show the team. `all` comes after that. */
  erase?(tx: Tx, work: Work, what: "inside" | "all"): Promise<void>;
}

export const workHooks = slot<WorkHooks>();

/** Calls each set of hooks in turn, and joins what they return. */
export async function gather<Item>(tx: Tx, ask: (hooks: WorkHooks) => Promise<Item[]> | undefined): Promise<Item[]> {
  const items: Item[] = [];
  for (const hooks of workHooks.in(tx)) items.push(...((await ask(hooks)) ?? []));
  return items;
}

export async function notify(tx: Tx, tell: (hooks: WorkHooks) => Promise<void> | undefined): Promise<void> {
  for (const hooks of workHooks.in(tx)) await tell(hooks);
}

export function recordsOf(tx: Tx, work: Work): Promise<RecordInForce[]> {
  return gather(tx, (hooks) => hooks.records?.(tx, work));
}
