import type { EventId } from "./ids.ts";

export interface Reproduction {
  command: string;
  /** The base commit with the reproduction's files, and nothing else. */
  commit: string;
  files: string[];
  /** How it failed there. */
  output: string;
}

/** What intake has made of an event, for the guesses that it may start, inform or end. */
export interface Hint {
  event: EventId;
  about:
    | "bug"
    | "wish"
    | "question"
    | "solved"
    | "talk"
    | "invitation"
    | "change"
    | "cancellation"
    | "reminder"
    | "red-ci"
    | "green-ci";
  title?: string;
  repo?: string;
  /** The guess that triage takes it to be about. */
  same?: string;
}

export function roomOf({ channel, room = "" }: { channel: string; room?: string }): string {
  return `${channel} ${room}`.trim();
}
