// What a failed check means. It is run again, and on the base commit, until a broken test can be told from a flaky one
// and from one that was failing already. A failure is never taken over from an earlier run.

import type { Doubt } from "../../core/checks.ts";
import type { Trial } from "../templates/trial.ts";

/** One failure on the base commit may be chance. */
const BASE_RUNS = 2;
const RUNS = 2;
const RUNS_IF_KNOWN_AS_FLAKY = 4;

export interface Runs {
  /** Each call is a run in a new checkout. `isPlain` leaves the test runners as they are. */
  onCommit(isPlain: boolean): Promise<Trial>;
  /** May give an earlier run, if that passed. */
  onBase(isPlain: boolean): Promise<Trial>;
  /** The tests that have both passed and failed on one tree. */
  knownAsFlaky: Set<string>;
}

/** `flaky` are the tests that both failed and passed in these runs. */
export type Verdict = { flaky: string[]; trial: Trial } & (
  | { name: "passes" }
  /** Its program is not installed, on the base commit either. */
  | { name: "cannot-run" }
  | { name: "fails-as-before"; base: Trial; doubt?: Doubt }
  /** `tests` are those that fail only with the change, if their runner names them. */
  | { name: "fails"; tests: string[]; isBaseRed: boolean }
  | { name: "adds-flaky-tests"; tests: string[] }
);

export async function judgeFailure(first: Trial, { onCommit, onBase, knownAsFlaky }: Runs): Promise<Verdict> {
  const bases = [await onBase(false)];
  // With no report, it may be the asking for one that has failed.
  while (bases.length < BASE_RUNS && bases.every(({ ok }) => !ok)) bases.push(await onBase(!bases[0]?.tests));
  const base = bases.at(-1) as Trial;
  const old = base.ok ? new Set<string>() : alwaysFailing(bases);

  const trials = [first];
  const freshIn = (): string[] => [...alwaysFailing(trials).difference(old)];
  const isExplained = (): boolean => !base.ok && trials.every(namesFailures) && freshIn().length === 0;
  const mostRuns = (): number =>
    freshIn().length > 0 && freshIn().every((test) => knownAsFlaky.has(test)) ? RUNS_IF_KNOWN_AS_FLAKY : RUNS;
  // With no names on either side, another red run would tell nothing.
  const isComparable = base.ok || (first.tests ?? base.tests) !== undefined;
  while (isComparable && !trials.at(-1)?.ok && !isExplained() && trials.length < mostRuns())
    trials.push(await onCommit(first.tests === undefined));

  const trial = trials.at(-1) as Trial;
  const flaky = [...new Set([...unsteadyIn(trials), ...unsteadyIn(bases)])];
  const seen = { flaky, trial };
  const onBaseToo = new Set(bases.flatMap(({ tests }) => (tests ? [...tests.passed, ...tests.failed] : [])));
  const own = base.tests ? unsteadyIn(trials).filter((test) => !onBaseToo.has(test)) : [];
  if (own.length > 0) return { ...seen, name: "adds-flaky-tests", tests: own, trial: first };
  if (trial.ok) return { ...seen, name: "passes" };
  // A base commit that names no failing test may have kept these from running at all.
  const isNew = base.ok || (namesFailures(base) && (freshIn().length > 0 || !trial.tests));
  if (isNew) return { ...seen, name: "fails", tests: freshIn(), isBaseRed: !base.ok };
  return { ...seen, name: "fails-as-before", base, doubt: doubtAbout(trial, base, knownAsFlaky) };
}

/** Why the old failures may hide a new one. */
function doubtAbout({ tests, isCutShort }: Trial, base: Trial, knownAsFlaky: Set<string>): Doubt | undefined {
  if (!tests?.failed.length || !base.tests?.failed.length) return isCutShort ? "cut-short" : "no-report";
  const ran = new Set([...tests.passed, ...tests.failed]);
  if (isCutShort || tests.isIncomplete || base.tests.passed.some((test) => !ran.has(test))) return "cut-short";
  return tests.failed.some((test) => knownAsFlaky.has(test)) ? "flaky" : undefined;
}

function namesFailures({ tests }: Trial): boolean {
  return tests !== undefined && tests.failed.length > 0;
}

/** A test that a run did not reach has not passed. */
function alwaysFailing(trials: Trial[]): Set<string> {
  const passed = new Set(trials.flatMap(({ tests }) => tests?.passed ?? []));
  return new Set(trials.flatMap(({ tests }) => tests?.failed ?? [])).difference(passed);
}

function unsteadyIn(trials: Trial[]): string[] {
  return [...new Set(trials.flatMap(({ tests }) => tests?.failed ?? [])).difference(alwaysFailing(trials))];
}
