// From an arrival to an event: whose it is, who may read it, and its thread.

import { DROVER } from "../core/authority.ts";
import type { EventId, ThreadId } from "../core/ids.ts";
import type { Event } from "../core/messages.ts";
import { MAX_TEXT_CHARACTERS, threadAt } from "../core/messages.ts";
import { nameOf } from "../core/team-config.ts";
import { clip, oneLine } from "../core/text.ts";
import { noticesIn } from "../notices/sending.ts";
import { getEvent } from "../store/events.ts";
import { setApartOthersWords } from "./asides.ts";
import { findByPost } from "./common/events.ts";
import type { Intake } from "./intake.ts";
import { personWith } from "./people.ts";
import { audienceOf, namesRoom, settingsOf, strangerOf } from "./rooms.ts";

export async function shape(intake: Intake, id: EventId): Promise<Event> {
  const { arrival, identities, surroundings } = intake;
  const { people, channels } = surroundings.config;
  const { key, what, address, roomName, post, url, sender: account } = arrival;
  const settings = settingsOf(channels, address.channel);
  const isOwn = await isOwnPost(intake);
  const person =
    isOwn || account.isBot || arrival.watchedFor || what.kind === "check"
      ? undefined
      : personWith(identities, people, address.channel, account.id);
  const sender = isOwn ? DROVER : (person ?? strangerOf(arrival, settings));
  const event = {
    id,
    key,
    kind: what.kind,
    address,
    partOf: null,
    subject: arrival.subject ?? null,
    roomName: roomName ?? null,
    post: post ?? null,
    url: url ?? null,
    sender,
    senderName: person ? nameOf(people, person.id) : clip(oneLine(account.name), 100),
    audience: audienceOf(arrival, sender, settings),
    tainted: sender.trust === "outsider",
    text: clip(arrival.text, MAX_TEXT_CHARACTERS),
    go: false,
    isShadow: arrival.reach !== "direct" && namesRoom(settings.shadow, arrival),
    at: arrival.at ?? new Date(),
    verdict: "ignore",
    reason: "",
  } as const;
  return setApartOthersWords(intake, { ...event, thread: await threadOf(intake, event) });
}

/** By its id, since the account may be the owner's too. The mark covers posts that are no notice, such as a pull request. */
async function isOwnPost({ tx, arrival: { sender, isMarked, address, post, what } }: Intake): Promise<boolean> {
  if (!sender.isSelf || !["message", "edit", "review"].includes(what.kind)) return false;
  return Boolean(sender.isBot || isMarked || (post && (await noticesIn(tx, address, post)).length > 0));
}

async function threadOf({ tx, log, arrival }: Intake, event: Omit<Event, "thread">): Promise<ThreadId> {
  const { address, reach, replyTo, what } = arrival;
  if (address.thread !== undefined) return threadAt(address);
  if (reach === "direct") return threadAt({ ...address, thread: event.sender.id });
  const own = threadAt({ ...address, thread: event.id });
  if (what.kind !== "message") return own;
  if (!replyTo) return log.threadContinuedBy(event) ?? own;
  await log.flush();
  const [notice] = await noticesIn(tx, address, replyTo);
  const [parent] = notice?.replyTo ? [await getEvent(tx, notice.replyTo)] : await findByPost(tx, address, replyTo);
  return parent?.thread ?? own;
}
