/** A line on standard error that each call replaces, if that is a terminal. An empty one removes it. */
export function showProgress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text}`);
}
