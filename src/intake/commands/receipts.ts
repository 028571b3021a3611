// What somebody hears back when they answer a decision, by a word or a button. It leaves out what the next notice will say.

import { type Decision, type Event, type Notice, originOf } from "../../core/messages.ts";
import { lines } from "../../core/text.ts";
import { answerDecision } from "../../decisions/answers.ts";
import { recordAnsweringEvent } from "../../decisions/decisions.ts";
import { postNotice } from "../../notices/notices.ts";
import type { Tx } from "../../store/store.ts";
import type { Outcome } from "./manner.ts";

export type Receipt = NonNullable<Outcome>;

export async function answerBy(tx: Tx, event: Event, decision: Decision, word: string): Promise<Receipt> {
  const { isNeedless, ...receipt } = await answerDecision(tx, decision, event.sender, word);
  await recordAnsweringEvent(tx, decision, event.id);
  return isNeedless ? {} : receipt;
}

/** Together they can be spared only if each of them can. */
export function joinReceipts(receipts: Receipt[]): Receipt {
  const said = receipts.filter(({ reply }) => reply);
  const maySpare = said.every(({ receiptFor }) => receiptFor);
  return {
    reply: lines(...said.map(({ reply }) => reply)),
    receiptFor: maySpare ? said.flatMap(({ receiptFor }) => receiptFor ?? []) : undefined,
    isPlain: said.every(({ isPlain }) => isPlain),
  };
}

/** A press can get no reaction, so its plain receipt is added to the post that it was `under`. */
export async function sendReceipt(
  tx: Tx,
  event: Event,
  { reply, receiptFor, isPlain }: Receipt,
  under?: Notice,
): Promise<void> {
  if (!reply) return;
  const quietly = isPlain && { isReceipt: true, noteOn: under?.id };
  // It may name tainted work by its title.
  await postNotice(tx, { kind: "answer", to: originOf(event), lead: reply, receiptFor, tainted: true, ...quietly });
}
