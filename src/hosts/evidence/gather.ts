// What further runs of a repository's tests show about a commit. Where that is safe, they run beside its checks.

import { type Finding, findingOf, isOn } from "../../core/evidence.ts";
import { anyRunOnBase, type Checked, earlierRunOn, repositoryChecks } from "../checks/check.ts";
import type { Bench } from "../checks/fresh-checkout.ts";
import { hasPlaceForCheck } from "../sandbox/command.ts";
import type { Reproduction } from "../shapes/values.ts";
import { newTestsIn, type Passed } from "./new-tests.ts";
import { inspectOldTests } from "./old-tests.ts";
import { prove } from "./proof.ts";
import type { Span } from "./span.ts";
import { type Suite, type Suites, subjectOf } from "./subject.ts";

/** A change may then have weakened them unseen, so it must not pass for routine. */
const OLD_TESTS_OFF: Finding = { kind: "old-tests-off", text: "The old tests were not tried, as that is turned off." };

export interface Occasion {
  span: Span;
  /** The checks, which have just begun. If they are refused, the further runs are given up. */
  checking: Promise<Checked[]>;
  /** Two runs at once cannot meet on a port. */
  hasOwnNetwork: boolean;
  /** It is among the checks. */
  reproduction?: Reproduction;
}

export async function gatherEvidence(bench: Bench, occasion: Occasion): Promise<Finding[]> {
  const givenUp = new AbortController();
  const gathering = gather(forExtraRuns(bench, givenUp.signal), occasion);
  const ended = Promise.allSettled([gathering]);
  try {
    await occasion.checking;
    return await gathering;
  } finally {
    givenUp.abort();
    await ended;
  }
}

/** Such runs give way to checks, show no output and ask nobody for a host. */
export function forExtraRuns(bench: Bench, until: AbortSignal): Bench {
  const signal = AbortSignal.any([bench.signal, until]);
  return { ...bench, signal, isExtra: true, onProgress: () => {}, onBlocked: () => {} };
}

async function gather(bench: Bench, { span, checking, hasOwnNetwork, reproduction }: Occasion): Promise<Finding[]> {
  const { repo } = bench.recipe;
  const checks = repositoryChecks(bench);
  const [proof, oldTests] = [isOn("proof", repo), isOn("oldTests", repo)];
  if (span.files.length === 0 || (checks.length === 0 && !reproduction) || !(proof || oldTests)) return [];
  // The runs might meet in a database outside the sandbox, and fail the check.
  if (!hasOwnNetwork || repo.ports.length + repo.hosts.length > 0 || !hasPlaceForCheck()) await checking;
  const subject = await subjectOf(bench, span, checks, reproduction?.files);
  if (subject.prose.length === span.files.length) return [{ kind: "prose-only", text: "It changes only prose." }];

  const suiteOf = (check: Suite["check"]): Suite => ({
    check,
    verdict: async () => ((await checking).find((each) => each.check.command === check.command) as Checked).verdict,
  });
  // Of the further checks, only those that report tests are run again, and not the linters.
  const suites = checks.map(suiteOf).map(async (suite, index) => {
    const isKnown = index === 0 || earlierRunOn(bench, bench.base, suite.check.command)?.tests;
    return isKnown || (await suite.verdict()).trial.tests ? suite : undefined;
  });
  const reproducing = reproduction && suiteOf({ command: reproduction.command, by: "reproduction" });
  const [aboutOld, aboutNew] = await Promise.all([
    oldTests ? inspectOldTests(subject, suites) : OLD_TESTS_OFF,
    proof ? prove(subject, reproducing ? [Promise.resolve(reproducing)] : suites) : [],
    ...suites,
  ]);
  const findings = [aboutOld, aboutNew].flat();
  if (!oldTests || subject.tests.length === 0 || !findingOf(findings, "proven")) return findings;
  return [...findings, ...newTestsIn(subject.tests, await passedIn(bench, suites))];
}

async function passedIn(bench: Bench, suites: Suites): Promise<Passed> {
  const passed: Passed = { onBase: [], onCommit: [] };
  for (const suite of await Promise.all(suites)) {
    const onCommit = (await suite?.verdict())?.trial.tests?.passed;
    if (!suite || !onCommit) continue;
    passed.onBase = passed.onBase.concat((await anyRunOnBase(bench, suite.check.command)).tests?.passed ?? []);
    passed.onCommit = passed.onCommit.concat(onCommit);
  }
  return passed;
}
