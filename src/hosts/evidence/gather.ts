// What further runs of a repository's tests show about a commit that has been checked.

import { type Finding, isOn } from "../../core/evidence.ts";
import type { Checked } from "../checks/check.ts";
import type { Bench } from "../checks/fresh-checkout.ts";
import { inspectOldTests } from "./old-tests.ts";
import { prove } from "./proof.ts";
import { type Span, subjectOf } from "./subject.ts";

export async function gatherEvidence(bench: Bench, span: Span, checked: Checked[]): Promise<Finding[]> {
  const [proof, oldTests] = [isOn("proof", bench.recipe.repo), isOn("oldTests", bench.recipe.repo)];
  const ran = checked.filter(({ check, verdict }) => check.by === "repository" && verdict.name !== "cannot-run");
  if (span.files.length === 0 || ran.length === 0 || !(proof || oldTests)) return [];
  const subject = await subjectOf(bench, span, ran);
  if (subject.prose.length === span.files.length) return [{ kind: "prose-only", text: "It changes only prose." }];
  const [aboutOld, aboutNew] = await Promise.all([
    oldTests ? inspectOldTests(subject) : [],
    proof ? prove(subject) : [],
  ]);
  return [aboutOld, aboutNew].flat();
}
