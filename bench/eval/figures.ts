// What was spent, and the tables. Pure.
const sum = (rows, pick) => rows.reduce((total, row) => total + Number(pick(row)), 0);
/** Unknown if any part is. */
const costOf = (rows) => (rows.some(({ usd }) => usd === null) ? null : sum(rows, ({ usd }) => usd));

const COUNTS = {
  requests: () => 1,
  unansweredRequests: ({ outcome }) => outcome !== "answer",
  estimatedRequests: ({ estimated }) => estimated,
  inputTokens: (call) => call.input_tokens,
  cachedTokens: (call) => call.cached_tokens,
  outputTokens: (call) => call.output_tokens,
};

export function spendingOf(calls) {
  const counts = Object.entries(COUNTS).map(([name, pick]) => [name, sum(calls, pick)]);
  return { ...Object.fromEntries(counts), usd: costOf(calls) };
}

export function totalOf(results) {
  const counts = Object.keys(COUNTS).map((name) => [name, sum(results, (result) => result[name])]);
  return {
    features: results.length,
    passed: sum(results, ({ passed }) => passed),
    errors: sum(results, ({ error }) => error !== undefined),
    ...Object.fromEntries(counts),
    usd: costOf(results),
  };
}

const verdictOf = (passed) => (passed ? "pass" : "fail");

export function tableOfAttempts(results) {
  const total = totalOf(results);
  const spent = ({ requests, inputTokens, cachedTokens, outputTokens, usd }) => [
    ...[requests, inputTokens, cachedTokens, outputTokens].map((amount) => amount.toLocaleString("en")),
    usd === null ? "unknown" : `$${usd.toFixed(4)}`,
  ];
  return table(
    ["Feature", "Tests", "Work", "Requests", "Input", "Cached", "Output", "Cost"],
    ...results.map((each) => [each.name, each.error ? "error" : verdictOf(each.passed), each.ending, ...spent(each)]),
    ["Total", `${total.passed} of ${total.features}`, "", ...spent(total)],
  );
}

export const isUsable = ({ passed, passesOnBase }) => passed && passesOnBase === false;

export function tableOfReferences(results) {
  const verdicts = ({ error, passed, passesOnBase }) =>
    error ? ["error", "error"] : [passed, passesOnBase].map(verdictOf);
  return table(
    ["Feature", "Reference", "Base", "Usable"],
    ...results.map((each) => [each.name, ...verdicts(each), isUsable(each) ? "yes" : "no"]),
    ["Total", "", "", `${sum(results, isUsable)} of ${results.length}`],
  );
}

/** In Markdown, and aligned for a terminal. */
function table(head, ...rows) {
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column].length)));
  const line = (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}
