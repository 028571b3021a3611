// Tables in Markdown, and the targets. A part that has not been run is left out.
import { atLeast, atMost, figure } from "../report.ts";
import { mean } from "../statistics.ts";
import { figuresOf, ratesOf } from "./figures.ts";
import { SET_UPS } from "./set-ups.ts";

const minutes = (seconds) => (seconds / 60).toFixed(1);
const thousands = (count) => Math.round(count / 1000).toLocaleString("en");

const OF_TIME = {
  "Completion, p50 (min)": ({ completion }) => minutes(completion.p50),
  "Completion, p95 (min)": ({ completion }) => minutes(completion.p95),
  "That over the critical paths' p95": ({ overLimit }) => overLimit.toFixed(3),
  "Each over its own, p50": ({ overOwnLimit }) => overOwnLimit.p50.toFixed(3),
  "Each over its own, p95": ({ overOwnLimit }) => overOwnLimit.p95.toFixed(3),
  "First response, mean (s)": ({ handling }) => handling.mean.toFixed(1),
  "First response, p50 (s)": ({ handling }) => handling.p50.toFixed(1),
  "First response, p95 (s)": ({ handling }) => handling.p95.toFixed(1),
};

const OF_COST = {
  "Router decisions": ({ routerCalls }) => routerCalls.toFixed(1),
  "Input tokens (thousands)": ({ inputTokens }) => thousands(inputTokens),
  "Of those, cached": ({ cachedTokens, cachedPercent }) => `${thousands(cachedTokens)} (${cachedPercent.toFixed(1)}%)`,
  "Output tokens (thousands)": ({ outputTokens }) => thousands(outputTokens),
  Price: ({ usd }) => `$${usd.toFixed(3)}`,
  "Notices a task": ({ notices }) => notices.toFixed(2),
  "Words a task": ({ words }) => words.toFixed(0),
  "Decisions a task": ({ decisions }) => decisions.toFixed(0),
  "Lost or doubled": ({ lostOrDoubled }) => lostOrDoubled,
};

export function report(results) {
  const setUps = Object.entries(SET_UPS).filter(([name]) => results[name]);
  printTable(
    { ...OF_TIME, ...OF_COST },
    setUps.map(([name, { title }]) => [title, figuresOf(results[name])]),
  );
  if (results.rates || results.sweep)
    printTable(
      OF_TIME,
      ratesOf(results).map((figures) => [`${figures.rate} a minute`, figures]),
    );
  if (results.drover) judgeDrover(figuresOf(results.drover), results);
  if (results.rates) {
    const [slowest, ...others] = ratesOf(results).map(({ handling }) => handling.mean);
    atMost("Mean handling at 400 a minute over that at 1", (100 * others.at(-1)) / slowest, 150, "%");
  }
  if (results.scale) {
    const { overLimit, overOwnLimit, lostOrDoubled } = figuresOf(results.scale);
    const note = `each over its own: ${overOwnLimit.p50.toFixed(3)} at p50, ${overOwnLimit.p95.toFixed(3)} at p95`;
    atMost("Completion over the critical path, p95 of 200", 100 * overLimit, 110, "%", note);
    atMost("Requests lost or doubled, of 200", lostOrDoubled, 0, "requests");
  }
  if (results.ahead) {
    const [without, withGuesses] = results.ahead.map((run) => figuresOf([run]).completion.mean / 60);
    figure("Wait for a mentioned bug's fix, mean", withGuesses, "min", `${without.toFixed(1)} without speculation`);
  }
  if (results.soak) judgeSoak(results.soak[0].samples);
}

function judgeDrover(drover, results) {
  const { p50, p95 } = drover.criticalPath;
  figure("Critical path, p95", p95 / 60, "min", `p50 ${minutes(p50)}, of ${drover.tasks} tasks`);
  atMost("Completion over the critical path, p95", 100 * drover.overLimit, 105, "%");
  if (results.interleaving) {
    const times = figuresOf(results.interleaving).completion.p95 / drover.completion.p95;
    atLeast("One asynchronous agent over Drover, p95", 100 * times, 188, "%");
  }
  atMost("Router calls for subscribed events", drover.callsOnFollowUps, 0, "calls");
  atLeast("Input tokens from cache", drover.cachedPercent, 90, "%");
  atMost("Requests lost or doubled", drover.lostOrDoubled, 0, "requests");
  atMost("Notices for a task that needs no help", drover.mostNoticesUnhelped, 2, "notices");
  figure("Notices that belong to no task", drover.otherNotices, "a run");
  const [slowest] = ratesOf(results);
  if (results.rates)
    atMost(
      "Mean handling at 40 a minute over that at 1",
      (100 * drover.handling.mean) / slowest.handling.mean,
      120,
      "%",
    );
  if (!results.scale) return;
  const large = figuresOf(results.scale);
  for (const [key, what, unit] of [
    ["cpuSeconds", "Processor time", "s"],
    ["kilobytes", "Storage", "kB"],
  ]) {
    const note = `${large[key].toFixed(2)} ${unit}, against ${drover[key].toFixed(2)}`;
    atMost(`${what} a task, at 200 over at 20`, (100 * large[key]) / drover[key], 120, "%", note);
  }
}

/** The first quarter is the warm-up. */
function judgeSoak(samples) {
  const quarters = Object.values(Object.groupBy(samples, (_, index) => Math.floor((4 * index) / samples.length)));
  const means = quarters.map((quarter) => mean(quarter.map(({ megabytes }) => megabytes)));
  const note = `MB in each quarter: ${means.map(Math.round).join(", ")}`;
  atMost("Memory in the last quarter over the second", (100 * means[3]) / means[1], 105, "%", note);
}

function printTable(rows, columns) {
  const print = (cells) => console.log(`| ${cells.join(" | ")} |`);
  print(["", ...columns.map(([title]) => title)]);
  print(Array(columns.length + 1).fill("---"));
  for (const [title, cellOf] of Object.entries(rows)) print([title, ...columns.map(([, figures]) => cellOf(figures))]);
  console.log();
}
