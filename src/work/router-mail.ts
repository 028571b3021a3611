// The events and reports in the Router's mailbox, and the notes that ride along with them.

import { dropRiders, markMail, post } from "../agent/mailbox.ts";
import { defuse } from "../context/window/inline.ts";
import type { Mail } from "../core/agents.ts";
import type { Audience } from "../core/authority.ts";
import { type EventId, type ReportId, ROUTER } from "../core/ids.ts";
import type { Tx } from "../store/store.ts";

/** The board and `recall` have the older ones. */
const MOST_NOTES = 10;

export interface RouterItem extends Pick<Mail, "state" | "audience"> {
  source: EventId | ReportId;
}

export async function routerItems({ db }: Tx, ...states: Mail["state"][]): Promise<RouterItem[]> {
  const query = db.selectFrom("mail").select(["source", "state", "audience"]).where("agent", "=", ROUTER);
  const items = query.where("state", "in", states).where("urgency", "<>", "ride");
  return items.orderBy("seq").$narrowType<RouterItem>().execute();
}

export function markRouterItems(tx: Tx, sources: RouterItem["source"][], state: Mail["state"]): Promise<void> {
  return markMail(tx, ROUTER, sources, state);
}

/** The Router reads it in its next turn for this audience. It wakes nobody, and is no item to handle. */
export async function noteForRouter(tx: Tx, audience: Audience, text: string): Promise<void> {
  await post(tx, { agent: ROUTER, audience, kind: "context", text: defuse(text), urgency: "ride" });
  await dropRiders(tx, ROUTER, audience, MOST_NOTES);
}
