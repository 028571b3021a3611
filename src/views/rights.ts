// What one person may do with the changes and decisions that they are shown, so that no client offers more.

import { objectionToMerge } from "../changes/mergers.ts";
import type { ChangeView } from "../core/api/shapes.ts";
import type { Person } from "../core/authority.ts";
import { mergeStateOf } from "../core/changes.ts";
import type { Decision } from "../core/messages.ts";
import { isOpen, mayControl, type Work } from "../core/work.ts";
import { MERGE } from "../decisions/choices.ts";
import { kindOfDecision } from "../decisions/kinds.ts";
import type { Tx } from "../store/store.ts";

export function rightsOver(work: Work, person: Person): Pick<ChangeView, "isYours" | "mayMerge"> {
  return { isYours: mayControl(work, person), mayMerge: !objectionToMerge(work, person) };
}

/** It is the owner who deals with what a system or an outsider has started. */
export function isOthers({ origin }: Work, person: Person): boolean {
  return origin.person.trust !== "source" && origin.person.trust !== "outsider" && origin.person.id !== person.id;
}

/** Only those who may say `merge` are told of it, but anybody's program may look for it. */
export function optionsFor(tx: Tx, decision: Decision, person: Person): string[] {
  const { options, commit } = decision;
  const mayMakeRule = person.trust === "owner" || !kindOfDecision(tx, decision).isRuleTheOwners;
  const allowed = options.filter((option) => option !== "always" || mayMakeRule);
  return commit && !allowed.includes(MERGE) ? [...allowed, MERGE] : allowed;
}

/** It waits for the owner only where its requester may not merge it. */
export function awaitsMergeBy(work: Work, person: Person): boolean {
  const requester = work.origin.person;
  const state = mergeStateOf(work.change, isOpen(work));
  if (isOpen(work) || !state || state === "queued" || objectionToMerge(work, person)) return false;
  return requester.id === person.id || objectionToMerge(work, requester) !== undefined;
}
