// Gives an event its verdict, and does what that says.

import { DROVER, givesOrders } from "../core/authority.ts";
import { isForge } from "../core/forge.ts";
import type { Event, Notice } from "../core/messages.ts";
import { acknowledge } from "../notices/acknowledgements.ts";
import { noticesIn } from "../notices/sending.ts";
import { isHome } from "../work/subscriptions.ts";
import { storeAttachment, warnOfUnseenImages } from "./attachments.ts";
import { obey } from "./commands/obey.ts";
import { parseCommand } from "./commands/parse.ts";
import { takePress } from "./commands/presses.ts";
import { roomsOf } from "./common/cursors.ts";
import { updateEvent } from "./common/events.ts";
import { plainWords } from "./common/hooks.ts";
import { takeForgeNews, takeReview } from "./forge-news.ts";
import { leaveHints } from "./hints.ts";
import type { Intake } from "./intake.ts";
import { answerStranger, pair } from "./pairing.ts";
import { hearersOf, passThrough } from "./pass-through.ts";
import { pairingCodeIn } from "./people.ts";
import { isBotsReview, passBotsReview } from "./review-bots.ts";
import { earlierInThread, isForColleague } from "./review-threads.ts";
import { takeDeletion, takeEdit } from "./revisions.ts";
import { namesAccount, namesRoom, settingsOf } from "./rooms.ts";
import { route } from "./routing.ts";
import type { Facts } from "./rules.ts";
import { screen, turnAway } from "./rules.ts";

export async function admit(intake: Intake, event: Event): Promise<void> {
  const { tx, log, arrival } = intake;
  const { what } = arrival;
  switch (what.kind) {
    case "noise":
      return log.add({ ...event, reason: what.reason });
    case "meeting":
      await leaveHints(tx, [{ event: event.id, about: what.news }]);
      return log.add({ ...event, verdict: "candidate", reason: `a meeting's ${what.news}` });
    case "message":
    case "review":
      return admitMessage(intake, event);
    case "edit":
    case "deletion": {
      await log.flush();
      const revised = await (what.kind === "edit" ? takeEdit(tx, event, arrival) : takeDeletion(tx, event));
      if ("verdict" in revised) return log.add({ ...event, text: "", ...revised });
      return admitMessage(
        { ...intake, arrival: { ...arrival, isAddressed: revised.isAddressed } },
        { ...event, thread: revised.thread, text: revised.text },
      );
    }
    case "press":
      await log.store(event);
      return updateEvent(tx, event, await takePress(tx, event, what.value, await noticesAbove(intake)));
    default:
      await log.store(event);
      return updateEvent(tx, event, await takeForgeNews(tx, event, what));
  }
}

async function admitMessage(intake: Intake, event: Event): Promise<void> {
  const { tx, log, arrival, surroundings } = intake;
  const answers = await noticesAbove(intake);
  const facts = await factsOf(intake, event, answers);
  const turnedAway = turnAway(facts);
  if (turnedAway) return log.add({ ...event, ...turnedAway });
  if (arrival.what.kind === "review") await takeReview(tx, event, arrival.what.verdict);
  const code = event.kind === "message" && !arrival.watchedFor && pairingCodeIn(event.text);
  if (code) return pair(intake, event, code);

  const judgement = screen(facts);
  const isAddressed = facts.isMention || facts.isDirect;
  // An email's files may be only the pictures of a signature.
  const mayCommand =
    givesOrders(event.sender) &&
    event.kind === "message" &&
    (!facts.hasFiles || arrival.codes !== undefined) &&
    (isAddressed || facts.isReply || facts.isInConversation || facts.subscription);
  // On a line of code, a bare "no" is about that line.
  const words = arrival.onLines && (isAddressed || answers.length > 0) ? arrival.onLines.words : event.text;
  const command = mayCommand ? parseCommand(words, plainWords.in(tx)) : undefined;
  const acts = command || judgement.verdict === "request" || judgement.verdict === "passed";
  if (event.isShadow || !acts) {
    await keepFiles(intake, event);
    log.add({ ...event, ...judgement });
    if (facts.isDirect && event.tainted && !facts.isRepeat) await answerStranger(intake, event);
    return;
  }

  await log.store(Object.assign(event, judgement));
  await keepFiles(intake, event);
  if (judgement.verdict === "request" && arrival.contents?.length) await warnOfUnseenImages(tx, event);
  if (
    command &&
    (await obey(
      tx,
      event,
      command,
      {
        isAddressed,
        isReply: facts.isReply,
        answers,
        isToOnePost: answers.length > 0 && arrival.replyTo !== arrival.address.thread,
        codes: arrival.codes,
      },
      surroundings,
    ))
  )
    return acknowledge(tx, event);
  // Talk in a thread that a Worker only follows asks nothing of Drover.
  const isForWorker = event.verdict === "passed" && (isAddressed || facts.subscription === "home");
  if (givesOrders(event.sender) && (event.verdict === "request" || isForWorker)) await acknowledge(tx, event);
  if (event.verdict === "passed" && facts.isBotsReview)
    return updateEvent(tx, event, await passBotsReview(tx, event, arrival));
  const said = await earlierInThread(tx, event, arrival.onLines);
  if (event.verdict === "passed") await passThrough(tx, event, await hearersOf(tx, event), arrival.onLines, said);
  if (event.verdict === "request") await route(tx, event, answers, said);
}

