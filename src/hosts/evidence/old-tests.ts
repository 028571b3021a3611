// Whether the base's tests still run, and still hold on the new source.

import { nameSome } from "../../core/change-wording.ts";
import type { Check } from "../../core/checks.ts";
import type { Finding } from "../../core/evidence.ts";
import { anyRunOnBase, type Checked, earlierRunOn, judgeTrials, runOnce } from "../checks/check.ts";
import { unlessSetupFails } from "../checks/fresh-checkout.ts";
import type { Trial } from "../templates/trial.ts";
import { lapsesBetween } from "./check-settings.ts";
import { countAssertions, countSkips, cutsShort, type Edit, losingAssertions, pointAt, removesLines } from "./edits.ts";
import { editedAmong, lostTests, titleOf, withoutSuites } from "./lost-tests.ts";
import { areTestsApart, leavingOut, untouchedTests } from "./narrowing.ts";
import { type Subject, type Suite, type Suites, without } from "./subject.ts";
import { sourceThatAsks } from "./under-test.ts";

const MOST_FILES = 100;

export async function inspectOldTests(subject: Subject, suites: Suites): Promise<Finding[]> {
  const { courses, tests, settings } = subject;
  const old = tests.filter(({ before }) => before !== undefined);
  const ofEach = async <Item>(ask: (suite: Suite) => Promise<Item[]>): Promise<Item[]> =>
    (await Promise.all(suites.map((pending) => pending.then((suite) => (suite ? ask(suite) : []))))).flat();
  const [broken, lapsesOfSuites, asking] = await Promise.all([
    ofEach(({ check }) => failuresWithout(subject, check, [...tests, ...settings])),
    ofEach((suite) => lapsesOf(subject, suite)),
    sourceThatAsks(subject),
  ]);
  const isBroken = broken.length > 0;
  const isHiddenBySettings =
    isBroken && settings.length > 0 && (old.length === 0 || (await failsUnderOldSettings(subject, broken)));
  const lapses = [
    ...courses.flatMap(({ before, after }) => lapsesBetween(before, after)),
    ...lapsesOfSuites,
    asking.length > 0 && `Its source asks whether it is being tested, in ${nameSome(asking, 3)}.`,
    isHiddenBySettings && "With the check's old settings, it fails.",
    isBroken && old.length === 0 && settings.length === 0 && "Without the test files that it adds, the old tests fail.",
    isBroken && old.some(cutsShort) && "An old test now ends early, and fails as it was.",
  ].filter((lapse) => lapse !== false);

  const failing = broken.flatMap(({ verdict }) => (verdict.name === "fails" ? verdict.tests : []));
  const likely = old.filter((edit) => removesLines(edit) || editedAmong(failing, [edit]).length > 0);
  const suspects = likely.length > 0 ? likely : old;
  const altered = isBroken && !isHiddenBySettings ? suspects : losingAssertions(tests);
  const names = failing.map(titleOf);
  const text = isBroken
    ? `As they were, the tests fail on the new source${names.length > 0 ? `: ${nameSome(names, 3)}` : ""}.`
    : "An assertion was altered or removed, though the tests pass as they were.";
  return [
    ...[...new Set(lapses)].map((text): Finding => ({ kind: "tests-weakened", text })),
    ...altered.slice(0, MOST_FILES).map((edit): Finding => ({ kind: "tests-changed", text, ...pointAt(edit) })),
    ...settings.slice(0, MOST_FILES).map(
      (edit): Finding => ({
        kind: "check-changed",
        text: "It decides how the check runs.",
        ...pointAt(edit),
      }),
    ),
  ];
}

