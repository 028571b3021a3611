// Whether a change's tests fail without its source.

import { nameSome } from "../../core/change-wording.ts";
import type { Finding } from "../../core/evidence.ts";
import { isManifest } from "../../core/paths.ts";
import { anyRunOnBase, earlierRunOn, runOnce } from "../checks/check.ts";
import { flakyTestsOf } from "../checks/flaky.ts";
import { unlessSetupFails } from "../checks/fresh-checkout.ts";
import type { Trial } from "../templates/trial.ts";
import { wordsOf } from "./edits.ts";
import { editedAmong, titleOf, withoutSuites } from "./lost-tests.ts";
import { leavingOut, untouchedTests } from "./narrowing.ts";
import { type Subject, type Suite, type Suites, without } from "./subject.ts";

/** A suite on the commit without its source. */
interface Attempt {
  trial: Trial;
  again(): Promise<Trial>;
}

const NO_TEST = unproven("it comes with no test");

/** One that was killed, or whose program is missing, shows nothing. */
export function showsFailure({ ok, isKilled, isMissing }: Trial): boolean {
  return !ok && !isKilled && !isMissing;
}

export async function prove(subject: Subject, suites: Suites): Promise<Finding> {
  const all = await Promise.all(suites.map(async (pending) => proveBy(subject, await pending)));
  return all.find((finding) => finding?.kind === "proven") ?? all.find(Boolean) ?? NO_TEST;
}

async function proveBy(subject: Subject, suite: Suite | undefined): Promise<Finding | undefined> {
  if (!suite) return undefined;
  const { bench, base, files, tests } = subject;
  const { command, by } = suite.check;
  // A reproduction has been seen to fail before all else was done, a dependency's upgrade included.
  const isReproduction = by === "reproduction";
  const rest = files.filter((path) => !tests.some((test) => test.path === path)).map((path) => ({ path }));
  const source = isReproduction && subject.source.length === 0 ? rest : subject.source;
  const hasTests = isReproduction || tests.some(({ after }) => after !== undefined);
  if (hasTests && source.length === 0) return { kind: "tests-only", text: "It changes tests, and no source." };
  // A test that was failing already may prove it.
  if (source.length === 0 || !(hasTests || earlierRunOn(bench, base, command)?.ok === false)) return undefined;

  const attempt = await unlessSetupFails(tryWithout(subject, command, await without(subject, source)));
  if (!attempt) return unproven("setup fails without its source, so its tests could not be tried there");
  const proof = await proofIn(subject, suite, attempt);
  if (proof || !hasTests) return proof;
  return unproven(
    attempt.trial.ok
      ? "its tests pass without its source too"
      : "no test was seen to fail without its source and pass with it",
  );
}

async function tryWithout(subject: Subject, command: string, withoutSource: string): Promise<Attempt> {
  const { bench } = subject;
  const attemptOn = async (commit: string): Promise<Attempt> => {
    const again = (): Promise<Trial> => runOnce(bench, commit, command, { isRepeat: true });
    const onBase = earlierRunOn(bench, bench.template.record.commit, command);
    if (!onBase || onBase.tests) return { trial: await runOnce(bench, commit, command), again };
    // A check that names no tests must fail twice, so both runs start at once.
    const [trial, second] = await Promise.all([runOnce(bench, commit, command), again()]);
    return { trial, again: async () => second };
  };
  const untouched = await untouchedTests(subject, command);
  if (untouched.length === 0) return attemptOn(withoutSource);
  // A test may need another that is left out, so the narrow run counts only if it passes with the source.
  const [narrow, withSource] = await Promise.all([
    leavingOut(subject, withoutSource, untouched).then(attemptOn),
    leavingOut(subject, subject.commit, untouched).then((commit) => runOnce(bench, commit, command)),
  ]);
  return withSource.ok && withSource.tests?.passed.length ? narrow : attemptOn(withoutSource);
}

async function proofIn(
  { bench, manifests, tests }: Subject,
  suite: Suite,
  { trial, again }: Attempt,
): Promise<Finding | undefined> {
  if (!showsFailure(trial)) return undefined;
  const { command, by } = suite.check;
  const verdict = await suite.verdict();
  const report = verdict.trial.tests;
  if (!report) {
    if (verdict.name !== "passes" || trial.tests) return undefined;
    if (by === "reproduction") return proven("its reproduction fails without its source");
    return (await again()).ok
      ? undefined
      : proven("the check fails without its source, but does not say in which test");
  }

  const failed = new Set(withoutSuites(trial.tests?.failed ?? [])).intersection(new Set(report.passed));
  // A reproduction has failed once already.
  const onBase = by === "reproduction" ? undefined : (await anyRunOnBase(bench, command)).tests;
  const steady = failed.difference(flakyTestsOf(bench.recipe.source));
  const own = failed
    .difference(new Set([...(onBase?.passed ?? []), ...(onBase?.failed ?? [])]))
    .union(new Set(editedAmong([...steady], tests)));
  if (own.size > 0) return provenBy(own);
  // An old test may have failed by chance.
  const twice = steady.size > 0 ? steady.intersection(new Set((await again()).tests?.failed)) : steady;
  if (twice.size > 0) return provenBy(twice);
  // The old source may only lack a dependency that the change has dropped.
  const isBereft = manifests.some(
    ({ path, before, after }) => isManifest(path) && !wordsOf(before).isSubsetOf(wordsOf(after)),
  );
  if (trial.tests?.isIncomplete === false || report.isIncomplete || isBereft) return undefined;
  const how = trial.tests ? "cannot be loaded or compiled" : "cannot be loaded, or their run breaks off";
  return proven(`without its source, its tests ${how}. No assertion was seen to fail`);
}

function provenBy(tests: Set<string>): Finding {
  return proven(`${nameSome([...tests].map(titleOf), 3)} ${tests.size > 1 ? "fail" : "fails"} without its source`);
}

function proven(how: string): Finding {
  return { kind: "proven", text: `Proven: ${how}.` };
}

function unproven(why: string): Finding {
  return { kind: "unproven", text: `Unproven: ${why}.` };
}
