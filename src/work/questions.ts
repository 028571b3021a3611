import type { Person } from "../core/authority.ts";
import type { Decision } from "../core/messages.ts";
import { closeDecision, workOfDecision } from "../decisions/decisions.ts";
import { decisionKind } from "../decisions/kinds.ts";
import type { Tx } from "../store/store.ts";
import { passOnWords } from "./steer.ts";

/** A Worker's question, once the Router has put it to the person. */
export const workersQuestion = decisionKind({
  name: "question",
  mayAnswer: "person-or-owner",
  withdrawnWhen: ["reported", "corrected", "ended"],
  holds: "no-words",
  isQuestion: true,
  onAnswer: answer,
  onWords: answer,
});

async function answer(tx: Tx, decision: Decision, words: string, by: Person): Promise<string> {
  await closeDecision(tx, decision, words);
  const work = await workOfDecision(tx, decision);
  return passOnWords(tx, work, by, words, work.question);
}
