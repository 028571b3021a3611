/** Whether the screen has room for the queue beside a change, and for a split diff. The styles break at the same width. */
export function isWide(): boolean {
  return matchMedia("(min-width: 801px)").matches;
}
