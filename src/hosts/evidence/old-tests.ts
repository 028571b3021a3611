// Whether the base's tests still run, and still hold on the new source.

import { nameSome } from "../../core/change-wording.ts";
import type { Finding } from "../../core/evidence.ts";
import { anyRunOnBase, type Checked, checkCommit, earlierRunOn } from "../checks/check.ts";
import { unlessSetupFails } from "../checks/fresh-checkout.ts";
import { layOver, scaffold, withFiles } from "../git/three-way.ts";
import type { Trial } from "../templates/trial.ts";
import { lapsesBetween, withOldSettings } from "./check-settings.ts";
import { countAssertions, cutsShort, type Edit, excerptOf, losingAssertions, removesLines } from "./edits.ts";
import { lostTests, titleOf } from "./lost-tests.ts";
import type { Subject } from "./subject.ts";

const MOST_FILES = 100;

export async function inspectOldTests(subject: Subject): Promise<Finding[]> {
  const { suites, courses, tests, settings } = subject;
  const old = tests.filter(({ before }) => before !== undefined);
  const [broken, ...lapsesOfSuites] = await Promise.all([
    failuresWithout(subject, [...tests, ...settings]),
    ...suites.map((suite) => lapsesOf(subject, suite)),
  ]);
  const isBroken = broken.length > 0;
  const isHiddenBySettings =
    isBroken && settings.length > 0 && (old.length === 0 || (await failsUnderOldSettings(subject)));
  const lapses = [
    ...courses.flatMap(({ before, after }) => lapsesBetween(before, after)),
    ...lapsesOfSuites.flat(),
    isHiddenBySettings && "With the check's old settings, it fails.",
    isBroken && old.length === 0 && settings.length === 0 && "Without the test files that it adds, the old tests fail.",
    isBroken && old.some(cutsShort) && "An old test now ends early, and fails as it was.",
  ].filter((lapse) => lapse !== false);

  const suspects = old.some(removesLines) ? old.filter(removesLines) : old;
  const altered = isBroken && !isHiddenBySettings ? suspects : losingAssertions(tests);
  const names = broken.flatMap(({ verdict }) => (verdict.name === "fails" ? verdict.tests.map(titleOf) : []));
  const text = isBroken
    ? `As they were, the tests fail on the new source${names.length > 0 ? `: ${nameSome(names, 3)}` : ""}.`
    : "An assertion was altered or removed, though the tests pass as they were.";
  return [
    ...[...new Set(lapses)].map((text): Finding => ({ kind: "tests-weakened", text })),
    ...altered
      .slice(0, MOST_FILES)
      .map((edit): Finding => ({ kind: "tests-changed", path: edit.path, text, excerpt: excerptOf(edit) })),
    ...settings.slice(0, MOST_FILES).map(
      (edit): Finding => ({
        kind: "check-changed",
        path: edit.path,
        text: "It decides how the check runs.",
        excerpt: excerptOf(edit),
      }),
    ),
  ];
}

/** How a suite's own run shows that it does less than on the base, as sentences. */
async function lapsesOf({ bench, tests, settings }: Subject, { check, verdict }: Checked): Promise<string[]> {
  const { ok, tests: now } = verdict.trial;
  const isTouched = tests.length + settings.length > 0;
  const isReporting = now ?? earlierRunOn(bench, bench.template.record.commit, check.command)?.tests;
  // A run that is known to be cut short takes a go of its own already.
  if ((!isReporting && !isTouched) || (!ok && now?.isIncomplete)) return [];
  const onBase = await anyRunOnBase(bench, check.command);
  if (!onBase.tests) {
    const [before, after] = [tests.map(({ before }) => before), tests.map(({ after }) => after)];
    const isEmptied =
      tests.some((edit) => edit.after === undefined) && tests.every((edit) => edit.before !== undefined);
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
async function failsUnderOldSettings(subject: Subject): Promise<boolean> {
  for (const { check, verdict } of await failuresWithout(subject, subject.settings)) {
    const passed = new Set((await anyRunOnBase(subject.bench, check.command)).tests?.passed);
    if (passed.size === 0 || verdict.trial.tests?.failed.some((test) => passed.has(test))) return true;
  }
  return false;
}

/** The suites that fail once these edits are undone. */
async function failuresWithout(
  { bench, base, commit, suites, source, manifests }: Subject,
  edits: Edit[],
): Promise<Checked[]> {
  if (edits.length === 0 || source.length + manifests.length === 0) return [];
  const { results } = bench;
  const partly = new Map<string, string>();
  for (const edit of edits) {
    const text = withOldSettings(edit);
    if (text !== undefined) partly.set(edit.path, text);
  }
  const files = edits.flatMap(({ path }) => (partly.has(path) ? [] : path));
  const tree = await withFiles(results, await layOver(results, commit, { commit: base, files }), partly);
  const checks = suites.map(({ check }) => check);
  const checked = await unlessSetupFails(checkCommit(bench, await scaffold(results, tree, commit), checks));
  // A threshold of coverage fails with no test failing.
  const hasBrokenTest = ({ tests }: Trial): boolean => !tests || tests.isIncomplete || tests.failed.length > 0;
  return checked?.filter(({ verdict }) => verdict.name === "fails" && hasBrokenTest(verdict.trial)) ?? [];
}
