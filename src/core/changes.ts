// A change is what a work item has done to its repository. It outlives the work, until it is merged or dropped.

import type { Person } from "./authority.ts";
import type { CheckOutcome } from "./checks.ts";
import type { Finding } from "./evidence.ts";
import type { Draft, PullRequest } from "./forge.ts";
import type { EventId, RevisionId, WorkId } from "./ids.ts";
import type { Fit, Landed, Mend, Mended, MergeState, Merging, Resolution, Target } from "./landing.ts";
import type { Link } from "./libraries.ts";

export interface CommitDiff {
  commit: string;
  files: string[];
  stat: string;
  diff: string;
  /** The diff is too large to keep whole. */
  isCut: boolean;
}

/** A commit that a host has taken out of the sandbox and checked. For a scratch folder, its commit is empty. */
export interface Submission extends CommitDiff {
  checks: CheckOutcome[];
  findings: Finding[];
}

/** A submission as it is stored. Later findings are added to it, and nothing else changes. */
export interface Revision extends Submission {
  id: RevisionId;
  work: WorkId;
  base: string | null;
  /** Set if no ordinary go will do: the gate of this name asks for an approval of its own. */
  gate: { name: string; details: unknown } | null;
  resolution: Resolution | null;
}

export type RevisionRef = Pick<Revision, "id" | "commit">;

export interface Delivered {
  branch: string;
  /** As it was checked. */
  commit: string;
  /** As it is on the branch: the same tree, perhaps signed. */
  head: string;
  /** Where its own change starts on the branch, if the changes under it have other ids there. */
  base?: string;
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
  /** Set from before the forge is asked to merge it onto `tip`, until it is known that the forge no longer will. */
  mergeAsked?: { tip: string; isScheduled?: boolean };
  /** Each reviewer's latest approval or request for changes. */
  verdicts?: ReviewVerdict[];
  /** What was last written there. Null for one that it was given. */
  draft: Draft | null;
}

export interface ReviewVerdict {
  by: Person;
  wantsChanges: boolean;
  /** In milliseconds. */
  at: number;
  /** What was on the branch when Drover heard of it. */
  head: string;
}

export type ChangeStatus =
  | { name: "draft" }
  | { name: "checked" | "approved" | "delivered"; revision: RevisionRef }
  | { name: "merged" | "dropped"; revision: RevisionRef | null };

/** Each names the revision that its person saw. The same commit, checked again, needs no new one. */
export interface Approvals {
  /** The one go of the task. It covers follow-ups too, but for those that need more. */
  task?: RevisionRef | "in advance";
  /** A go on exactly this commit. */
  commit?: RevisionRef;
  /** What a revision's gate has asked for. */
  gate?: RevisionRef;
  /** It may land. This never covers a later commit, but moves on to a resolution that is contained. */
  merge?: RevisionRef;
}

/** What `changes/transition.ts` decides. */
export interface ChangeLife {
  status: ChangeStatus;
  approvals: Approvals;
  /** What is on its branch. Its revision is null if a correction had overtaken it on the way. */
  delivered: (Delivered & { revision: RevisionId | null }) | null;
  /** The messages that the Router must handle before its revision is offered or delivered. */
  holds: EventId[] | null;
}

/** What is being decided, in plain words. */
export interface Stakes {
  decided: string;
  alternative: string;
  risk: string;
}

export interface Change extends ChangeLife {
  description: Description | null;
  stakes: Stakes | null;
  /** The folder in which a person is trying or editing it. */
  checkout: string | null;
  pull: WorkPull | null;
  /** The failures and conflicts that its Worker has been told of, each as its commit and its name. */
  troubles: { commit: string; name: string }[];
  /** The files that it is known to change. */
  touched: string[];
  /** Null if it lands nowhere, as when its work started from uncommitted changes. */
  target: Target | null;
  /** The changes that it stands on, which land before it. */
  parents: WorkId[];
  /** The changes to other repositories that it follows, which land before it too. */
  libraries: WorkId[];
  /** What its last check had of those, and of its parents' libraries. */
  links: Link[];
  fit: Fit | null;
  mend: Mend | null;
  mended: Mended | null;
  merging: Merging | null;
  landed: Landed | null;
}

export function revisionOf({ status }: Pick<Change, "status">): RevisionRef | null {
  return status.name === "draft" ? null : status.revision;
}

export function hasGo({ approvals }: Pick<Change, "approvals">): boolean {
  return approvals.task !== undefined;
}

export function hasEnded({ status }: Pick<Change, "status">): boolean {
  return status.name === "merged" || status.name === "dropped";
}

/** What is known of its revision, if any. */
export function fitOf(change: Pick<Change, "status" | "fit">): Fit | undefined {
  return change.fit?.commit === revisionOf(change)?.commit ? (change.fit ?? undefined) : undefined;
}

/** Nothing for one that has no checked commit, lands nowhere, or was given up before it was delivered. */
export function mergeStateOf(
  change: Pick<Change, "status" | "approvals" | "delivered" | "target" | "fit">,
  isWorkOpen: boolean,
): MergeState | undefined {
  if (change.status.name === "merged") return "merged";
  if (!change.target || !revisionOf(change) || hasEnded(change) || !(change.delivered || isWorkOpen)) return undefined;
  return change.approvals.merge ? "queued" : (fitOf(change)?.verdict ?? "clean");
}
