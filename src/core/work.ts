import type { Audience, Origin, RoomAddress } from "./authority.ts";
import type { Draft } from "./errands.ts";
import type { PullRequest } from "./forge.ts";
import type { Guess } from "./guesses.ts";
import type { AgentId, EventId, ReportId, WorkId } from "./ids.ts";
import type { Tip } from "./memories.ts";
import type { Pipeline, Stakes } from "./pipelines.ts";
import type { Guarded, RecordRef } from "./records.ts";
import type { RepoRef } from "./repos.ts";
import { clip, oneLine, paragraphs } from "./text.ts";

const LONGEST_TITLE = 100;

export type WorkState = "queued" | "running" | "waiting" | "done" | "failed" | "abandoned" | "stopped";
export type WaitingReason = "question" | "go" | "cap" | "repository" | "pause" | "preview" | "work" | "host";

export const OPEN_STATES = ["queued", "running", "waiting"] as const satisfies WorkState[];

export type Start =
  { kind: "default" } | { kind: "branch"; name: string } | { kind: "uncommitted" } | { kind: "pull"; number: number };

export interface Base {
  commit: string;
  /** Follows "from commit …", such as "on main". */
  description: string;
  /** The branch that a pull request goes into, if not the default one. */
  branch?: string;
}

export interface Check {
  command: string;
  by: "repository" | "worker" | "reproduction";
}

/** A check that does not hold the work up: it passed, or the base commit fails it in the same way. */
export interface CheckOutcome extends Check {
  output: string;
  /** Set when it failed. */
  baseOutput?: string;
  /** Why it may have missed a failure: it was not seen to its end, later steps wait for one that failed, or setup failed. */
  doubt?: "cut-short" | "chain" | "old-dependencies";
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
  /** Set if it is an amendment. */
  guarded?: Guarded;
}

export interface Delivered {
  branch: string;
  /** As it was checked. */
  commit: string;
  /** As it is on the branch: the same tree, perhaps signed. */
  head: string;
  /** The repository's pull request template, if the branch was pushed and it has one. */
  template?: string;
}

/** A change, as its Worker explains it to reviewers. */
export interface Description {
  title: string;
  background: string;
  changes: string;
  verification: string;
  /** The repository's template, with whatever else it asks for filled in by the Worker. */
  body?: string;
}

/** The pull request that a work item has opened, or was given. */
export interface WorkPull extends Omit<PullRequest, "author" | "hasConflicts"> {
  /** Results for these commits are out of date. */
  formerHeads: string[];
  /** When it was last closed, in milliseconds. */
  closedAt?: number;
  /** What was last written there. Null for one that it was given. */
  draft: Draft | null;
}

/** A round of work that a subscription began. */
export interface Round {
  kind: "comment" | "repair";
  /** Where its answer belongs. */
  at: Omit<Origin, "event"> & { event?: EventId };
  /** What was on the branch before. */
  head: string | null;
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
  /** Where its requester last spoke about it, if not at its origin. */
  heardAt: Origin | null;
  /** The first of the work items that one request started in several repositories. Usually itself. */
  group: WorkId;
  /** Who may see it: the origin's audience until its go, and then the team. */
  audience: Audience;
  tainted: boolean;
  /** A wider audience than its origin's, once somebody there has steered it. Its Worker then recalls only what they may read. */
  sharedWith: "team" | "public" | null;
  /** It was ordered in public, where anybody may read its answers. */
  isPublic: boolean;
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
  description: Description | null;
  submission: Submission | null;
  /** The Worker's last word, once `done` has been accepted. */
  result: string | null;
  delivered: Delivered | null;
  /** What is on its branch, to show while later changes have not been checked. */
  deliveredSubmission: Submission | null;
  /** The folder in which a person is trying or editing it. */
  checkout: string | null;
  pull: WorkPull | null;
  round: Round | null;
  /** The failures and conflicts that its Worker has been told of, each as its commit and its name. */
  troubles: { commit: string; name: string }[];
  /** They become memories once it is finished. */
  lessons: Tip[];
  /** The commits that it has set out to repair since a person last spoke. */
  repairs: number;
  /** Null for work that began with a request. */
  guess: Guess | null;
  /** Null for one plain Worker. */
  pipeline: Pipeline | null;
  /** The work that it is still to wait for. */
  after: WorkId | null;
  /** The records that are in force at its base commit. */
  records: (RecordRef & { isTouched: boolean })[];
  stakes: Stakes | null;
  /** The commit that has been agreed to as an amendment. */
  ratifiedCommit: string | null;
  /** The files that it is known to change, and the numbers of other work that changes one of them. */
  changed: string[];
  overlapsWith: number[];
  /** The messages that the Router must handle before its commit is offered or delivered. */
  heldFor?: EventId[] | null;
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

/** It is open, or a comment on its pull request would take it up again. */
export function goesOn(work: Pick<Work, "state" | "pull">): boolean {
  return isOpen(work) || work.pull?.state === "open";
}

/** Its Worker may take steps. */
export function isAtWork({ state, prepared, result }: Pick<Work, "state" | "prepared" | "result">): boolean {
  return state === "running" && prepared && result === null;
}

export function shownSubmission(work: Work): Submission | null {
  return work.submission ?? work.deliveredSubmission;
}

/** Its answers are public, or it may be following a stranger, so it gets nothing of the user's but the code. */
export function isExposed(work: Pick<Work, "tainted" | "isPublic">): boolean {
  return work.tainted || work.isPublic;
}

export function readerOf({ sharedWith, origin }: Pick<Work, "sharedWith" | "origin">): Audience {
  return sharedWith ?? origin.audience;
}

/** How people see a work item named. */
export function labelOf(work: Pick<Work, "number" | "title">): string {
  return `#${work.number} ${work.title}`;
}

export function titleFrom(typed: string): string {
  return clip(oneLine(typed), LONGEST_TITLE);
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

export function commitMessageOf({ title, background, changes, verification }: Description): string {
  return paragraphs(title, background, changes, verification && `Verification: ${verification}`);
}

export function addressOfPull({ id, repo }: Pick<Work, "id" | "repo">, { number }: { number: number }): RoomAddress {
  if (!repo?.forge) throw new Error(`${id} is on no forge`);
  return { ...repo.forge, thread: String(number) };
}
