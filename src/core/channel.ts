// All that Drover knows of a platform. A channel translates in and out, and decides nothing.

import type { Address, RoomAddress } from "./authority.ts";
import { Refusal } from "./errors.ts";
import type { Forge, ForgeNews, IssueFilter } from "./forge.ts";

export interface Account {
  /** What the platform vouches for, and what stands under `people`: a login on a forge, elsewhere a user id. */
  id: string;
  /** For display only. */
  name: string;
  isBot?: boolean;
  /** The account that Drover posts with. On a forge it may be a person's too. */
  isSelf?: boolean;
}

/** Who can read a room: anyone, everyone in the organisation, those invited to it, or only the sender. */
export type Reach = "public" | "team" | "room" | "direct";

export interface ArrivingFile {
  name: string;
  bytes?: number;
  /** Not called for every file: a stranger's are never fetched. */
  load(): Promise<Uint8Array>;
}

export type Happening =
  | { kind: "message" }
  /** Of the message `post`. An edit's text is the whole new text. */
  | { kind: "edit" | "deletion" }
  | { kind: "press"; value: string }
  /** It means nothing to Drover. It is kept all the same, with this reason. */
  | { kind: "noise"; reason: string }
  | { kind: "meeting"; news: "invitation" | "change" | "cancellation" | "reminder" }
  | ForgeNews;

/** Part of an email that is not its sender's own words: what it forwards, or the whole of it with its quoted history. */
export interface Aside {
  kind: "forwarded" | "original";
  text: string;
  files: { name: string; content: Uint8Array }[];
}

export interface OnLines {
  /** The text without that first line. */
  words: string;
  /** The end of the diff's hunk, up to the last of those lines. In a fork's pull request it is a stranger's text. */
  hunk: string;
  /** The post of the review that it came with. */
  review?: string;
  /** The first post of its review thread, where the forge takes an answer there. */
  thread?: string;
  /** The posts before it in its review thread, oldest first. */
  earlier: string[];
}

/** Something that happened on a platform, before it is stored as an event. */
export interface Arrival {
  /** Unique in its room, and the same however it comes: pushed, polled, redelivered or read as history. */
  key: string;
  what: Happening;
  /** Where an answer belongs. `thread` is the platform's own, and is left out where talk is flat. */
  address: RoomAddress;
  reach: Reach;
  /** A name that settings may use for the room. Only where no stranger could give it to a room of theirs. */
  roomName?: string;
  sender: Account;
  /** Plain text or Markdown, with names in place of the platform's markup, and without a leading mention of Drover. */
  text: string;
  /** Of a comment on lines of a diff. Its `text` then starts with a line that says which. */
  onLines?: OnLines;
  /** Somebody else's words that the sender has forwarded or shared. */
  forwarded?: string;
  asides?: Aside[];
  files?: ArrivingFile[];
  subject?: string;
  /** It is from this person's inbox or calendar, which Drover only watches. It is private to them, and orders nothing. */
  watchedFor?: string;
  /** Given where a yes counts only with its decision's code: those that it holds. */
  codes?: string[];
  /** It mentions Drover, assigns it something, or is a direct message. */
  isAddressed?: boolean;
  /** The platform's id for the message, as `send` returns them. */
  post?: string;
  /** The id of the message that it replies to. */
  replyTo?: string;
  /** It ends in the hidden mark that Drover's own posts bear where it may share an account. */
  isMarked?: boolean;
  url?: string;
  at?: Date;
}

export interface Outgoing {
  /** The same on every attempt to send the same thing. */
  key: string;
  address: Address;
  /** Markdown, of any length. Whatever it holds, it must itself notify nobody and unfold no link. */
  text: string;
  /** The id of the message that it answers. */
  replyTo?: string;
  /** Of the message that it answers. */
  subject?: string;
  /** A press comes back with the `value`, which is at most 64 bytes. */
  buttons?: { label: string; value: string }[];
  /** The whole notice, for a reader who could not open a link to it. */
  file?: { name: string; content: string };
  /** The account of the one person who must decide. The channel mentions them, in its platform's own way. */
  mention?: string;
  /** What `replyTo` asked for is done, so a platform that can mark its thread as resolved does. */
  resolves?: boolean;
}

