// What the Watchdog keeps.
import type { Id, WorkId } from "./ids.ts";

export const FAULTS = [
  "provider",
  "channel",
  "outbox",
  "unread-mail",
  "transcript",
  "workspace",
  "job",
  "stalled-work",
  "triage",
  "disk",
  "error",
] as const;

export type Fault = (typeof FAULTS)[number];

/** One fault, from when it is first seen until it is gone. */
export interface Incident {
  id: Id<"inc">;
  fault: Fault;
  /** What has it, such as an agent's id or a channel's name. */
  subject: string;
  /** It holds nobody's words, so the owner may read it whoever's work it is about. */
  text: string;
  work: WorkId | null;
  repairs: number;
  /** When a repair may next be tried. */
  dueAt: Date;
  isTold: boolean;
  clearedAt: Date | null;
}

export interface Intervention {
  work: WorkId;
  /** `judged` found nothing wrong. */
  kind: "judged" | "advised" | "restarted" | "paused" | "ended" | "repaired";
  text: string;
  /** The last entry of the transcript that it took into account. */
  upTo: number;
}

export interface Consultation {
  id: Id<"ask">;
  question: string;
  /** Set where code asks, about a fault that no rule knows. */
  incident: Incident["id"] | null;
  isBegun: boolean;
  answer: string | null;
}

/** A new text for a prompt, the admission table or a policy. */
export interface PromptChange {
  id: Id<"amd">;
  name: string;
  text: string;
  diff: string;
  /** The prompt change that was in force when it was written. */
  follows: PromptChange["id"] | null;
  /** The digest of the home's own file then. Once that is edited, the file counts again. */
  over: string;
  state: "proposed" | "applied" | "refused" | "reverted";
}
