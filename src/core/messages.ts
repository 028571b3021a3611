// What passes between people and Drover.

import { hash } from "node:crypto";
import type { Address, Audience, Origin, Person } from "./authority.ts";
import type { Aside, Happening } from "./channel.ts";
import { isForge } from "./forge.ts";
import type { DecisionId, EventId, Id, NoticeId, RuleId, ThreadId, WorkId } from "./ids.ts";

/**
 * `command` is a plain word that code acts on, `passed` went straight to a Worker, `pending` waits for triage,
 * and `history` was only read.
 */
export type Verdict = "request" | "command" | "passed" | "candidate" | "ignore" | "pending" | "history";

export const FORGOTTEN = "[forgotten]";

export const MAX_TEXT_CHARACTERS = 100_000;

/** What its sender is doing: thinking aloud, ordering, asking a fact, continuing, or wanting to learn. */
export type Intent = "A" | "B" | "C" | "D" | "L";

export interface Judgement {
  verdict: Verdict;
  reason: string;
}

export interface Event extends Judgement {
  id: EventId;
  /** The channel's own name for it, which makes a redelivery harmless. */
  key: string | null;
  kind: Happening["kind"] | Aside["kind"] | "timer" | "recurring-timer";
  /** The event that this was set apart from. */
  partOf: EventId | null;
  /** The member's message that this request stands for: one whose verdict was overruled, or that set its timer. */
  passesOn?: EventId | null;
  /** An email's. Only the answer's header gets it, since it may be an outsider's words. */
  subject: string | null;
  address: Address;
  roomName: string | null;
  thread: ThreadId;
  /** The platform's id for the message. */
  post: string | null;
  url: string | null;
  sender: Person;
  /** A person's name in the settings. Anyone else chose theirs, so it is no more to be trusted than their text. */
  senderName: string;
  audience: Audience;
  tainted: boolean;
  text: string;
  /** The sender says go in advance to the work that this starts. */
  go: boolean;
  /** A model wrote it in the sender's name. */
  isRelayed?: boolean | null;
  /** Its room is in shadow mode, so its verdict was recorded and not acted on. */
  isShadow: boolean;
  /** Its verdict is the triage model's. */
  isTriaged?: boolean | null;
  /** Set once the Router has acted on it. */
  intent?: Intent | null;
  at: Date;
}

export interface Attachment {
  id: Id<"fil">;
  name: string;
  bytes: number;
  content: Uint8Array;
  audience: Audience;
  /** Null until the message that it is for has been sent. */
  event: EventId | null;
}

export function originOf(event: Event): Origin {
  const { id, sender, address, audience, kind, isRelayed } = event;
  return {
    event: id,
    person: sender,
    address,
    audience,
    ...(kind === "recurring-timer" && { isRoutine: true }),
    ...(isRelayed && { isRelayed }),
  };
}

export function isTimers({ kind }: Pick<Event, "kind">): boolean {
  return kind === "timer" || kind === "recurring-timer";
}

/** `email` is Drover's own address, and `inbox` a person's. */
export function isEmail({ channel }: Address): boolean {
  return channel === "email" || channel === "inbox";
}

/** There a result gives background, changes and verification in full. */
export function isFormal({ channel }: Address): boolean {
  return isForge(channel) || channel === "email";
}

/** The same for every message of a platform's thread, so it needs no table. */
export function threadAt({ channel, room, thread }: Address): ThreadId {
  return `thr_${hash("sha256", JSON.stringify([channel, room, thread])).slice(0, 12)}`;
}

export function describePlace({ address, roomName }: Pick<Event, "address" | "roomName">): string {
  const { channel, room = "", thread } = address;
  const place = isForge(channel) && thread ? `${room}#${thread}` : (roomName ?? room);
  return place === channel ? channel : `${channel} ${place}`.trim();
}

export type NoticeKind = "acceptance" | "decision" | "blocked" | "failure" | "abandoned" | "answer";

export interface Notice {
  id: NoticeId;
  kind: NoticeKind;
  text: string;
  /** The whole notice, when `text` shows only its start. */
  details: string | null;
  address: Address;
  audience: Audience;
  /** Whom it is for. */
  person: string | null;
  /** It may hold an outsider's words, whatever its work has read. */
  tainted: boolean;
  replyTo: EventId | null;
  work: WorkId | null;
  decision: DecisionId | null;
  /** Given if it speaks for several work items. */
  works: WorkId[] | null;
  /** What it showed as ready. Several commits are joined with `+`. */
  commit: string | null;
  /** It says only that a go was heard, which the results of these work items will say too. */
  receiptFor: WorkId[] | null;
  /** It says only that what was asked for is done, so a reaction to the message that asked can stand for it. */
  isReceipt: boolean;
  /** It need notify nobody, so it can be added to the post of this earlier notice. It never shows a commit. */
  noteOn: NoticeId | null;
  /** What the message that it answers asked for is done. */
  resolves: boolean;
  /** How many addresses have refused it for good. */
  detours: number;
  /** `sending` is stored first, so that after a crash the outbox knows that the outcome is unknown. */
  state: "pending" | "sending" | "resending" | "sent";
}

/** A post that is rewritten as its work goes on and its decisions close. It holds no words: those are its notices'. */
export interface LivePost {
  /** The first of its `notices`. */
  notice: NoticeId;
  post: string;
  notices: NoticeId[];
  /** Those whose state it shows. */
  works: WorkId[];
  /** The notices that have been added to it, and how many of them the platform has. */
  notes: NoticeId[];
  notesShown: number;
  /** Stands for what the last edit showed. Empty before the first. */
  shown: string;
  /** Since when nothing that it shows has been open. */
  settledAt: Date | null;
}

/** The name of a decision's kind, with the details that the kind declares. */
export interface Subject {
  kind: string;
}

export interface Decision {
  id: DecisionId;
  /** What a person types in "go 3". An ordinary delivery has its work item's number. */
  number: number;
  /** A yes by email must hold it, so that an old or a forged one is none. */
  code: Id<"code">;
  subject: Subject;
  /** Any words answer it, and its options are only the likely ones. */
  isQuestion: boolean;
  /** It is an offer, so nobody is reminded of it. */
  isOptional: boolean;
  /** It may hold an outsider's words, whatever its work has read. */
  tainted: boolean;
  person: string;
  audience: Audience;
  work: WorkId | null;
  text: string;
  options: string[];
  state: "open" | "answered" | "withdrawn";
  answer: string | null;
  /** When it was last put to somebody. Null while a go can still come in advance. */
  askedAt: Date | null;
  /** The checked commit that it offers. Those of several repositories are joined with `+`. */
  commit: string | null;
  /** 1 once its person has been reminded, and 2 once the owner has been told. */
  chased: number;
  closedAt: Date | null;
  /** The message that answered it, if one did. */
  answeredIn: EventId | null;
}

export interface StandingRule<Details = unknown> {
  id: RuleId;
  kind: string;
  /** The repository's path, since two repositories may share a name. Null for a rule that holds in all. */
  repo: string | null;
  details: Details;
  decision: DecisionId;
}
