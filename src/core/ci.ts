// What a forge says of its CI.

/** A finished CI run or commit status. Its address has no thread. */
export type CiNews = {
  kind: "check";
  commit: string;
  name: string;
  hasPassed: boolean;
  isFork: boolean;
  isOnDefaultBranch: boolean;
};

export interface FailedCheck {
  name: string;
  url?: string;
  /** The end of its log where the forge has one, and else its summary. */
  log: string;
}

export interface Ci {
  /** Of each check only the latest run counts. */
  failedChecks(repo: string, commit: string): Promise<FailedCheck[]>;
  /** Returns the names of the checks that run again. */
  rerunFailed(repo: string, commit: string): Promise<string[]>;
}
