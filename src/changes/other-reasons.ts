// Where a commit's risk stands above its findings, a reason that a finding explains would be said twice. Pure.

import { pointsOf } from "../core/change-wording.ts";
import type { Revision } from "../core/changes.ts";
import type { Finding } from "../core/evidence.ts";
import { riskOf } from "./risk.ts";

const OPPOSITES: Partial<Record<Finding["kind"], Finding["kind"]>> = { unproven: "proven", unreviewed: "reviewed" };

/** The reasons for its risk that would remain if all were well with the findings that are shown. */
export function reasonsBeyondFindings(
  revision: Revision,
  isTainted: boolean,
  isShown: (finding: Finding) => boolean = () => true,
): string[] {
  const findings = revision.findings.flatMap((finding) => {
    if (!isShown(finding) || !isWarning(finding)) return finding;
    const opposite = OPPOSITES[finding.kind];
    return opposite ? { ...finding, kind: opposite } : [];
  });
  const remaining = riskOf({ ...revision, findings }, isTainted).reasons;
  return riskOf(revision, isTainted).reasons.filter((reason) => remaining.includes(reason));
}

const REASSURING: Finding["kind"][] = ["proven", "prose-only", "tests-only", "seen", "reviewed", "lines-tried"];

/** It has a sentence of its own among a change's warnings. */
export function isWarning(finding: Finding): boolean {
  return !REASSURING.includes(finding.kind) && pointsOf([finding]).length > 0;
}
