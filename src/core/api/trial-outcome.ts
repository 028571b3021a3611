import type { Trial } from "./shapes.ts";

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
