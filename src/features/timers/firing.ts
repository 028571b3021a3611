// A timer that is due becomes its creator's request, in the transaction that moves it on. After downtime it fires once.

import { newId, ROUTER } from "../../core/ids.ts";
import type { Event } from "../../core/messages.ts";
import { personNamed } from "../../core/team-config.ts";
import type { Zones } from "../../core/time.ts";
import { describeTime, zoneOf } from "../../core/time.ts";
import { OPEN_STATES } from "../../core/work.ts";
import { insertEvents } from "../../intake/common/events.ts";
import { route } from "../../intake/routing.ts";
import { getEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import type { Timer } from "./tables.ts";
import { allTimers, moveTimerOn, removeTimer } from "./timers.ts";
import { nextAfter } from "./timing.ts";

/** Returns when the next is due. */
export async function fireTimers(tx: Tx, zones: Zones, now: Date): Promise<Date | undefined> {
  for (const timer of (await allTimers(tx)).filter(({ dueAt }) => dueAt <= now)) {
    const { cron, origin } = timer;
    const sender = personNamed(zones.people, origin.person.id);
    if (sender && !(await isStillWaiting(tx, timer))) await fire(tx, timer, sender, now);

    const zone = zoneOf(zones, origin.person.id);
    await (sender && cron
      ? moveTimerOn(tx, timer, { cron, zone, dueAt: nextAfter(cron, zone, now) })
      : removeTimer(tx, timer));
  }
  return (await allTimers(tx))[0]?.dueAt;
}

async function fire(
  tx: Tx,
  { id, origin, text, cron, zone, dueAt, go }: Timer,
  sender: Event["sender"],
  now: Date,
): Promise<void> {
  const { address, roomName, thread, subject, senderName, audience } = await getEvent(tx, origin.event);
  const event: Event = {
    id: newId("evt"),
    key: `${id} ${now.toISOString()}`,
    kind: cron ? "recurring-timer" : "timer",
    address,
    roomName,
    thread,
    subject,
    partOf: null,
    passesOn: origin.event,
    post: null,
    url: null,
    sender,
    senderName,
    audience,
    tainted: false,
    text,
    go,
    isShadow: false,
    isRelayed: origin.isRelayed,
    at: now,
    verdict: "request",
    reason: `the timer ${id} was due at ${describeTime(dueAt, zone)}`,
  };
  await insertEvents(tx, [event]);
  await route(tx, event);
}

/** Its runs must not pile up, while no model can be asked or its last work still waits for its person. */
async function isStillWaiting({ db }: Tx, { id, cron }: Timer): Promise<boolean> {
  const runs = db
    .selectFrom("events")
    .select("id")
    .where("kind", "=", "recurring-timer")
    .where("key", "like", `${id} %`);
  const unhandled = db
    .selectFrom("mail")
    .select("seq")
    .where("agent", "=", ROUTER)
    .where("state", "in", ["waiting", "taken"]);
  const open = db.selectFrom("work").select("seq").where("state", "in", OPEN_STATES);
  const either = unhandled.where("source", "in", runs).union(open.where("cause", "in", runs));
  return cron !== null && (await either.executeTakeFirst()) !== undefined;
}