/** The address will never take a message, as when a room is archived or an issue is locked. The channel itself is well. */
export class Undeliverable extends Refusal {
  constructor(message: string) {
    super("forbidden", message);
  }
}

/** What a running channel may ask of Drover. */
export interface Inbox {
  /** Resolves once they are stored, which is when the platform may be told that they came. Repeats are harmless. */
  receive(arrivals: Arrival[]): Promise<void>;
  /** Where catching up starts after downtime. Save one only after what it covers has been received. */
  cursor(name: string): Promise<string | undefined>;
  saveCursor(name: string, value: string): Promise<void>;
  /** The rooms to catch up on: the repositories that are on this forge, or the rooms that anything has come from. */
  rooms(): Promise<string[]>;
  /** Whether the account is the owner's or a member's. */
  isPerson(account: string): Promise<boolean>;
  /** What is wrong, with its remedy, or nothing once all is well. Saying the same again tells nobody twice. */
  report(problem?: string): void;
}

export interface Channel {
  /** Shows that its credentials work, and changes nothing. */
  signIn?(): Promise<unknown>;
  /** Returns at once, and then stays connected by itself, through any fault, until `signal` aborts. */
  listen?(inbox: Inbox, signal: AbortSignal): void;
  /** A webhook, which may come to a node that is not listening. Resolves once it is stored, and refuses one whose signature is wrong. */
  hook?(headers: Headers, body: Uint8Array, inbox: Inbox): Promise<void>;
  /**
   * Makes one attempt, and returns the ids of the messages that it became. Retries are the outbox's.
   * A `Refusal` means that surely nothing was sent; any other error, that nobody knows.
   * Only `Undeliverable` may follow some parts of a message, if the rest can never be sent.
   */
  send(message: Outgoing): Promise<string[]>;
  /** Shows with a reaction that this post was heard. Repeats are harmless. */
  acknowledge?(address: RoomAddress, post: string): Promise<void>;
  /**
   * Rewrites a post that `send` has made, and notifies nobody. Buttons that `message` lacks go away, and its `file` is not sent.
   * A chat keeps its `mention`, since the post would otherwise no longer stand out for that person.
   * It refuses with `not_found` if the post is gone or can no longer be changed, and with `too_large` if one post cannot hold the text.
   */
  edit?(post: string, message: Outgoing): Promise<void>;
  /** How long notices are gathered into one message, if not the usual moment. */
  gatherMs?: number;
  /** Sending a key again has no effect. */
  isIdempotent?: boolean;
  /** Looks for what was sent with this key. Empty if it never arrived. */
  findSent?(message: Outgoing): Promise<string[]>;
  /** The latest `limit` messages of a thread, or with no thread of a room, oldest first. A thread's first is always among them. */
  history?(address: RoomAddress, limit: number): Promise<Arrival[]>;
  /** On a forge: the opening posts of the open issues that match, the oldest first. */
  openIssues?(room: string, filter: IssueFilter): Promise<Arrival[]>;
  /** The thread that a link of this platform's points at. */
  locate?(link: string): RoomAddress | undefined;
  forge?: Forge;
}

/** What a channel is made from. */
export interface ChannelSettings {
  env: NodeJS.ProcessEnv;
  /** The platform's address, where it is not the usual one. */
  url?: string;
  /** How often to ask for news, where the platform does not push it. */
  pollSeconds?: number;
  /** On a forge: the label that gives Drover an issue, in lower case. */
  label?: string;
  /** On a forge: the repositories where pull requests are opened as drafts, or `*`. */
  drafts?: string[];
}
