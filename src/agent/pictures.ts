// Images that an agent has read. Not every provider takes one in a tool's result, so it follows that as mail.

import type { Agent } from "../core/agents.ts";
import { newId, type WorkId } from "../core/ids.ts";
import type { Tx } from "../store/store.ts";
import { post } from "./mailbox.ts";

export async function showPicture(
  tx: Tx,
  agent: Agent,
  work: WorkId,
  { name, content }: { name: string; content: Uint8Array },
): Promise<void> {
  const id = newId("fil");
  await tx.db.insertInto("pictures").values({ id, work, content }).execute();
  const text = `The image ${name}, as you read it:`;
  await post(tx, { agent: agent.id, audience: agent.audience, kind: "note", text, about: [id], urgency: "ride" });
}

/** One at a time, since each may have megabytes. Returns whether there was one. */
export async function dropOldPicture({ db }: Tx, cutoff: Date): Promise<boolean> {
  const old = db.selectFrom("pictures").select("id").where("at", "<", cutoff).limit(1);
  return (await db.deleteFrom("pictures").where("id", "in", old).returning("id").execute()).length > 0;
}
