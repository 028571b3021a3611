// A turn that reads an outsider's text goes on in a copy of the transcript, and leaves only a line written by code.

import { sql } from "kysely";
import { updateAgent } from "../../agent/agents.ts";
import type { Step } from "../../agent/tool.ts";
import { loadWindow, startWindow } from "../../agent/transcript.ts";
import { Refusal } from "../../core/errors.ts";
import { newId } from "../../core/ids.ts";

/** From the answer that asked for the text on, nothing is kept. */
export async function taintTurn({ tx, agent }: Step): Promise<void> {
  if (agent.cleanUpTo !== null) return;
  const { seq } = await tx.db
    .selectFrom("entries")
    .select("seq")
    .where("agent", "=", agent.id)
    .where(sql`body ->> 'kind'`, "=", "answer")
    .orderBy("seq", "desc")
    .limit(1)
    .executeTakeFirstOrThrow();
  await updateAgent(tx, agent, { cleanUpTo: seq - 1 });
}

/** At the end of a turn. */
export async function throwAwayTainted({ tx, agent }: Step): Promise<void> {
  if (agent.cleanUpTo === null) return;
  // As its own answer, so that the items above no longer look new.
  const text =
    "[Written by code: this turn read an outsider's text, so the rest of it is not kept. All of the above was handled.]";
  const entries = await loadWindow(tx, agent, agent.cleanUpTo);
  await startWindow(tx, agent, [
    ...entries,
    { id: newId("ent"), kind: "answer", message: { role: "assistant", content: text } },
  ]);
  await updateAgent(tx, agent, { cleanUpTo: null });
}

export function requireUntainted({ agent }: Step): void {
  if (agent.cleanUpTo !== null) throw new Refusal("forbidden", "After reading an outsider's text you may only answer.");
}
