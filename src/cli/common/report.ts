/** What a command has found: `data` for --json, and `text` for people. */
export interface Report {
  data: unknown;
  text: string;
  isMarkdown?: boolean;
  /** Makes the exit code 1. */
  isBad?: boolean;
}

/** For an answer that is only a sentence. */
export function said(data: { text: string }): Report {
  return { data, text: data.text };
}

/** In the reader's time zone. */
export function minuteOf(time: string): string {
  return new Date(time).toLocaleString("sv").slice(0, 16);
}
