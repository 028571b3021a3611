import type { Delivered, Submission } from "./changes.ts";
import type { Draft, Errand } from "./errands.ts";
import type { FailedCheck, PullRequest } from "./forge.ts";
import type { Reproduction } from "./guesses.ts";
import type { AgentId, Id, JobId, WorkId } from "./ids.ts";
import type { Outline } from "./records.ts";
import type { Commands, Needs } from "./repos.ts";
import type { Base, Download } from "./work.ts";

export type HostTask =
  | { kind: "pin"; cited: string[] }
  /** Gives the hashes of those that exist at the base commit. `note` is for whoever takes the result, and no host reads it. */
  | { kind: "hash-files"; paths: string[]; note?: unknown }
  | { kind: "prepare" }
  | { kind: "command"; command: string; timeoutSeconds: number }
  | { kind: "read"; path: string; offset?: number; limit?: number }
  | { kind: "write"; path: string; content: string }
  | { kind: "edit"; path: string; old: string; new: string }
  /** `files`, in base64, are those of a skill that is not in the repository. */
  | { kind: "skill"; name: string; files?: { path: string; content: string }[] }
  /** Ends with the next step of another coding agent, which is first given `text`, or `opening` if it has to be started. */
  | { kind: "agent"; name: string; text?: string; opening?: string; isNudge?: boolean }
  | { kind: "attachment"; id: Id<"fil"> }
  /** With a `result`, this is the check behind `done`. */
  | { kind: "submit"; description?: string; ownCheck?: string; result?: string; files?: string[] }
  | { kind: "reproduce"; command: string }
  | { kind: "recheck" }
  | { kind: "deliver"; commit: string }
  | { kind: "checkout"; folder: string }
  | { kind: "reclaim" };

export type Task = HostTask | { kind: "subagent"; task: string } | { kind: "errand"; errand: Errand };

export type Finding =
  | { kind: "pinned"; base: Base; outline: Outline }
  | { kind: "hashed"; blobs: Outline["blobs"] }
  /** `notes` is what an agent should know before its first step, and `news` what has changed since it last ran. */
  | { kind: "prepared"; notes: string; news?: string; commands?: Commands }
  /** The command `failed` cannot work in the sandbox as it is. */
  | { kind: "lacking"; needs: Needs; failed: string; commands: Commands }
  /** With a `base`, the Worker has merged its base branch up to that commit. `ownFiles` leaves out what is on the forge already. */
  | { kind: "submitted"; submission: Submission; ownFiles: string[]; downloads: Download[]; base?: string }
  | { kind: "reproduced"; reproduction: Reproduction }
  /** `commit` is the default branch's head. */
  | { kind: "rechecked"; commit: string; isFixed: boolean }
  | { kind: "delivered"; delivered: Delivered }
  /** The person has committed in their checkout, or pushed to the branch, since the commit was checked. */
  | { kind: "overtaken" }
  | { kind: "checked-out"; folder: string }
  | { kind: "agent-edited" }
  /** Another coding agent has ended its turn. The result's text is its last words. */
  | { kind: "turn-ended" | "turn-ended-unchanged" }
  | { kind: "looked-up"; pull: PullRequest; isStrangers: boolean }
  | { kind: "published"; pull: PullRequest; draft: Draft }
  | { kind: "failures"; commit: string; failures: FailedCheck[] };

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
  endedAt?: Date | null;
}

/** Whether running it twice is the same as running it once. */
export function isRepeatable(task: Task): boolean {
  return task.kind === "errand" ? task.errand.kind !== "use-tool" : !["command", "edit", "agent"].includes(task.kind);
}
