/** Apart from text.ts, which needs Node, so that the console names a commit as messages do. */
export function shortCommit(commit: string): string {
  return commit.slice(0, 10);
}
