// What the terminal, the server and the console all know of the trial.

import type { Trial } from "./api/shapes.ts";

export const TRIAL_STEPS = ["model", "start", "router", "worker", "correction", "check", "sandbox", "branch"] as const;
export type TrialStep = (typeof TRIAL_STEPS)[number];

export const TRIAL_CAP = { usd: 1, tokens: 400_000 };
export const TRIAL_MINUTES = 15;

export const TRIAL_OFFER =
  "It takes one tiny task through your model and the sandbox, in a throwaway repository. " +
  `That is about ten model calls, and it stops at $${TRIAL_CAP.usd}.`;

export function describeOutcome(trial: Trial): string {
  return `The trial ${trial.state === "stopped" ? "was stopped" : trial.state}. ${describeCost(trial)}`;
}

function describeCost({ spent, cachedShare }: Trial): string {
  if (spent.tokens === 0) return "Nothing was spent.";
  const tokens = `${spent.tokens.toLocaleString("en")} tokens`;
  const cost =
    spent.usd > 0 ? `It cost $${spent.usd.toFixed(3)}, for ${tokens}.` : `It took ${tokens}, at no known price.`;
  return cachedShare === undefined ? cost : `${cost} ${Math.round(cachedShare * 100)}% of the input was cached.`;
}
