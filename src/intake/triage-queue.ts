// The events that wait for triage, and what its verdicts do. Members and outsiders never share a batch.

import { sql } from "kysely";
import { givesOrders } from "../core/authority.ts";
import type { Event, Judgement } from "../core/messages.ts";
import { waitAfter } from "../core/retry.ts";
import { getEvent } from "../store/events.ts";
import { isAmong } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { updateEvent } from "./common/events.ts";
import type { Hint } from "./common/hooks.ts";
import { leaveHints, usualHint } from "./hints.ts";
import { route } from "./routing.ts";

const BATCH = { events: 40, characters: 24_000 };
const BACKOFF = { firstMs: 1000, longestMs: 6 * 3_600_000, factor: 3 };

export type Waiting = Event & { tries: number };

export interface Triaged {
  judgement: Judgement;
  hint: Partial<Omit<Hint, "event">>;
}

/** Each is triaged by itself, so that none waits for another. `askers` are members who sound as if they want something. */
const LANES = {
  askers: { tainted: false, isPressing: true },
  members: { tainted: false, isPressing: false },
  outsiders: { tainted: true },
};

export type Lane = keyof typeof LANES;

export async function countWaiting({ db }: Tx, lane?: Lane): Promise<number> {
  const { total } = await db
    .selectFrom("events")
    .select(sql<number>`count(*)::int`.as("total"))
    .where((eb) => eb.and({ verdict: "pending", ...(lane && LANES[lane]) }))
    .executeTakeFirstOrThrow();
  return total;
}

/**
 * One audience's, oldest first, and none from the threads of the messages that triage is `busy` with.
 * Of outsiders the last hour goes ahead, so that a flood does not hide today behind last week.
 */
export async function nextBatch({ db }: Tx, lane: Lane, busy: Waiting[]): Promise<Waiting[]> {
  const all = db
    .selectFrom("events")
    .selectAll()
    .where((eb) => eb.and({ verdict: "pending", ...LANES[lane] }))
    .where("dueAt", "<=", sql<Date>`now()`)
    .where(({ not }) =>
      not(
        isAmong(
          "thread",
          busy.map(({ thread }) => thread),
        ),
      ),
    )
    .orderBy("seq");
  const fresh = all.where("dueAt", ">", sql<Date>`now() - interval '1 hour'`);
  const due = lane === "outsiders" && (await fresh.limit(1).executeTakeFirst()) ? fresh : all;
  const first = await due.limit(1).executeTakeFirst();
  if (!first) return [];
  // Halving finds the one message that a provider will not take, so that it holds up no other.
  const size = Math.ceil(BATCH.events / 2 ** first.tries);
  const events = await due.where("audience", "=", first.audience).limit(size).execute();
  let characters = 0;
  return events.filter(({ text }) => {
    characters += Math.min(text.length, TRIAGED_CHARACTERS);
    return characters <= BATCH.characters;
  });
}

/** Of each message, triage sees this much. */
export const TRIAGED_CHARACTERS = 2000;

/** One with no verdict waits, longer each time. Returns whether any was a request. */
export async function recordVerdicts(tx: Tx, batch: Waiting[], verdicts: Map<string, Triaged>): Promise<boolean> {
  const hints: Hint[] = [];
  let foundRequest = false;
  for (const { id, tries } of batch) {
    const event = await getEvent(tx, id);
    const { judgement, hint } = verdicts.get(id) ?? {};
    // It may have been overruled or deleted in the meantime.
    if (event.verdict !== "pending") continue;
    if (!judgement) {
      const seconds = waitAfter(tries + 1, BACKOFF) / 1000;
      const changes = {
        tries: Math.min(tries + 1, 20),
        dueAt: sql<Date>`now() + ${seconds} * interval '1 second'`,
        reason: "triage gave it no verdict, and will be asked again",
      };
      await tx.db.updateTable("events").set(changes).where("id", "=", id).execute();
    } else if (judgement.verdict === "request" && !givesOrders(event.sender)) {
      await updateEvent(tx, event, {
        verdict: "candidate",
        reason: `${judgement.reason} (only a member's message can be a request)`,
        isTriaged: true,
      });
    } else {
      await updateEvent(tx, event, { ...judgement, isTriaged: true });
      if (judgement.verdict === "request" && !event.isShadow) await route(tx, event);
      foundRequest ||= judgement.verdict === "request";
    }
    // What an outsider asks for is no report of a bug, unless triage says so.
    const isWish =
      judgement?.verdict === "request" && event.sender.trust === "outsider" && usualHint(event).about === "bug";
    if (judgement) hints.push(...hintOn(event, isWish ? { about: "wish", ...hint } : hint));
  }
  await leaveHints(tx, hints);
  return foundRequest;
}

function hintOn(event: Event, { about, ...more }: Triaged["hint"] = {}): Hint[] {
  if (event.verdict === "candidate") return [{ ...usualHint(event), ...more, ...(about && { about }) }];
  return event.verdict === "ignore"
    ? [{ event: event.id, same: more.same, about: about === "solved" ? about : "talk" }]
    : [];
}
