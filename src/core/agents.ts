import type { AssistantModelMessage } from "ai";
import type { Audience } from "./authority.ts";
import type { AgentId, EntryId, EventId, Id, JobId, ReportId, SummaryId, WorkId } from "./ids.ts";
import type { Finding } from "./jobs.ts";

export const ROLE_NAMES = ["router", "worker", "subagent", "speculation", "reviewer", "watchdog", "triage"] as const;
export type RoleName = (typeof ROLE_NAMES)[number];

/** What a model call is booked under. */
export const SPENDING_ROLES = [...ROLE_NAMES, "embedding"] as const;
export type SpendingRole = (typeof SPENDING_ROLES)[number];

/** Triage keeps no transcript, so it is no agent. */
type AgentRole = Exclude<RoleName, "triage">;

export interface ToolCall {
  id: string;
  tool: string;
  input: unknown;
}

export interface Agent {
  id: AgentId;
  role: AgentRole;
  /** The role of a pipeline's Worker, at its current stage. */
  specialist: string | null;
  work: WorkId | null;
  /** The job that a subagent's answer ends, or that a Reviewer holds up. */
  job: JobId | null;
  depth: number;
  /** Whose transcript is in use. Only the Router's changes, from turn to turn. */
  audience: Audience;
  /** Rises with each run and each stop, so that a superseded run can commit nothing. */
  epoch: number;
  /** The calls of the last answer that have no result yet, in order. */
  calls: ToolCall[];
  /** The job that the first of those calls waits for. */
  awaiting: JobId | null;
  /** The transcript ends in something that the model has yet to see. */
  due: boolean;
  /** Model calls since the agent last took mail. */
  steps: number;
  /** It has been told once that its answer would not do. */
  warned: boolean;
  /** Whose spending its calls are. */
  person: string | null;
  /** The Router has read an outsider's text in this turn, and its transcript is clean only up to this entry. */
  cleanUpTo: number | null;
}

/** `trouble` is a correction that no person made, such as red CI, `instructions` how a Worker is to handle a correction, and `loss` what went with a host. The last five are put into a window by code. */
export type MailKind =
  | "brief"
  | "memories"
  | "workspace"
  | "handover"
  | "stage"
  | "event"
  | "report"
  | "correction"
  | "instructions"
  | "trouble"
  | "loss"
  | "result"
  | "note"
  | "board"
  | "context"
  | "summary"
  | "gap"
  | "effects";

/** What a Worker must never lose. */
export const ORDERS: MailKind[] = ["brief", "memories", "workspace", "handover", "correction", "instructions"];

export interface Mail {
  agent: AgentId;
  audience: Audience;
  kind: MailKind;
  /** The event or report that it brings, or that caused it. */
  source: EventId | ReportId | null;
  text: string;
  /** The threads and work items that the Router should have before it, or the messages and files whose images come with it. */
  about: string[];
  /** Whose message or work it is, for the Router. */
  person: string | null;
  /** Code has passed it on as a person typed it, with no model in between. */
  isTyped?: boolean;
  /** `interrupt` ends the wait for a running call, `wake` only wakes an idle agent, `ride` waits for either. */
  urgency: "interrupt" | "wake" | "ride";
  /** The Router's mail stays `taken` or `handled` for as long as its turn lasts, and `kept` while everything is stopped. */
  state: "waiting" | "taken" | "handled" | "kept" | "closed";
}

/** What an entry shows of a board, so that the next can show only what has changed. */
export interface BoardState {
  isWhole: boolean;
  scope?: string;
  /** By each row's key. Null for one that has gone. */
  digests: Record<string, string | null>;
  hasAdvice: boolean;
}

export interface CallResult {
  ok: boolean;
  text: string;
  /** The call was never run. */
  isSkipped?: boolean;
  /** The kind of finding that its job ended with. */
  found?: Finding["kind"];
}

export type Passage =
  | { kind: "mail"; mail: MailKind; text: string; images?: Id<"fil">[]; board?: BoardState }
  | { kind: "answer"; message: AssistantModelMessage }
  | ({ kind: "result"; call: string; tool: string } & CallResult);

export type Entry = Passage & { id: EntryId };

/** A smaller window that stands in for everything before it. The entries that it replaces stay stored. */
export interface Checkpoint {
  kind: "checkpoint";
  entries: Entry[];
}

export interface Summary {
  id: SummaryId;
  agent: AgentId;
  audience: Audience;
  covers: EntryId[];
  previous: SummaryId | null;
  /** Null until it is written, if that failed, and once it is forgotten. */
  text: string | null;
  /** It is still to be written. */
  isWanted: boolean;
  /** The window has not taken it in yet. */
  isOpen: boolean;
}

export function isBoard<Body extends Passage | Checkpoint>(
  body: Body,
): body is Body & { text: string; board: BoardState } {
  return body.kind === "mail" && body.board !== undefined;
}
