import { priceOf } from "../../src/model/prices.ts";
import { mean, percentile, sum } from "../statistics.ts";

/** A scripted model has no price, so it is given this one's. */
export const PRICED_AS = { provider: "deepseek", name: "deepseek-chat" };

/** Of the tasks of all these runs together. Totals are for one run. */
export function figuresOf(runs) {
  const tasks = runs.flatMap((run) => run.tasks);
  const all = (key) => tasks.map((task) => task[key]);
  const perRun = (key) => mean(runs.map((run) => run[key]));
  const perTask = (key) => sum(runs.map((run) => run[key])) / tasks.length;
  const spread = (values) => ({ p50: percentile(values, 0.5), p95: percentile(values, 0.95), mean: mean(values) });
  const tokens = Object.fromEntries(
    ["inputTokens", "cachedTokens", "outputTokens"].map((key) => [key, Math.round(perRun(key))]),
  );
  const [completion, criticalPath] = [spread(all("completion")), spread(all("criticalPath"))];
  return {
    ...tokens,
    tasks: tasks.length,
    completion,
    criticalPath,
    overLimit: completion.p95 / criticalPath.p95,
    overOwnLimit: spread(tasks.map((task) => task.completion / task.criticalPath)),
    handling: spread(all("handling")),
    routerCalls: perRun("routerCalls"),
    callsOnFollowUps: perRun("callsOnFollowUps"),
    cachedPercent: (100 * tokens.cachedTokens) / tokens.inputTokens,
    usd: perRun("usd") || priceOf(PRICED_AS, { ...tokens, cacheWriteTokens: 0 }),
    notices: mean(all("notices")),
    otherNotices: perRun("otherNotices"),
    mostNoticesUnhelped: Math.max(...tasks.filter(({ kinds }) => kinds.length === 1).map(({ notices }) => notices)),
    words: mean(all("words")),
    decisions: mean(all("decisions")),
    lostOrDoubled: tasks.filter(({ isOnce }) => !isOnce).length,
    cpuSeconds: perTask("cpuSeconds"),
    kilobytes: perTask("kilobytes"),
  };
}

/** The slowest and the fastest rate, the sweep between them, and the usual rate from the main runs. */
export function ratesOf({ rates = [], sweep = [], drover = [] }) {
  return [...Map.groupBy([...rates, ...sweep, ...drover], ({ eventsPerMinute = 40 }) => eventsPerMinute)]
    .map(([rate, runs]) => ({ rate, ...figuresOf(runs) }))
    .sort((one, other) => one.rate - other.rate);
}
