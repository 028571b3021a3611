// Whether a change's tests fail without its source.

import { nameSome } from "../../core/change-wording.ts";
import type { Finding } from "../../core/evidence.ts";
import { isManifest } from "../../core/paths.ts";
import { anyRunOnBase, type Checked, earlierRunOn, runOnCommit } from "../checks/check.ts";
import { flakyTestsOf } from "../checks/flaky.ts";
import { unlessSetupFails } from "../checks/fresh-checkout.ts";
import { layOver } from "../git/three-way.ts";
import type { Trial } from "../templates/trial.ts";
import { wordsOf } from "./edits.ts";
import { titleOf, withoutSuites } from "./lost-tests.ts";
import type { Subject } from "./subject.ts";

export async function prove(subject: Subject): Promise<Finding> {
  const { bench, base, commit, suites, tests, source } = subject;
  const hasTests = tests.some(({ after }) => after !== undefined);
  if (hasTests && source.length === 0) return { kind: "tests-only", text: "It changes tests, and no source." };
  // A test that was failing already may prove it.
  const isBaseRed = suites.some(({ check }) => earlierRunOn(bench, base, check.command)?.ok === false);
  const noTest = unproven("it comes with no test");
  if (source.length === 0 || !(hasTests || isBaseRed)) return noTest;

  const withoutSource = await layOver(bench.results, commit, { commit: base, files: source });
  const commands = suites.map(({ check }) => check.command);
  const trials = await unlessSetupFails(runOnCommit(bench, withoutSource, commands));
  if (!trials) return unproven("setup fails without its source, so its tests could not be tried there");
  for (const [index, suite] of suites.entries()) {
    const proof = await proofIn(subject, suite, withoutSource, trials[index] as Trial);
    if (proof) return proof;
  }
  if (!hasTests) return noTest;
  return unproven(
    trials.every(({ ok }) => ok)
      ? "its tests pass without its source too"
      : "no test was seen to fail without its source and pass with it",
  );
}

async function proofIn(
  { bench, manifests }: Subject,
  { check: { command }, verdict }: Checked,
  withoutSource: string,
  without: Trial,
): Promise<Finding | undefined> {
  if (without.ok || without.isKilled || without.isMissing) return undefined;
  const runAgain = async (): Promise<Trial> =>
    (await runOnCommit(bench, withoutSource, [command], { isRepeat: true }))[0] as Trial;
  const report = verdict.trial.tests;
  if (!report)
    return verdict.name === "passes" && !without.tests && !(await runAgain()).ok
      ? proven("the check fails without its source. It names no tests")
      : undefined;

  const failed = new Set(withoutSuites(without.tests?.failed ?? [])).intersection(new Set(report.passed));
  const onBase = (await anyRunOnBase(bench, command)).tests;
  const added = failed.difference(new Set([...(onBase?.passed ?? []), ...(onBase?.failed ?? [])]));
  if (added.size > 0) return provenBy(added);
  // An old test may have failed by chance.
  const steady = failed.difference(flakyTestsOf(bench.recipe.source));
  const twice = steady.size > 0 ? steady.intersection(new Set((await runAgain()).tests?.failed)) : steady;
  if (twice.size > 0) return provenBy(twice);
  // The old source may only lack a dependency that the change has dropped.
  const isBereft = manifests.some(
    ({ path, before, after }) => isManifest(path) && !wordsOf(before).isSubsetOf(wordsOf(after)),
  );
  return (without.tests?.isIncomplete ?? true) && !report.isIncomplete && !isBereft
    ? proven("without its source, its tests cannot be loaded or compiled. No assertion was seen to fail")
    : undefined;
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
