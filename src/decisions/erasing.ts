// Takes what is forgotten out of decisions.

import type { Expression, SqlBool } from "kysely";
import { sql } from "kysely";
import { blanked } from "../context/phrases.ts";
import type { Forgotten } from "../context/scrubbing.ts";
import { within } from "../context/spread.ts";
import type { Audience } from "../core/authority.ts";
import type { Decision } from "../core/messages.ts";
import { FORGOTTEN } from "../core/messages.ts";
import { isAmong } from "../store/filters.ts";
import { inPages } from "../store/pages.ts";
import type { Tx } from "../store/store.ts";
import { closeDecision } from "./decisions.ts";
import { kindOfDecision } from "./kinds.ts";

export async function scrubDecisions(tx: Tx, { phrases, spread }: Forgotten): Promise<void> {
  const { db } = tx;
  for await (const decision of inPages(db.selectFrom("decisions").selectAll().where(within(spread, "work")))) {
    const { id, state, subject, text, answer } = decision;
    // Whoever is asked for a go must see exactly what would leave.
    if (state === "open" && !decision.isQuestion) continue;
    const clean = phrases.strikeWithin({ text, answer, ...(holdsWords(tx, decision) && { subject }) });
    if (clean) await db.updateTable("decisions").set(clean).where("id", "=", id).execute();
  }
}

/** But for those that are open and about something else, such as a cap or work that goes on. */
export function eraseDecisionsIn(tx: Tx, audiences: Audience[]): Promise<void> {
  return eraseDecisions(
    tx,
    sql<boolean>`${isAmong("audience", audiences)} and (state <> 'open' or (work is null and tainted))`,
  );
}

export async function eraseDecisions(tx: Tx, which: Expression<SqlBool>): Promise<void> {
  for await (const decision of inPages(tx.db.selectFrom("decisions").selectAll().where(which))) {
    const { id, state, subject, answer } = decision;
    if (state === "open") await closeDecision(tx, decision);
    const words = {
      text: FORGOTTEN,
      ...(decision.isQuestion && { options: [], answer: answer && FORGOTTEN }),
      ...(holdsWords(tx, decision) && { subject: blanked(subject) }),
    };
    await tx.db.updateTable("decisions").set(words).where("id", "=", id).execute();
  }
}

function holdsWords(tx: Tx, decision: Decision): boolean {
  return kindOfDecision(tx, decision).holds !== "no-words";
}
