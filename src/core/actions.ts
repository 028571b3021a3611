// What changes something outside for a person, and so takes their go on its exact words.
import type { Address, Origin } from "./authority.ts";
import type { ForgeRef, Review } from "./forge.ts";
import type { Id, MeetingId, WorkId } from "./ids.ts";
import type { Attendance } from "./meetings.ts";

export type ForgeAction =
  | { kind: "issue"; on: ForgeRef; title: string; text: string }
  | ({ kind: "review"; on: ForgeRef; number: number } & Review)
  | { kind: "rerun"; on: ForgeRef; commit: string };

export interface Letter {
  /** Gives its draft and the email itself one Message-ID. */
  key: string;
  to: string[];
  /** Its writer's address, if it goes out from Drover's. */
  replyTo?: string;
  subject: string;
  text: string;
  inReplyTo?: string;
  references?: string[];
}

/** Saving and discarding a draft are the steps around the go. */
export interface EmailAction {
  kind: "save-draft" | "discard-draft" | "email";
  letter: Letter;
}

/** Times are in milliseconds. `sequence` is the meeting's as the person was shown it. */
export type MeetingAction =
  | { kind: "answer-meeting"; meeting: MeetingId; sequence: number; occurrence?: number; attendance: Attendance }
  | { kind: "move-meeting"; meeting: MeetingId; sequence: number; occurrence?: number; start: number; end: number }
  | {
      kind: "create-meeting";
      uid: string;
      summary: string;
      description: string;
      attendees: string[];
      start: number;
      end: number;
    };

export type Action = { kind: "comment"; address: Address; text: string } | ForgeAction | EmailAction | MeetingAction;

export interface Proposal<Kind extends Action = Action> {
  action: Kind;
  /** Completes "Drover wants to …". */
  what: string;
  /** For whom it is done, and where they hear how it went. */
  origin: Origin;
  work: WorkId | null;
}

export interface QueuedAction extends Proposal<ForgeAction | EmailAction | MeetingAction> {
  id: Id<"ded">;
  /** Only a failure is told. */
  isQuiet: boolean;
  /** It has reached a step that must not be repeated. */
  hasBegun: boolean;
}

/** It is done from a person's own account, in their name. */
export function isPersonal(action: Action): action is EmailAction | MeetingAction {
  return !("on" in action) && action.kind !== "comment";
}
