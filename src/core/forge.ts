// What a code host adds to a channel. A room is a repository, as `owner/name`, and a thread is an issue's or a pull request's number.
import type { Account } from "./channel.ts";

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
  /** A finished CI run or commit status. Its address has no thread. */
  | { kind: "check"; commit: string; name: string; hasPassed: boolean; isFork: boolean; isOnDefaultBranch: boolean }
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
}

export interface FailedCheck {
  name: string;
  url?: string;
  /** The end of its log where the forge has one, and else its summary. */
  log: string;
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
export interface Forge {
  /** Where its pages and its git repositories are, with no slash at the end. */
  webUrl: string;
  /** The value of the Authorization header for git over HTTP. */
  gitLogin(repo: string): Promise<string>;
  isPublic(repo: string): Promise<boolean>;
  pullRequest(repo: string, number: number): Promise<PullRequest>;
  diff(repo: string, number: number): Promise<string>;
  /** Of each check only the latest run counts. */
  failedChecks(repo: string, commit: string): Promise<FailedCheck[]>;
  /** Opens the branch's pull request, or rewrites the one that is open. With no `baseBranch`, it is the default branch. */
  publish(
    repo: string,
    draft: { key: string; branch: string; baseBranch?: string; isUnready?: boolean; title: string; text: string },
  ): Promise<PullRequest>;
  fileIssue(repo: string, issue: { key: string; title: string; text: string }): Promise<string>;
  /** Only ever a comment: approving is a person's act. A line that is not in the diff is named in the text instead. */
  review(repo: string, number: number, review: Review & { key: string }): Promise<string>;
  /** Returns the names of the checks that run again. */
  rerunFailed(repo: string, commit: string): Promise<string[]>;
}

export function isForge(channel: string): channel is ForgeName {
  return FORGE_NAMES.some((name) => name === channel);
}
