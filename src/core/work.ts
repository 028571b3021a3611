import type { Audience, Origin } from "./authority.ts";
import type { AgentId, EventId, ReportId, WorkId } from "./ids.ts";

export interface Repo {
  name: string;
  path: string;
  setup?: string;
  check?: string;
}

export type WorkState = "queued" | "running" | "waiting" | "done" | "failed" | "abandoned" | "stopped";
export type WaitingReason = "question" | "go" | "cap";

export const OPEN_STATES = ["queued", "running", "waiting"] as const satisfies WorkState[];

export interface Base {
  commit: string;
  /** The branch that it was on, if any. */
  branch: string | null;
}

export interface PassedCheck {
  command: string;
  by: "repository" | "worker";
}

/** A commit that code has taken out of the sandbox, and on which every check passed. */
export interface Submission {
  commit: string;
  files: string[];
  stat: string;
  diff: string;
  checks: PassedCheck[];
}

export interface Work {
  id: WorkId;
  number: number;
  title: string;
  brief: string;
  intent: "think" | "execute";
  /** Null for a scratch folder. */
  repo: Repo | null;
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
  base: Base | null;
  prepared: boolean;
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
  delivered: { branch: string; commit: string } | null;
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
