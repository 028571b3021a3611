// A request for what a guess is already doing takes that work over.

import { readdress } from "../../agent/mailbox.ts";
import { briefOncePinned } from "../../changes/briefing.ts";
import { audienceAfterGo } from "../../changes/delivery.ts";
import type { Cause } from "../../core/authority.ts";
import { mayRead } from "../../core/authority.ts";
import { isUnfinished } from "../../core/pipelines.ts";
import { paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { readerOf } from "../../core/work.ts";
import { withdrawDecisions } from "../../decisions/decisions.ts";
import type { NewWork } from "../../requests/start.ts";
import { comesWithGo } from "../../requests/start.ts";
import { getEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import { updateWork } from "../../work/items.ts";
import { steerWork } from "../../work/steer.ts";
import { logGoInAdvance } from "../governance/approvals.ts";
import { asksFor, matterOf, recentGuesses } from "./matching.ts";

const ADOPTED =
  "A person has now asked for this, so it is an ordinary task: it needs no reproduction, may be of any size, and you may ask questions. " +
  "Keep what you have done as far as it serves their brief, undo the rest, and report `done`. Their brief:";

export async function findAdoptable(tx: Tx, cause: Cause, order: NewWork): Promise<Work | undefined> {
  if (order.intent !== "execute" || order.start.kind !== "default" || order.after || isUnfinished(order))
    return undefined;
  const event = await getEvent(tx, cause.origin.event);
  const asked = [order.title, event.text].map((text) => matterOf({ ...event, text }));
  const match = (await recentGuesses(tx)).findLast(({ work, matters }) => {
    // An outsider must not get a say in a member's work by guessing its words.
    const known = matters.filter(({ thread }) => !work.tainted || thread === event.thread);
    const isSame = known.some((matter) => asked.some((request) => asksFor(request, matter)));
    return isSame && work.repo?.path === order.repo?.path && isAdoptable(work, cause);
  });
  return match?.work;
}

export function isAdoptable(work: Work, { kind, origin }: Cause): boolean {
  const isLive = work.guess?.outcome === null || work.guess?.outcome === "unproven";
  return kind === "event" && isLive && work.intent === "execute" && mayRead(origin.audience, readerOf(work));
}

/** A brief or a draft that its person has been shown is theirs to correct, like work that they asked for. */
export function isTheirsToCorrect({ guess, intent, origin }: Work, cause: Cause): boolean {
  const isShown = intent === "think" && Boolean(guess?.surfacedAt);
  return isShown && cause.kind === "event" && cause.origin.person.id === origin.person.id;
}

export async function adopt(
  tx: Tx,
  work: Work,
  cause: Cause,
  { title, brief, urgent }: Pick<NewWork, "title" | "brief" | "urgent">,
): Promise<void> {
  const { origin } = cause;
  const tainted = work.tainted || cause.tainted;
  const go = !tainted && (await comesWithGo(tx, cause, [work]));
  const audience = go ? audienceAfterGo(origin) : origin.audience;
  await withdrawDecisions(tx, work, ["delivery"]);
  await updateWork(tx, work, {
    title,
    brief,
    urgent,
    origin,
    cause: cause.id,
    tainted,
    go,
    audience,
    sharedWith: null,
  });
  await logGoInAdvance(tx, work);
  await readdress(tx, work.id, origin.audience);
  await steerWork(tx, work, paragraphs(ADOPTED, brief), cause.id);
  await briefOncePinned(tx, work);
  tx.signal("jobs");
}