/** Those of the post that it replies to, or whose button it is. */
async function noticesAbove({ tx, arrival: { address, reach, sender, replyTo } }: Intake): Promise<Notice[]> {
  if (!replyTo) return [];
  const notices = await noticesIn(tx, address, replyTo);
  // Until a person has written to Drover directly, it addresses them by their account.
  return notices.length === 0 && reach === "direct" ? noticesIn(tx, { ...address, room: sender.id }, replyTo) : notices;
}

async function factsOf(intake: Intake, event: Event, answers: Notice[]): Promise<Facts> {
  const { tx, log, arrival, surroundings } = intake;
  const { block, allow, watch, sources } = settingsOf(surroundings.config.channels, event.address.channel);
  const { channel, room } = arrival.address;
  const hearers = log.isSubscribed(event.thread) ? await hearersOf(tx, event) : [];
  const hasFiles = (arrival.files ?? arrival.contents ?? []).length > 0;
  return {
    trust: event.sender.trust,
    text: event.text,
    hasFiles,
    isOwn: event.sender === DROVER,
    isBot: arrival.sender.isBot ?? false,
    isBlocked: namesAccount(block, arrival.sender) || namesRoom(block, arrival),
    isAllowed: allow.length === 0 || namesAccount(allow, arrival.sender),
    isDirect: arrival.reach === "direct",
    isMention: arrival.isAddressed ?? false,
    isForColleague: await isForColleague(intake, event, answers),
    isBotsReview: event.sender.trust === "source" && isBotsReview(arrival, sources),
    isReply: answers.length > 0 || log.followsNotice(event),
    isInConversation: log.hasSpokenIn(event),
    subscription: hearers.some((work) => isHome(work, event.thread))
      ? "home"
      : hearers.length > 0
        ? "followed"
        : undefined,
    isWatched:
      event.isShadow ||
      arrival.watchedFor !== undefined ||
      namesRoom(watch, arrival) ||
      (isForge(channel) && watch.length === 0 && (await roomsOf(tx, channel)).includes(room)),
    isRepeat: !hasFiles && (await isRepeat(intake, event)),
    rate: intake.rate,
  };
}

/** A person may well say the same again once they have had an answer. A third time, it is a machine that answers answers. */
async function isRepeat({ tx, log }: Intake, event: Event): Promise<boolean> {
  const [earlier, ...more] = log.repeatsOf(event);
  if (!earlier || more.length > 0 || !givesOrders(event.sender)) return earlier !== undefined;
  return !(await tx.db.selectFrom("notices").select("id").where("replyTo", "=", earlier).executeTakeFirst());
}

async function keepFiles({ tx, arrival }: Intake, { id, audience }: Event): Promise<void> {
  for (const { name, content } of arrival.contents ?? []) await storeAttachment(tx, name, content, audience, id);
}
