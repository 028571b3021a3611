/** A quote, a list or a code block is one only at the start of a line, so then the mention gets a line of its own. */
export function withMention(mention: string | undefined, text: string): string {
  if (!mention) return text;
  return mention + (/^\p{L}/u.test(text) ? " " : "\n") + text;
}
