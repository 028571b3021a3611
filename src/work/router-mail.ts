// The events and reports in the Router's mailbox.

import { markMail } from "../agent/mailbox.ts";
import type { Mail } from "../core/agents.ts";
import { type EventId, type ReportId, ROUTER } from "../core/ids.ts";
import type { Tx } from "../store/store.ts";

export interface RouterItem extends Pick<Mail, "state" | "audience"> {
  source: EventId | ReportId;
}

export async function routerItems({ db }: Tx, ...states: Mail["state"][]): Promise<RouterItem[]> {
  const query = db.selectFrom("mail").select(["source", "state", "audience"]).where("agent", "=", ROUTER);
  return query.where("state", "in", states).orderBy("seq").$narrowType<RouterItem>().execute();
}

export function markRouterItems(tx: Tx, sources: RouterItem["source"][], state: Mail["state"]): Promise<void> {
  return markMail(tx, ROUTER, sources, state);
}
