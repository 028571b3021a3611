// Whether a check fails in the same way on two commits. Pure. In doubt, a failure counts as new.

const FAILING = /fail|error|panic|exception|not ok|assert|[✗✖✘×●]|^\d+\) /i;
const PASSING = /^(ok\b|[✓✔√]|pass(ed)?\b|# subtest|=== run|--- pass)|(\.\.\. ok|\bpassed)(\s+\[[^\]]*\])?$/i;
const FAILURE_COUNT = /(\d+) (?:tests? )?(?:fail|error)|\bfail(?:ed|ures)?[:=]? ?(\d+)/gi;
/** Summaries change with the number of passing tests, so only their counts of failures are compared. */
const SUMMARY = /\d+ (tests? )?(passed|failed|passing|failing|total)|^(#|ℹ) \w+ [\d.]+$/;

/** The lines of `output` that show a failure which `baseOutput` lacks. Each output ends in a line on how it exited. */
export function newFailures(output: string, baseOutput: string): string[] {
  const [ours, theirs] = [linesOf(output), linesOf(baseOutput)];
  const ending = ours.at(-1) ?? "";
  if (ending !== theirs.at(-1)) return [ending];

  // A check that names no failure is known only by all that it prints.
  const namesFailures = theirs.some(showsFailure) || ours.some(showsFailure);
  const telling = (all: string[]): string[] => (namesFailures ? all.filter(showsFailure) : all);
  const known = Map.groupBy(telling(theirs), fingerprint);
  const fresh = telling(ours).filter((line) => known.get(fingerprint(line))?.pop() === undefined);
  return fresh.length === 0 && failuresCounted(ours) > failuresCounted(theirs)
    ? ours.filter((line) => SUMMARY.test(line)).concat(ending)
    : fresh;
}

function linesOf(output: string): string[] {
  return output
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

function showsFailure(line: string): boolean {
  return FAILING.test(line) && !PASSING.test(line) && !SUMMARY.test(line);
}

function failuresCounted(all: string[]): number {
  const counts = all.flatMap((line) =>
    [...line.matchAll(FAILURE_COUNT)].map(([, before, after]) => Number(before ?? after)),
  );
  return counts.reduce((sum, count) => sum + count, 0);
}

/** Without what differs from run to run: the workspace, times, addresses, ports, and line and test numbers. */
function fingerprint(line: string): string {
  return line
    .replace(/\b(wrk|try|tpl)_\w+/g, "workspace")
    .replace(
      /\/tmp\/\S+|0x[0-9a-f]+|\d{4}-\d\d-\d\dT\S+|\d+(\.\d+)? ?(ms|s|seconds)\b|:\d+|\([\d,]+\)|line \d+|^not ok \d+|^\d+\)|\[ ?\d+%\]/gi,
      "#",
    )
    .replace(/([=_-])\1{2,}/g, "$1");
}
