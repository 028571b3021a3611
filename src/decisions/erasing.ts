// Takes what is forgotten out of decisions.

import type { Expression, SqlBool } from "kysely";
import { sql } from "kysely";
import { blanked } from "../context/phrases.ts";
import type { Strike } from "../context/words.ts";
import type { Audience } from "../core/authority.ts";
import type { Decision } from "../core/messages.ts";
import { FORGOTTEN } from "../core/messages.ts";
import { isAmong } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { closeDecision } from "./decisions.ts";
import { kindOfDecision } from "./kinds.ts";

export async function scrubDecision(tx: Tx, decision: Decision, strike: Strike<Decision>): Promise<void> {
  // Whoever is asked for a go must see exactly what would leave.
  if (decision.state === "open" && !decision.isQuestion) return;
  await (holdsWords(tx, decision) ? strike() : strike("subject"));
}

/** But for those that are open and about something else, such as a cap or work that goes on. */
export function privateDecisions(audiences: Audience[]): Expression<SqlBool> {
  return sql`${isAmong("audience", audiences)} and (state <> 'open' or (work is null and tainted))`;
}

export async function eraseDecision(tx: Tx, decision: Decision): Promise<void> {
  const { id, state, subject, answer } = decision;
  if (state === "open") await closeDecision(tx, decision);
  const words = {
    text: FORGOTTEN,
    ...(decision.isQuestion && { options: [], answer: answer && FORGOTTEN }),
    ...(holdsWords(tx, decision) && { subject: blanked(subject) }),
  };
  await tx.db.updateTable("decisions").set(words).where("id", "=", id).execute();
}

function holdsWords(tx: Tx, decision: Decision): boolean {
  return kindOfDecision(tx, decision).holds !== "no-words";
}
