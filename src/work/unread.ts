// A message that the Router has yet to handle may be a correction, so no commit and no draft overtakes it.
// A plain word must work without a model, so nothing is held while the Router is held up.

import type { Person } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import { type EventId, ROUTER } from "../core/ids.ts";
import { isTimers } from "../core/messages.ts";
import { readSetting, saveSetting } from "../store/settings.ts";
import type { Tx } from "../store/store.ts";
import { routerItems } from "./router-mail.ts";

/** A turn may still steer work for a message that it has replied to, so a message counts until its turn is over. */
const UNSETTLED = ["waiting", "taken", "handled"] as const;

/** What this person has written so far, and nothing may overtake. */
export async function unreadFrom(tx: Tx, person: Person): Promise<EventId[]> {
  const theirs = (await unsettledMessages(tx)).filter((message) => message.person === person.id);
  return theirs.length === 0 || (await isRouterHeldUp(tx)) ? [] : theirs.map(({ id }) => id);
}

export async function allUnread(tx: Tx): Promise<EventId[]> {
  return (await isRouterHeldUp(tx)) ? [] : (await unsettledMessages(tx)).map(({ id }) => id);
}

/** What is sent cannot be corrected, so its go is not kept for later: the person should see what the message changes. */
export async function requireNothingUnread(tx: Tx, person: Person, cause: EventId): Promise<void> {
  if ((await unreadFrom(tx, person)).some((id) => id !== cause))
    throw new Refusal(
      "conflict",
      "Nothing was sent, since your earlier message is still being read and may change it. Say go again once that is answered.",
    );
}

/** It counts as held up until it gets past the item that is now first in its mailbox. */
export async function noteRouterHeldUp(tx: Tx): Promise<void> {
  const [first] = await routerItems(tx, ...UNSETTLED);
  if (first && !(await isRouterHeldUp(tx))) await saveSetting(tx, "router held up on", first.source);
}

async function isRouterHeldUp(tx: Tx): Promise<boolean> {
  const item = await readSetting(tx, "router held up on");
  return item !== undefined && (await routerItems(tx, ...UNSETTLED)).some(({ source }) => source === item);
}

async function unsettledMessages({ db }: Tx): Promise<{ id: EventId; person: string | null }[]> {
  const events = await db
    .selectFrom("mail")
    .innerJoin("events", "events.id", "mail.source")
    .select(["events.id", "events.kind", "mail.person"])
    .where("mail.agent", "=", ROUTER)
    .where("mail.state", "in", UNSETTLED)
    .execute();
  return events.filter((event) => !isTimers(event));
}
