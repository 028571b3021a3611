// Whether a change's tests fail without its source.

import { nameSome } from "../../core/change-wording.ts";
import type { Finding } from "../../core/evidence.ts";
import { type Checked, earlierRunOn, runOnCommit } from "../checks/check.ts";
import { flakyTestsOf } from "../checks/flaky.ts";
import { unlessSetupFails } from "../checks/fresh-checkout.ts";
import { layOver } from "../git/three-way.ts";
import type { Trial } from "../templates/trial.ts";
import { titleOf, withoutSuites } from "./lost-tests.ts";
import type { Subject } from "./subject.ts";

export async function prove(subject: Subject): Promise<Finding> {
  const { bench, base, commit, suites, tests, source } = subject;
  if (!tests.some(({ after }) => after !== undefined)) return proveByOldTests(subject);
  if (source.length === 0) return { kind: "tests-only", text: "It changes tests, and no source." };

  const withoutSource = await layOver(bench.results, commit, { commit: base, files: source });
  const commands = suites.map(({ check }) => check.command);
  const trials = await unlessSetupFails(runOnCommit(bench, withoutSource, commands));
  if (!trials) return unproven("setup fails without its source, so its tests could not be tried there");
  for (const [index, suite] of suites.entries()) {
    const proof = proofIn(subject, suite, trials[index] as Trial);
    if (proof) return proof;
  }
  return unproven(
    trials.every(({ ok }) => ok)
      ? "its tests pass without its source too"
      : "no test was seen to fail without its source and pass with it",
  );
}

/** Without its source, it is its base. */
function proveByOldTests(subject: Subject): Finding {
  const { bench, suites, source, settings } = subject;
  for (const suite of source.length > 0 && settings.length === 0 ? suites : []) {
    const onBase = earlierRunOn(bench, bench.base, suite.check.command);
    const proof = onBase && proofIn(subject, suite, onBase);
    if (proof) return proof;
  }
  return unproven("it comes with no test");
}

function proofIn({ bench }: Subject, { verdict }: Checked, without: Trial): Finding | undefined {
  if (without.ok || without.isKilled || without.isMissing) return undefined;
  const passed = new Set(verdict.trial.tests?.passed).difference(flakyTestsOf(bench.recipe.source));
  const named = withoutSuites(without.tests?.failed ?? []).filter((test) => passed.has(test));
  if (named.length > 0)
    return proven(`${nameSome(named.map(titleOf), 3)} ${named.length > 1 ? "fail" : "fails"} without its source`);
  if (verdict.name !== "passes") return undefined;
  if (!verdict.trial.tests) return proven("the check fails without its source. It names no tests");
  if (without.tests && !without.tests.isIncomplete) return undefined;
  return proven("without its source, its tests cannot be loaded or compiled. No assertion was seen to fail");
}

function proven(how: string): Finding {
  return { kind: "proven", text: `Proven: ${how}.` };
}

function unproven(why: string): Finding {
  return { kind: "unproven", text: `Unproven: ${why}.` };
}
