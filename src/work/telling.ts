// What code tells a Worker. Unlike a correction, it changes nothing about the work.

import { post } from "../agent/mailbox.ts";
import type { Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { rouse } from "./queue.ts";

export async function tellWorker(tx: Tx, work: Work, text: string, urgency: "wake" | "ride"): Promise<void> {
  await post(tx, { agent: work.worker, audience: work.origin.audience, kind: "note", text, urgency });
  if (urgency === "wake") await rouse(tx, work);
}

/** What the Worker was told before its first step, AGENTS.md included. */
export async function notesOnWorkspace({ db }: Tx, work: Pick<Work, "worker">): Promise<string | undefined> {
  const query = db.selectFrom("mail").select("text").where("agent", "=", work.worker).where("kind", "=", "workspace");
  return (await query.executeTakeFirst())?.text;
}
