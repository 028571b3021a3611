// What a forge says of its CI.

/** A finished CI run or commit status. Its address has no thread. */
export type CiNews = {
  kind: "check";
  commit: string;
  name: string;
  hasPassed: boolean;
  isFork: boolean;
  isOnDefaultBranch: boolean;
  /** A merge queue has dropped the pull request whose head is `commit`. `failedOn` is the queue's own commit, if CI failed there. */
  dequeued?: { failedOn?: string };
};

/** A commit status, a check run or a workflow run. */
export interface Check {
  /** Each attempt has its own. */
  id: string;
  name: string;
  /** Its conclusion or state, in the forge's words. */
  outcome: string;
  summary: string;
  url?: string;
  at?: Date;
}

export interface FailedCheck {
  name: string;
  url?: string;
  /** The end of its log where the forge has one, and else its summary. */
  log: string;
  /** The branch has required checks, and this is not among them. */
  isOptional?: boolean;
}

export interface Ci {
  /** Of each check only the latest run counts. It is for polling: it reads no logs, and may be a few minutes behind. */
  failures(repo: string, commit: string): Promise<Check[]>;
  /** The same job by job, with logs. `into` is the branch whose rules say which are optional. */
  failedChecks(repo: string, commit: string, into?: string): Promise<FailedCheck[]>;
  /** How many of its usual intervals polling should take. It is infinite while the rate limit is kept for posting. */
  slowdown(repo: string): Promise<number>;
  /** Returns the names of the checks that run again. */
  rerunFailed(repo: string, commit: string): Promise<string[]>;
}
