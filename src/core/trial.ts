// What the terminal, the server and the console all know of the trial.

export const TRIAL_STEPS = ["model", "start", "router", "worker", "correction", "check", "sandbox", "branch"] as const;
export type TrialStep = (typeof TRIAL_STEPS)[number];

export const TRIAL_CAP = { usd: 1, tokens: 400_000 };
export const TRIAL_MINUTES = 15;

export const TRIAL_OFFER =
  "It takes one tiny task through your model and the sandbox, in a throwaway repository. " +
  `That is about ten model calls, and it stops at $${TRIAL_CAP.usd}.`;
