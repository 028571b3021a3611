// A request for what a guess is already doing takes that work over.

import { readdress } from "../../agent/mailbox.ts";
import { briefOncePinned } from "../../changes/briefing.ts";
import { delivery, giveGo } from "../../changes/go.ts";
import { applyToChange } from "../../changes/writer.ts";
import type { Cause } from "../../core/authority.ts";
import { mayRead } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { readerOf, titleFrom } from "../../core/work.ts";
import { withdrawKind } from "../../decisions/decisions.ts";
import type { NewWork } from "../../requests/start.ts";
import { comesWithGo } from "../../requests/start.ts";
import { getEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import { notify } from "../../work/hooks.ts";
import { steerWork } from "../../work/steer.ts";
import { handOver, rewordWork, setUrgent, taint } from "../../work/writer.ts";
import type { Guess } from "./guesses.ts";
import { guessOf } from "./guesses.ts";
import { asksFor, matterOf, recentGuesses } from "./matching.ts";

const ADOPTED =
  "A person has now asked for this, so it is an ordinary task: it needs no reproduction, may be of any size, and you may ask questions. " +
  "Keep what you have done as far as it serves their brief, undo the rest, and report `done`. Their brief:";

export async function adoptFor(tx: Tx, cause: Cause, wanted: NewWork): Promise<Work | undefined> {
  const guess = await findAdoptable(tx, cause, wanted);
  if (guess) await adopt(tx, guess, cause, wanted);
  return guess;
}

/** To steer a guess is to ask for it. Returns false where it is an ordinary correction instead. */
export async function steerGuess(
  tx: Tx,
  work: Work,
  cause: Cause,
  { title, text }: { title?: string; text: string },
): Promise<boolean> {
  const guessed = { ...work, guess: await guessOf(tx, work) };
  if (isTheirsToCorrect(guessed, cause)) return false;
  if (!isAdoptable(guessed, cause))
    throw new Refusal("forbidden", "Nobody asked for that work. Start new work instead.");
  await adopt(tx, work, cause, { title: titleFrom(title ?? work.title), brief: text, urgent: false });
  return true;
}

async function findAdoptable(tx: Tx, cause: Cause, order: NewWork): Promise<Work | undefined> {
  if (order.intent !== "execute" || order.start.kind !== "default" || order.after?.length || order.isStaged)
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

function isAdoptable(work: Work & { guess: Guess }, { kind, origin }: Cause): boolean {
  const isLive = work.guess.outcome === null || work.guess.outcome === "unproven";
  return kind === "event" && isLive && work.intent === "execute" && mayRead(origin.audience, readerOf(work));
}

/** A brief or a draft that its person has been shown is theirs to correct, like work that they asked for. */
function isTheirsToCorrect({ guess, intent, origin }: Work & { guess: Guess }, cause: Cause): boolean {
  const isShown = intent === "think" && Boolean(guess.surfacedAt);
  return isShown && cause.kind === "event" && cause.origin.person.id === origin.person.id;
}

async function adopt(
  tx: Tx,
  work: Work,
  cause: Cause,
  { title, brief, urgent }: Pick<NewWork, "title" | "brief" | "urgent">,
): Promise<void> {
  await withdrawKind(tx, delivery, work.id);
  // What it made unasked must not leave on the go that comes with the request.
  await applyToChange(tx, work, { type: "outdated" });
  await rewordWork(tx, work, { title, brief });
  await setUrgent(tx, work, urgent);
  await handOver(tx, work, cause);
  if (cause.tainted) await taint(tx, work);
  if (!work.tainted && (await comesWithGo(tx, cause, work))) {
    await giveGo(tx, work, { scope: "task" });
    await notify(tx, (hooks) => hooks.onGo?.(tx, work, { how: "with-request" }));
  }
  await readdress(tx, work.id, cause.origin.audience);
  await steerWork(tx, work, { text: paragraphs(ADOPTED, brief), source: cause.id });
  await briefOncePinned(tx, work);
}
