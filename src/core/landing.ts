// How a change gets from its branch onto its target.

import type { Address, Audience, Person } from "./authority.ts";
import type { EventId, Id, RuleId, WorkId } from "./ids.ts";
import type { Footing } from "./stacks.ts";

export const MERGE_STATES = ["clean", "conflicts", "fails", "queued", "merged"] as const;
export type MergeState = (typeof MERGE_STATES)[number];

export const HABITS = ["squash", "rebase", "merge"] as const;
export type Habit = (typeof HABITS)[number];

/** The branch that a change lands on. Null stands for the default one, until a host has named that. */
export interface Target {
  branch: string | null;
}

/** What a trial merge of one commit with its target's `tip` has shown. */
export interface Fit {
  commit: string;
  tip: string;
  verdict: "clean" | "conflicts" | "fails";
  /** Those with a conflict that needs judgement. */
  files: string[];
  together?: Together;
}

/** How a change fared when it was checked with its requester's other ready ones. */
export interface Together {
  /** Stands for the tip and the commits that were tried. */
  trial: string;
  verdict: "passes" | "conflicts" | "fails" | "untried";
  /** The changes that it conflicts with. */
  rivals: WorkId[];
}

/** A revision is being merged with its target. It stands until the next one has passed its check. */
export interface Mend {
  /** Code tries first. */
  by: "code" | "worker";
  /** Null until its host has looked up the target. */
  onto: Footing | null;
  /** It goes on top of these changes, which are to land first. */
  parents: WorkId[];
  /** What it stood on has changed, so its revision is no good without the mend. */
  isRestack: boolean;
  /** Its libraries have landed, and it is to pass with no link to them. */
  isUnlinked?: boolean;
  /** The work's result, which it gets back afterwards. */
  result: string;
  /** Its work had ended, so nobody waits for a report. */
  wasDone: boolean;
}

/** The mends that nobody has asked for. */
export interface Mended {
  times: number;
  lastAt: number;
  /** One has come to nothing on this commit. */
  gaveUpOn?: string;
}

/** What one mend has made of the commit `from`. */
export interface ResolutionStep {
  from: string;
  /** It needed no line that was not on one of the two sides, so an approval of `from` holds for it too. */
  isContained: boolean;
  /** A diff of all that is not contained. */
  news: string;
}

/** Of a revision that differs from earlier ones only by mends, the oldest first. */
export interface Resolution {
  steps: ResolutionStep[];
  wasDone: boolean;
}

/** Why a `merge` did not land a change. */
export type Setback =
  | { why: "corrected" | "replaced" | "taken-back" | "ended" | "dropped" | "unseen" | "restless" }
  /** The person is asked again. */
  | { why: "resolved" }
  | { why: "unmended" | "refused" | "unreleased" | "uncovered"; text: string };

/** One change's part in one `merge`. It is kept until its person has been told how that ended. */
export interface Merging {
  /** The same for all changes that one `merge` has named. */
  order: Id<"mrg">;
  at: number;
  to: { person: Person; address: Address; audience: Audience; event?: EventId };
  /** Nobody has said the word: this rule of the owner's has, and `to` is the requester. */
  rule?: RuleId;
  /** The commits that its person had been shown, one of which is this change's. */
  seen: string[];
  /** What the word left out, in a few lines. Only the first change of an order has it. */
  note?: string;
  needsMend?: boolean;
  /** It has passed only with its links. */
  failsUnlinked?: boolean;
  mends: number;
  setback?: Setback;
  /** Something outside holds it up. It is tried again at `retryAt`. */
  wait?: { text: string; retryAt: number };
  /** Its person knows that it is held up. */
  isWaitTold?: boolean;
}

export interface Landed {
  /** The branch that it is on, which `isBeside` its target while a person has that checked out. */
  place: string;
  isBeside?: boolean;
  /** The target's tip with it. Null if somebody else has merged it. */
  commit: string | null;
  /** The difference between these two commits is the change. */
  from: string;
  to: string;
  at: number;
  /** On a forge, the tip that it was last checked on. */
  onto?: string;
  /** The latest tip that has been searched for a failure which it causes. */
  checkedTip?: string;
  revertedBy?: WorkId;
  routine?: RoutineLanding;
}

/** Of a change that was routine, and that Drover has landed. The rule for such changes goes by what becomes of them. */
export interface RoutineLanding {
  /** On whose word it landed. */
  by: { person: string } | { rule: RuleId };
  /** A digest has told of it. */
  isTold?: boolean;
  /** The latest tip that has been searched for its revert. */
  searchedTo?: string;
  /** Its revert has been asked for, or found on its target. */
  isReverted?: boolean;
}

/** Whether a standing rule lets a change land. An objection follows "because". */
export type Ruling = { rule: RuleId } | { objection: string };

/** What is new since the commit `seen`: nothing if an approval of that holds, and undefined if more than mends lie between. */
export function newsSince(
  { commit, resolution }: { commit: string; resolution: Resolution | null },
  seen: string[],
): string[] | undefined {
  if (seen.includes(commit)) return [];
  const steps = resolution?.steps ?? [];
  const first = steps.findLastIndex(({ from }) => seen.includes(from));
  return first < 0 ? undefined : steps.slice(first).flatMap(({ isContained, news }) => (isContained ? [] : news));
}

/** What a mend has changed is cut at this length. */
export const MOST_NEWS_CHARACTERS = 30_000;
