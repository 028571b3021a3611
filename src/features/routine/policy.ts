// What the rule covers, and whose record earns the offer of it. Pure.

import { givesOrders, mayRead, OWNER, privateTo } from "../../core/authority.ts";
import type { Risk } from "../../core/evidence.ts";
import { type Event, isTimers } from "../../core/messages.ts";
import type { Work } from "../../core/work.ts";
import type { WorkKind } from "../../work/kinds.ts";
import type { RuleDetails } from "./rule.ts";

const UNALTERED_IN_A_ROW = 5;

export type Said = Pick<Event, "kind" | "sender" | "tainted" | "isRelayed" | "passesOn">;

export interface WorkFacts {
  work: Pick<Work, "id" | "number" | "cause" | "origin" | "plan" | "audience" | "tainted">;
  kind: Pick<WorkKind, "wasOrdered" | "isBriefed">;
  /** Its request, and each message that has steered it. Undefined stands for one that is gone. */
  messages: (Said | undefined)[];
}

export interface ChangeFacts {
  risk: Risk;
  /** It stands on changes that are not merged. */
  isStacked: boolean;
  /** A mend has given it lines that neither side had. */
  isAdapted: boolean;
}

/** Whatever its change turns out to be. It follows "because". */
export function objectionToWork(rule: RuleDetails, { work, kind, messages }: WorkFacts): string | undefined {
  const { origin } = work;
  if (rule.suspendedBy) return "the rule is suspended";
  if (work.number <= rule.after) return "it is older than the rule";
  if (rule.held.includes(work.id)) return "it has been held";
  if (work.tainted) return "it has read an outsider's text";
  // A Planner has written it, and part of a plan may be worse than none.
  if (work.plan) return "it is part of a plan";
  // Code starts reverts and guesses, and the Router what follows from a report.
  if (!kind.wasOrdered || !kind.isBriefed || work.cause !== origin.event) return "no member asked for it";
  if (!messages.every(isInPerson)) return "not all of its orders are a member's own words";
  // The owner's rule is no member's consent to be read.
  if (!mayRead(privateTo(OWNER), work.audience, origin)) return "it is private";
  return undefined;
}

export function objectionToChange({ risk, isStacked, isAdapted }: ChangeFacts): string | undefined {
  if (risk.level !== "routine") return risk.reasons[0] ?? "it is not routine";
  if (isAdapted) return "its Worker had to adapt it to its target";
  return isStacked ? "it builds on a change that is not merged" : undefined;
}

function isInPerson(message: Said | undefined): boolean {
  if (!message || isTimers(message)) return false;
  return givesOrders(message.sender) && !message.tainted && !message.isRelayed && !message.passesOn;
}

/** A routine change that a person has merged. */
export interface Merged {
  isAltered: boolean;
  isReverted: boolean;
}

/** How many of the latest were merged unaltered, if that earns the offer. `record` has the newest first. */
export function earningRun(record: Merged[]): number | undefined {
  const altered = record.findIndex(({ isAltered }) => isAltered);
  const run = altered < 0 ? record.length : altered;
  return run >= UNALTERED_IN_A_ROW && !record.some(({ isReverted }) => isReverted) ? run : undefined;
}
