// What a code host adds to a channel. A room is a repository, as `owner/name`, and a thread is an issue's or a pull request's number.

import type { Account } from "./channel.ts";
import type { Ci, CiNews } from "./ci.ts";
import type { Habit } from "./landing.ts";

export const FORGE_NAMES = ["github", "gitea"] as const;

export type ForgeName = (typeof FORGE_NAMES)[number];

/** Where a repository is on a forge. */
export interface ForgeRef {
  channel: ForgeName;
  room: string;
}

export type ForgeNews =
  /** A review's own text. Its line comments are messages. */
  | { kind: "review"; verdict: "approved" | "changes-requested" | "commented" }
  | CiNews
  /** Of a pull request. An issue that is closed is noise. */
  | { kind: "merged" | "closed" }
  | { kind: "conflict"; commit: string }
  /** New commits on a branch or a pull request. */
  | { kind: "push" };

export interface PullRequest {
  number: number;
  url: string;
  state: "open" | "merged" | "closed";
  author: Account;
  branch: string;
  head: string;
  baseBranch: string;
  isFork: boolean;
  /** False also while the forge is still working it out. */
  hasConflicts: boolean;
  /** What its base branch moved to, once it is merged. */
  mergeCommit?: string;
}

export interface Draft {
  branch: string;
  /** With none, it is the default branch. */
  baseBranch?: string;
  /** It is a draft for as long as this is set. */
  isUnready?: boolean;
  title: string;
  text: string;
  /** What Drover wrote last, which tells what people have changed since. */
  before?: Pick<Draft, "isUnready" | "title" | "text">;
}

export interface MergeOrder {
  /** The one commit that may be merged. */
  head: string;
  /** A forge may show one of these for a moment after a push. */
  formerHeads: string[];
  /** It is merged into this branch, and only while that is at `tip`. */
  branch: string;
  tip: string;
  /** A pull request that still goes into this branch, as a stacked one does, is retargeted. */
  openedInto?: string;
  /** The first that the forge allows is used. */
  methods: Habit[];
  /** The forge has agreed before to merge it by itself. */
  wasScheduled?: boolean;
}

export type MergeOutcome =
  /** `ended` means that it was merged or closed already. */
  | { is: "merged" | "ended" }
  /** `behind` means that the forge's rules want its branch up to date. */
  | { is: "target-moved" | "behind" | "conflicts" | "withdrawn" }
  | { is: "overtaken"; head: string }
  | { is: "waiting"; text: string; isScheduled: boolean }
  | { is: "refused"; text: string };

/** By their names, in any case. */
export interface IssueFilter {
  label?: string;
  milestone?: string;
}

export interface Review {
  text: string;
  /** `line` counts in the new version of the file. */
  comments: { path: string; line: number; text: string }[];
}

/**
 * A `Refusal` says what the forge objects to, with the remedy; its code is `unavailable` if trying again later may help.
 * What takes a `key` is done once however often it is called, returns its link, and notifies nobody by name.
 */
export interface Forge extends Ci {
  /** Where its pages and its git repositories are, with no slash at the end. */
  webUrl: string;
  /** The value of the Authorization header for git over HTTP. */
  gitLogin(repo: string): Promise<string>;
  isPublic(repo: string): Promise<boolean>;
  pullRequest(repo: string, number: number): Promise<PullRequest>;
  diff(repo: string, number: number): Promise<string>;
  /** Opens the branch's pull request, or brings Drover's own words in the open one up to date. */
  publish(repo: string, draft: Draft & { key: string }): Promise<PullRequest>;
  /**
   * The logins in `org` or `org/team`, in lower case, but for Drover's own. It stops once it has over `most`.
   * An App signs in through one of the `repos` that the organisation owns.
   */
  membersOf(group: string, repos: string[], most: number): Promise<string[]>;
  fileIssue(repo: string, issue: { key: string; title: string; text: string }): Promise<string>;
  /** Only ever a comment: approving is a person's act. A line that is not in the diff is named in the text instead. */
  review(repo: string, number: number, review: Review & { key: string }): Promise<string>;
  /** Undefined if the forge does not tell Drover's account. `login` is in lower case. */
  mayMerge(repo: string, branch: string, login: string): Promise<boolean | undefined>;
  /** Never past a rule, whatever the token may do. What must wait is left to the forge's auto-merge or queue, if it has one. */
  merge(repo: string, number: number, order: MergeOrder): Promise<MergeOutcome>;
  /** Takes it out of both. */
  cancelMerge(repo: string, number: number): Promise<void>;
  /** Only if it is open and still goes into `from`. Returns the branch that it goes into now. */
  retarget(repo: string, number: number, from: string, to: string): Promise<string>;
}

export function isForge(channel: string): channel is ForgeName {
  return FORGE_NAMES.some((name) => name === channel);
}

/** Of a bot, in lower case. GitHub gives Copilot's reviews one login, and their line comments another. */
export function botLogin(login: string): string {
  return login === "copilot" ? "copilot-pull-request-reviewer[bot]" : login;
}
