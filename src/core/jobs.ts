import type { AgentId, JobId, WorkId } from "./ids.ts";
import type { Base, Submission } from "./work.ts";

export type HostTask =
  | { kind: "pin" }
  | { kind: "prepare" }
  | { kind: "command"; command: string; timeoutSeconds: number }
  | { kind: "read"; path: string; offset?: number; limit?: number }
  | { kind: "write"; path: string; content: string }
  | { kind: "edit"; path: string; old: string; new: string }
  /** With a `result`, this is the check behind `done`. */
  | { kind: "submit"; description?: string; ownCheck?: string; result?: string }
  | { kind: "deliver"; commit: string };

export type Task = HostTask | { kind: "subagent"; task: string };

export type Finding =
  | { kind: "pinned"; base: Base }
  /** `notes` is what an agent should know before its first step. */
  | { kind: "prepared"; notes: string }
  | { kind: "submitted"; submission: Submission }
  | { kind: "delivered"; branch: string; commit: string };

export interface JobResult {
  ok: boolean;
  text: string;
  finding?: Finding;
}

export interface Job {
  id: JobId;
  work: WorkId;
  /** Who gets the result. Null when code started the job. */
  agent: AgentId | null;
  /** Null for a subagent, which runs wherever agents do. */
  host: string | null;
  task: Task;
  state: "queued" | "running" | "ended";
  ok: boolean | null;
  /** The latest output while it runs, and then its result. */
  output: string;
}

/** The name of the host that is the server's own machine. */
export const LOCAL_HOST = "local";

/** Whether running it twice is the same as running it once. */
export function isRepeatable(task: Task): boolean {
  return task.kind !== "command" && task.kind !== "edit";
}
