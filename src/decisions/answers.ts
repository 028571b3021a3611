// What a person's answer to a decision does. No model is on this path.

import type { Person } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import type { Decision } from "../core/messages.ts";
import { labelOf, recipientOf } from "../core/work.ts";
import { postNotice } from "../notices/notices.ts";
import { contactOf } from "../notices/whereabouts.ts";
import { record } from "../store/audit.ts";
import type { Tx } from "../store/store.ts";
import type { Choice } from "./choices.ts";
import { choiceOf } from "./choices.ts";
import { closeDecision, howToAnswer, mayAnswer, workOfDecision } from "./decisions.ts";
import type { Receipt } from "./kinds.ts";
import { kindOfDecision } from "./kinds.ts";

/** `seen` is the commit that the answer is about, where a client names it. */
export async function answerDecision(
  tx: Tx,
  decision: Decision,
  by: Person,
  answer: string,
  seen?: string,
): Promise<Receipt> {
  if (!mayAnswer(tx, by, decision)) throw new Refusal("forbidden", "That decision is someone else's.");
  requireOpen(decision, seen);
  const kind = kindOfDecision(tx, decision);
  const choice = decision.isQuestion ? undefined : choiceOf(answer);
  if (!choice && kind.onWords) return { reply: await kind.onWords(tx, decision, answer, by) };
  if (!choice || !decision.options.includes(choice))
    throw new Refusal("invalid", `That is not one of its options. ${howToAnswer(decision)}`);
  if (choice === "always" && kind.isRuleTheOwners && by.trust !== "owner")
    throw new Refusal("forbidden", `Only the owner can make that a rule. Say "go ${decision.number}" for this one.`);
  await kind.check?.(tx, decision, choice, by);

  await closeDecision(tx, decision, choice);
  const { id, subject, work } = decision;
  const commit = decision.commit ? `, on commit ${decision.commit}` : "";
  await record(tx, "approval", { person: by.id, work }, `Said ${choice} to ${id} (${subject.kind})${commit}.`);
  await tellItsPerson(tx, decision, by, choice);
  const receipt = await kind.onAnswer(tx, decision, choice, by);
  return typeof receipt === "string" ? { reply: receipt } : receipt;
}

export function requireOpen(decision: Decision, seen: string | undefined): void {
  if (decision.state !== "open") throw new Refusal("conflict", `That decision is closed: it was ${decision.state}.`);
  if (seen !== undefined && seen !== decision.commit)
    throw new Refusal("conflict", "The work has changed since that commit, so nothing was done. Look at it again.");
}

/** Nobody should find their work delivered or stopped without knowing who said so. */
async function tellItsPerson(tx: Tx, decision: Decision, by: Person, choice: Choice): Promise<void> {
  if (decision.person === by.id || !decision.work) return;
  const work = await workOfDecision(tx, decision);
  if (work.origin.person.id !== decision.person) return;
  const { name } = await contactOf(tx, by);
  const lead = `${name} said ${choice} in your place, to decision ${decision.number} on ${labelOf(work)}.`;
  await postNotice(tx, { kind: "answer", to: recipientOf(work), lead, tainted: work.tainted });
}
