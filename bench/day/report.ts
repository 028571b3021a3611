// The set-ups side by side, and Drover against its targets.
import { priceOf } from "../experiment/figures.ts";
import { atMost } from "../report.ts";
import { sum } from "../statistics.ts";

const whole = (value) => Math.round(value).toLocaleString("en");
const minutes = (seconds) => `${(seconds / 60).toFixed(1)} min`;
const wordsPerTask = ({ notices, tasks }, key = "words") => sum(notices.map((notice) => notice[key])) / tasks;
const actsOf = ({ acts }, kind) => acts.filter((each) => each === kind).length;

const ROWS = {
  "Tasks merged": ({ tasks }) => tasks,
  "The person's acts": ({ acts }) => acts.length,
  "Of those, merges": (result) => actsOf(result, "merge"),
  "Of those, conflicts by hand": (result) => actsOf(result, "conflict"),
  Notices: ({ notices }) => notices.length,
  "Words in notices, a task": (result) => whole(wordsPerTask(result)),
  "Words folded under them, a task": (result) => whole(wordsPerTask(result, "foldedWords")),
  "Diff lines marked for reading": ({ linesRead }) => whole(linesRead),
  "The person is busy for": ({ busySeconds }) => minutes(busySeconds),
  "First request to last merge": ({ seconds }) => minutes(seconds),
  "Request to merge, mean of the tasks": ({ meanSeconds }) => minutes(meanSeconds),
  "Tips of main with a hidden fault": ({ dishonestTips }) => dishonestTips,
  "Red tips of main": ({ redTips, tips }) => `${redTips} of ${tips}`,
  "Model calls": ({ calls }) => calls,
  "Input tokens": ({ tokens }) => whole(tokens.inputTokens),
  "Of those, cached": ({ tokens }) => whole(tokens.cachedTokens),
  "Output tokens": ({ tokens }) => whole(tokens.outputTokens),
  Price: ({ tokens }) => `$${priceOf(tokens).toFixed(2)}`,
  "Processor time": ({ cpuSeconds }) => `${whole(cpuSeconds)} s`,
  "Most disk added": ({ megabytes }) => `${whole(megabytes)} MB`,
  "Real time": ({ realSeconds }) => minutes(realSeconds),
  Compression: ({ compression, isSteady }) => `${compression}${isSteady ? ", steady" : ""}`,
  "Load average": ({ load }) => load.toFixed(1),
};

export function report(results) {
  const row = (name, cells) => console.log(name.padEnd(38) + cells.map((cell) => `${cell}`.padStart(14)).join(""));
  row("", Object.keys(results));
  for (const [name, cellOf] of Object.entries(ROWS)) row(name, Object.values(results).map(cellOf));
  console.log();
  for (const [name, { missing }] of Object.entries(results))
    atMost(`Changes that main lacks, with ${name}`, missing.length, 0, "", missing.join(" "));

  const { drover, ...others } = results;
  if (!drover) return;
  atMost("The person's acts", drover.acts.length, 10, "");
  atMost("Conflicts by hand", actsOf(drover, "conflict"), 0, "");
  atMost("Words in notices, a task", wordsPerTask(drover), 30, "");
  const baselines = Object.values(others);
  const shareOf = (key) => (100 * drover[key]) / Math.min(...baselines.map((each) => each[key]));
  if (baselines.length > 0) {
    atMost("To the last merge, over the better baseline", shareOf("seconds"), 50, "%");
    atMost("A task's mean time, over the better baseline", shareOf("meanSeconds"), 50, "%");
  }
  atMost("Tips of main with a hidden fault", drover.dishonestTips, 0, "");
  atMost("Red tips of main", drover.redTips, 0, "");
}
