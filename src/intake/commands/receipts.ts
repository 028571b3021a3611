// What somebody hears back when they answer a decision, by a word or a button. It leaves out what the next notice will say.

import { isHeld } from "../../changes/holds.ts";
import { type Decision, type Event, originOf } from "../../core/messages.ts";
import { lines } from "../../core/text.ts";
import { isOpen } from "../../core/work.ts";
import { answerDecision } from "../../decisions/answers.ts";
import { recordAnsweringEvent } from "../../decisions/decisions.ts";
import { postNotice } from "../../notices/notices.ts";
import type { Tx } from "../../store/store.ts";
import { getWork, groupOf } from "../../work/items.ts";
import type { Outcome } from "./manner.ts";

export type Receipt = NonNullable<Outcome>;

export async function answerBy(tx: Tx, event: Event, decision: Decision, word: string): Promise<Receipt> {
  const reply = await answerDecision(tx, decision, event.sender, word);
  await recordAnsweringEvent(tx, decision, event.id);
  const { subject, answer, work } = decision;
  if (answer !== "go") return { reply };
  // How an action went is told in a moment.
  if (subject.kind === "deed" && subject.action.kind !== "comment") return {};
  if (subject.kind !== "delivery" || !work) return { reply };

  const named = await getWork(tx, work);
  const covered = subject.commit ? [named] : (await groupOf(tx, named)).filter(isOpen);
  const isImminent = covered.every((each) => each.state === "running" && each.result !== null && !isHeld(each));
  return { reply, receiptFor: isImminent && covered.length > 0 ? covered.map(({ id }) => id) : undefined };
}

/** Together they can be spared only if each of them can. */
export function joinReceipts(receipts: Receipt[]): Receipt {
  const said = receipts.filter(({ reply }) => reply);
  const maySpare = said.every(({ receiptFor }) => receiptFor);
  return {
    reply: lines(...said.map(({ reply }) => reply)),
    receiptFor: maySpare ? said.flatMap(({ receiptFor }) => receiptFor ?? []) : undefined,
  };
}

export async function sendReceipt(tx: Tx, event: Event, { reply, receiptFor }: Receipt): Promise<void> {
  // It may name tainted work by its title.
  if (reply) await postNotice(tx, { kind: "answer", to: originOf(event), lead: reply, receiptFor, tainted: true });
}
