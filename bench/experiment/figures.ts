import { calcPrice } from "@pydantic/genai-prices";
import { mean, percentile, sum } from "../statistics.ts";

/** A scripted model has no price, so it is given DeepSeek's. That is lower at night, so the time is fixed. */
export function priceOf({ inputTokens, cachedTokens, outputTokens }) {
  const usage = { input_tokens: inputTokens, cache_read_tokens: cachedTokens, output_tokens: outputTokens };
  const when = { providerId: "deepseek", timestamp: new Date("2027-01-04T12:00Z") };
  return calcPrice(usage, "deepseek-chat", when).total_price;
}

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
    usd: perRun("usd") || priceOf(tokens),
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
