// While the Router cannot reach a model, messages are kept, their senders are told why, and reports go out as they are.

import type { Holdup } from "../../agent/role.ts";
import { releaseDeliveries } from "../../changes/delivery.ts";
import { OWNER, privateTo } from "../../core/authority.ts";
import { isId } from "../../core/ids.ts";
import { type Event, originOf } from "../../core/messages.ts";
import type { Outage } from "../../model/health.ts";
import { QUIET_AFTER_TELLING_MS } from "../../model/health.ts";
import { HOW_TO_CONNECT } from "../../model/lineup.ts";
import { postNotice, wasToldLately } from "../../notices/notices.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import { askToRaise } from "../../permissions/caps.ts";
import { getEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import { routerItems } from "../../work/router-mail.ts";
import { handleInCode } from "../../work/unhandled.ts";
import { noteRouterHeldUp } from "../../work/unread.ts";

export async function holdMail(tx: Tx, holdup: Holdup): Promise<void> {
  if (holdup.kind === "unavailable" && !holdup.lasting) return;
  const reports = (await routerItems(tx, "taken", "waiting")).filter(({ source }) => isId("rpt", source));
  await handleInCode(tx, reports, "no model could be asked");
  await noteRouterHeldUp(tx);
  await releaseDeliveries(tx);
  // `announceOutage` has told the owner, once.
  if (holdup.kind === "unavailable") return;

  const requests = await waitingRequests(tx);
  if (holdup.kind === "cap" && requests.length > 0) await askToRaise(tx, holdup, undefined, ownersOrigin(requests));
  for (const event of requests) {
    const told = await tx.db.selectFrom("notices").select("id").where("replyTo", "=", event.id).executeTakeFirst();
    if (!told) await postNotice(tx, { kind: "blocked", to: originOf(event), lead: whyKept(holdup.kind, event) });
  }
}

/** Only the owner can connect a model, or raise the day's cap. */
function whyKept(holdup: "no-model" | "cap", { sender }: Event): string {
  const isOwner = sender.trust === "owner";
  if (holdup === "no-model")
    return `No model is connected yet. Your message is kept, and is handled as soon as one is. ${isOwner ? HOW_TO_CONNECT : "The owner can connect one."}`;
  return `Your message is kept, but waits for ${isOwner ? "your" : "the owner's"} answer about today's spending cap.`;
}

export async function announceOutage(
  tx: Tx,
  { model, reason, remedy, until }: Outage,
  fallback: string | undefined,
): Promise<void> {
  const lead = `The model ${model} is failing (${reason}).${remedy ? ` ${remedy}` : ""}`;
  const topic = `outage ${model} ${reason}`;
  if (await wasToldLately(tx, topic, QUIET_AFTER_TELLING_MS)) return;
  const minutes = Math.round((until - Date.now()) / 60_000);
  const plan = fallback
    ? `Drover uses ${fallback} until it is back.`
    : `Messages and work are kept, and go on by themselves once it is back. ${minutes > 1 ? `Drover tries again in ${minutes} minutes.` : "Drover keeps trying."}`;
  const to = (!fallback && ownersOrigin(await waitingRequests(tx))) || (await findPerson(tx, OWNER));
  await postNotice(tx, { kind: "blocked", to, topic, lead: `${lead} ${plan}` });
}

async function waitingRequests(tx: Tx): Promise<Event[]> {
  const events: Event[] = [];
  for (const { source } of await routerItems(tx, "taken", "waiting")) {
    if (isId("evt", source)) events.push(await getEvent(tx, source));
  }
  return events;
}

function ownersOrigin(events: Event[]): ReturnType<typeof originOf> | undefined {
  const event = events.find(({ audience }) => audience === privateTo(OWNER));
  return event && originOf(event);
}
