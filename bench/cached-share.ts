// How much of a long task's input each provider reads from its cache, by the rules of its strict stand-in.
import { STAND_INS } from "../test/support/providers/index.ts";
import { SHORT, tellStory } from "../test/support/providers/story.ts";
import { atLeast, atMost, figure } from "./report.ts";

const shareOf = (usages) => {
  const sum = (field) => usages.reduce((total, usage) => total + usage[field], 0);
  return (100 * sum("cachedTokens")) / sum("inputTokens");
};

export async function cachedShares() {
  for (const provider of STAND_INS) {
    const { usage, requests, refusals, droppedBlocks } = await tellStory({}, provider, { modules: 48 });
    const billed = requests.filter((request) => request.usage);
    const roles = [...Map.groupBy(billed, ({ role }) => role)].map(
      ([role, own]) => `${role} ${shareOf(own.map((request) => request.usage)).toFixed(1)}%`,
    );
    const size = `${usage.requests} requests, ${(usage.inputTokens / 1e6).toFixed(1)} million tokens`;
    atLeast(`Input read from the cache, ${provider}`, shareOf([usage]), 90, "%", `${size}; ${roles.join(", ")}`);
    atMost("Requests refused and blocks dropped", refusals.length + droppedBlocks, 0, "in all");
  }
  const { usage } = await tellStory({}, "anthropic", SHORT);
  figure("A short task in a small window, anthropic", shareOf([usage]), "%", `${usage.requests} requests`);
}
