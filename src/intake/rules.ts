// The first stage of admission: what becomes of a message, with no model. Pure.
import type { Trust } from "../core/authority.ts";
import { givesOrders } from "../core/authority.ts";
import type { Judgement } from "../core/messages.ts";

/** Messages a minute, in one room, above which a sender is not heard. */
export const RATES = { member: 1200, stranger: 120 };

const COURTESY = new Set(
  `thanks thank you thx ty cheers lol haha nice great cool good awesome perfect work job looks to me lgtm ship it approved
  nit nits nitpick nitpicks
  wow hi hello hey morning bye all everyone much so very a lot well done 谢谢 哈哈`.split(/\s+/),
);
const ASSENT = new Set("ok okay k yes yep yeah no nope sure right agreed same 好 好的".split(" "));

export const FOR_COLLEAGUE = "it is meant for a colleague";

export interface Facts {
  trust: Trust;
  text: string;
  hasFiles: boolean;
  isOwn: boolean;
  isBot: boolean;
  isBlocked: boolean;
  /** There is no allow list, or the sender is on it. */
  isAllowed: boolean;
  isDirect: boolean;
  isMention: boolean;
  /** It starts with a mention, or goes on in a review thread that is talk between colleagues. */
  isForColleague: boolean;
  /** It is part of a review, by a bot that the owner has named as a source. */
  isBotsReview: boolean;
  /** It answers something that Drover said. */
  isReply: boolean;
  /** Drover has written in its thread. */
  isInConversation: boolean;
  /** `home` is the pull request of a Worker, and `followed` any other thread that one is subscribed to. */
  subscription: "home" | "followed" | undefined;
  isWatched: boolean;
  isRepeat: boolean;
  /** From its sender in its room, in its minute. */
  rate: number;
}

const ignore = (reason: string): Judgement => ({ verdict: "ignore", reason });

/** What is not heard at all, not even as a command. */
export function turnAway({ trust, isOwn, isBlocked, isBot, rate }: Facts): Judgement | undefined {
  if (isOwn) return ignore("Drover's own message");
  if (isBlocked) return ignore("its sender or room is on the block list");
  if (isBot && trust !== "source") return ignore("it is automatic, and its sender is not named as a source");
  const limit = trust === "outsider" ? RATES.stranger : RATES.member;
  return rate > limit ? ignore(`its sender wrote over ${limit} messages in a minute`) : undefined;
}

export function screen(facts: Facts): Judgement {
  if (facts.isRepeat) return ignore("its sender has just said the same");
  const isCourtesy = !facts.hasFiles && saysOnly(facts.text, COURTESY);
  const isEmpty = !facts.hasFiles && saysOnly(facts.text, COURTESY, ASSENT);
  const isAddressed = facts.isMention || facts.isDirect;

  if (givesOrders(facts)) {
    if (facts.subscription === "home" && !isAddressed && isEmpty) return ignore("it asks nothing of the Worker");
    if (facts.subscription && !isAddressed && facts.isForColleague) return ignore(FOR_COLLEAGUE);
    if (facts.subscription === "home")
      return { verdict: "passed", reason: "a member wrote on a Worker's pull request" };
    if (isAddressed) return { verdict: "request", reason: "addressed to Drover" };
    if (facts.isReply && !isCourtesy) return { verdict: "request", reason: "a reply to Drover" };
    if (facts.subscription && !isEmpty)
      return { verdict: "passed", reason: "a member wrote in a thread that a Worker follows" };
    if (!facts.isWatched && !facts.isInConversation) return ignore("the room is not watched");
  } else if (facts.isBotsReview && facts.subscription === "home") {
    return { verdict: "passed", reason: "a source reviewed a Worker's pull request" };
  } else if (facts.trust === "outsider" && facts.isDirect) {
    return ignore("a direct message from somebody who is not a member");
  } else if (facts.trust === "outsider" && !facts.isAllowed) {
    return ignore("its sender is not on the allow list");
  } else if (!facts.isWatched && !(facts.trust === "source" && isAddressed)) {
    return ignore(isAddressed ? "only members give orders, and the room is not watched" : "the room is not watched");
  }
  return isEmpty ? ignore("small talk") : { verdict: "pending", reason: "it waits for triage" };
}

function saysOnly(text: string, ...vocabularies: Set<string>[]): boolean {
  if (text.length > 80 || /[?？]/.test(text)) return false;
  const words =
    text
      .toLowerCase()
      .replace(/:[\w+-]+:|\+1/g, "")
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.every((word) => vocabularies.some((vocabulary) => vocabulary.has(word)));
}
