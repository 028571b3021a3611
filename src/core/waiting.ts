/** `work` is what it follows, `stack` the changes that its finished one stands on, and `tasks` those of its plan. */
export const WAITING_REASONS = [
  "question",
  "go",
  "cap",
  "repository",
  "pause",
  "preview",
  "work",
  "stack",
  "tasks",
  "host",
] as const;

export type WaitingReason = (typeof WAITING_REASONS)[number];
