// A request goes to the Router with who said it and where, and with the thread and the work that it is about.

import { sql } from "kysely";
import { post } from "../agent/mailbox.ts";
import { batchItem, inlineAttachment } from "../context/window/inline.ts";
import { OUTSIDERS_TEXT } from "../context/window/threads.ts";

import type { Audience } from "../core/authority.ts";
import { ROUTER } from "../core/ids.ts";
import type { Event, Notice } from "../core/messages.ts";
import { describePlace, isTimers } from "../core/messages.ts";
import { lines, listed } from "../core/text.ts";
import type { Tx } from "../store/store.ts";
import { markRouterItems, routerItems } from "../work/router-mail.ts";
import { IF_NOTHING } from "../work/silence.ts";
import { loadAttachments } from "./attachments.ts";
import { relateToWork } from "./threads/fusion.ts";

/** An email that is no more than this longer than its new text quotes nothing. */
const SIGNATURE_CHARACTERS = 40;

/** `answers` are the notices that it replies to, and `context` is what it was written under. */
export async function route(tx: Tx, event: Event, answers: Notice[] = [], context = ""): Promise<void> {
  const { id, audience, address, sender } = event;
  const isInRoom = address.room !== undefined && !isTimers(event);
  const { bound, likely } = await relateToWork(tx, event, answers);
  const text = lines(
    event.text,
    context,
    ...(await loadAttachments(tx, id)).map(inlineAttachment),
    ...(await historyOf(tx, event)).map(
      (whole) => `(The whole email, with what it quotes, is ${whole.id}, ${OUTSIDERS_TEXT}.)`,
    ),
    isTimers(event) && `(Nobody typed this now: ${event.reason}.)`,
    event.kind === "recurring-timer" && IF_NOTHING,
    isInRoom &&
      `(From ${event.senderName}, in ${describePlace(event)}, ${WHO_READS[audience] ?? "in private"}. Thread ${event.thread}.)`,
    ...bound.map(({ work, why }) => `(It is about ${work.id} #${work.number}: ${why}.)`),
    isInRoom &&
      likely.length > 0 &&
      `(If it is about existing work, then most likely ${listed(
        likely.map((work) => `${work.id} #${work.number}`),
        "disjunction",
      )}.)`,
  );
  await post(tx, {
    agent: ROUTER,
    audience,
    kind: "event",
    source: id,
    about: [
      ...(isInRoom ? [event.thread] : []),
      ...[...bound.map(({ work }) => work), ...(likely.length === 1 ? likely : [])].map((work) => work.id),
    ],
    person: sender.id,
    text: batchItem(id, text),
    urgency: "wake",
  });
}

async function historyOf({ db }: Tx, { id, address, text }: Event): Promise<Pick<Event, "id">[]> {
  if (address.channel !== "email") return [];
  const original = db.selectFrom("events").select("id").where("partOf", "=", id).where("kind", "=", "original");
  return original.where(sql<boolean>`length(text) > ${text.length + SIGNATURE_CHARACTERS}`).execute();
}

const WHO_READS: Partial<Record<Audience, string>> = { public: "in PUBLIC", team: "where the team reads" };

/** Returns whether the Router had yet to see it. */
export async function withdrawRequest(tx: Tx, { id, verdict }: Event): Promise<boolean> {
  const isWaiting =
    verdict === "request" && (await routerItems(tx, "waiting", "kept")).some(({ source }) => source === id);
  if (isWaiting) await markRouterItems(tx, [id], "closed");
  return isWaiting;
}
