// Which files of a change are marked for reading, and which are folded. Pure.

import type { Revision } from "../core/changes.ts";
import { findingOf, type Risk } from "../core/evidence.ts";
import { linesChangedIn, splitPatch } from "../core/patches.ts";

/** New tests that Drover has run and a Reviewer has read, unless there is any doubt about them or the change. */
export function foldedTestsOf({ findings }: Pick<Revision, "findings">, { level }: Risk): string[] {
  if (level === "sensitive" || !findingOf(findings, "reviewed")) return [];
  const { added = [], others = [] } = Object.groupBy(findings, ({ kind }) =>
    kind === "new-tests" ? "added" : "others",
  );
  const pointedTo = new Set(others.map(({ path }) => path));
  return added.flatMap(({ path }) => (path && !pointedTo.has(path) ? path : []));
}

/** How many of its changed lines are in generated files, or in folded tests. */
export function linesFoldedIn(revision: Revision, risk: Risk): number {
  const generated = revision.findings.filter(({ kind }) => kind === "generated").map(({ path }) => path);
  const folded = new Set([...generated, ...foldedTestsOf(revision, risk)]);
  const files = folded.size > 0 ? splitPatch(revision.diff).filter(({ path }) => folded.has(path)) : [];
  return files.reduce((sum, { body }) => sum + linesChangedIn(body), 0);
}
