export interface Reproduction {
  command: string;
  /** The base commit with the reproduction's files, and nothing else. */
  commit: string;
  files: string[];
  /** How it failed there. */
  output: string;
}