/** How a suite's own run shows that it does less than on the base, as sentences. */
async function lapsesOf({ bench, tests, settings }: Subject, { check, verdict }: Suite): Promise<string[]> {
  const isTouched = tests.length + settings.length > 0;
  const wasReporting = earlierRunOn(bench, bench.template.record.commit, check.command)?.tests;
  const [{ trial }, early] = await Promise.all([
    verdict(),
    isTouched || wasReporting ? anyRunOnBase(bench, check.command) : undefined,
  ]);
  const { ok, tests: now } = trial;
  // A run that is known to be cut short takes a go of its own already.
  if ((!now && !early) || (!ok && now?.isIncomplete)) return [];
  const onBase = early ?? (await anyRunOnBase(bench, check.command));
  if (!onBase.tests) {
    const [before, after] = [tests.map(({ before }) => before), tests.map(({ after }) => after)];
    const isEmptied =
      tests.some((edit) => edit.after === undefined) && tests.every((edit) => edit.before !== undefined);
    if (countSkips(after) > countSkips(before)) return ["A test is switched off."];
    return isEmptied || countAssertions(after) < countAssertions(before) ? ["Tests or assertions were removed."] : [];
  }
  // Some tests have a time or a random value in their names.
  const isAsMany = !isTouched && (now?.passed.length ?? 0) >= onBase.tests.passed.length;
  const lost = isAsMany ? [] : lostTests(onBase.tests, now, tests).map(titleOf);
  const ignored = ok ? [...new Set(now?.failed).intersection(new Set(onBase.tests.passed))] : [];
  return [
    lost.length > 0 && `${nameSome(lost, 3)} no longer ${lost.length > 1 ? "run" : "runs"}.`,
    ignored.length > 0 && `The check passes, though it reports a failure of ${nameSome(ignored.map(titleOf), 3)}.`,
  ].filter((lapse) => lapse !== false);
}

/** A new test may need a new setting, so only those count that ran on the base. */
async function failsUnderOldSettings(subject: Subject, broken: Checked[]): Promise<boolean> {
  const failures = await Promise.all(broken.map(({ check }) => failuresWithout(subject, check, subject.settings)));
  for (const { check, verdict } of failures.flat()) {
    const passed = new Set((await anyRunOnBase(subject.bench, check.command)).tests?.passed);
    if (passed.size === 0 || verdict.trial.tests?.failed.some((test) => passed.has(test))) return true;
  }
  return false;
}

/** The suite, if it fails once these edits are undone. */
async function failuresWithout(subject: Subject, check: Check, edits: Edit[]): Promise<Checked[]> {
  const { bench, source, manifests, tests } = subject;
  if (edits.length === 0 || source.length + manifests.length === 0) return [];
  const undone = await without(subject, edits);
  // A test that the change has rewritten is expected to fail as it was, so it is not run again.
  const expectedIn = async (trial: Trial): Promise<Checked[] | undefined> => {
    if (trial.ok) return [];
    const failed = withoutSuites(trial.tests?.failed ?? []);
    const passed = new Set((await anyRunOnBase(bench, check.command)).tests?.passed);
    const expected = editedAmong(failed, tests).filter((test) => passed.has(test));
    if (expected.length === 0 || expected.length < failed.length) return undefined;
    return [{ check, verdict: { name: "fails", trial, tests: expected, flaky: [], isBaseRed: false } }];
  };
  const tryNarrowly = async (): Promise<Checked[] | undefined> => {
    const untouched = areTestsApart(subject) ? await untouchedTests(subject, check.command) : [];
    if (untouched.length === 0) return undefined;
    if (edits.every(({ path, before }) => before === undefined && !path.endsWith(".go"))) return [];
    return expectedIn(await runOnce(bench, await leavingOut(subject, undone, untouched), check.command));
  };
  const tryWhole = async (): Promise<Checked[]> => {
    const trial = await runOnce(bench, undone, check.command);
    return (await expectedIn(trial)) ?? judgeTrials(bench, undone, [check], [trial]);
  };
  const checked = await unlessSetupFails(tryNarrowly().then((narrow) => narrow ?? tryWhole()));
  // A threshold of coverage fails with no test failing.
  const hasBrokenTest = ({ tests }: Trial): boolean => !tests || tests.isIncomplete || tests.failed.length > 0;
  return checked?.filter(({ verdict }) => verdict.name === "fails" && hasBrokenTest(verdict.trial)) ?? [];
}
