import type { Audience, Origin } from "./authority.ts";
import type { AgentId, EventId, ReportId, WorkId } from "./ids.ts";
import type { RepoRef } from "./repos.ts";

export type WorkState = "queued" | "running" | "waiting" | "done" | "failed" | "abandoned" | "stopped";
export type WaitingReason = "question" | "go" | "cap" | "repository" | "pause";

export const OPEN_STATES = ["queued", "running", "waiting"] as const satisfies WorkState[];

export type Start = { kind: "default" } | { kind: "branch"; name: string } | { kind: "uncommitted" };

export interface Base {
  commit: string;
  /** Follows "from commit …", such as "on main". */
  description: string;
}

export interface Check {
  command: string;
  by: "repository" | "worker";
}

/** A check that does not hold the work up: it passed, or the base commit fails it in the same way. */
export interface CheckOutcome extends Check {
  output: string;
  /** Set when it failed. */
  baseOutput?: string;
}

export interface Change {
  commit: string;
  files: string[];
  stat: string;
  diff: string;
}

/** A commit that code has taken out of the sandbox and checked. */
export interface Submission extends Change {
  checks: CheckOutcome[];
}

export interface Delivered {
  branch: string;
  /** As it was checked. */
  commit: string;
  /** As it is on the branch: the same tree, perhaps signed. */
  head: string;
}

export interface Download {
  path: string;
  content: Uint8Array;
}

export interface Work {
  id: WorkId;
  number: number;
  title: string;
  brief: string;
  intent: "think" | "execute";
  /** Null for a scratch folder. */
  repo: RepoRef | null;
  start: Start;
  /** It goes ahead of other work in the queue. */
  urgent: boolean;
  host: string;
  worker: AgentId;
  cause: EventId | ReportId;
  origin: Origin;
  /** Who may see it: the origin's audience until its go, and then the team. */
  audience: Audience;
  tainted: boolean;
  state: WorkState;
  waitingOn: WaitingReason | null;
  /** The place of the last event that came before it was stopped. */
  stoppedAfter: number | null;
  /** What resuming everything makes of it again, if stopping everything has stopped it. */
  resumesAs: "running" | "paused" | null;
  endedAt: Date | null;
  base: Base | null;
  /** Its workspace is ready for this spell of running. */
  prepared: boolean;
  /** Null while it runs, and once its workspace has been reclaimed. */
  restingSince: Date | null;
  /** The hosts that a person let this one work item reach. */
  allowedHosts: string[];
  /** The Worker's question, until it is answered. */
  question: ReportId | null;
  go: boolean;
  approvedCommit: string | null;
  /** The Worker's description of its change, for reviewers. */
  description: string | null;
  submission: Submission | null;
  /** The Worker's last word, once `done` has been accepted. */
  result: string | null;
  delivered: Delivered | null;
  /** What is on its branch, to show while later changes have not been checked. */
  deliveredSubmission: Submission | null;
  /** The folder in which a person is trying or editing it. */
  checkout: string | null;
}

export type ReportKind = "progress" | "question" | "blocked" | "answer" | "done" | "failed" | "abandoned";

export interface Report {
  id: ReportId;
  work: WorkId;
  kind: ReportKind;
  text: string;
  /** What code vouches for, such as the branch and the checks. It reaches the person whatever the Router says. */
  facts: string | null;
  /** The likely answers to a question. */
  options: string[];
}

export function isOpen(work: Pick<Work, "state">): boolean {
  return OPEN_STATES.some((state) => state === work.state);
}

/** How people see a work item named. */
export function labelOf(work: Pick<Work, "number" | "title">): string {
  return `#${work.number} ${work.title}`;
}

/** The number in "#3" or "3". */
export function numberIn(name: string): number | undefined {
  return /^#?\d{1,9}$/.test(name) ? Number(name.replace("#", "")) : undefined;
}

export function branchNameOf(work: Pick<Work, "id" | "title">): string {
  const words =
    work.title
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const slug = words.slice(0, 6).join("-").slice(0, 48);
  return `drover/${slug || "work"}-${work.id.slice(-4)}`;
}
