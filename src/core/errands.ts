/** The host that runs errands: the server itself, beside its channels. */
export const OUTSIDE = "outside";

export interface ToolUse {
  server: string;
  tool: string;
  input: Record<string, unknown>;
}

export interface EmailQuery {
  words?: string;
  from?: string;
  to?: string;
  /** Days, such as 2027-03-01. */
  since?: string;
  before?: string;
}
