// Accepted records and protected paths change only by an amendment. Pure.

import { matchesGlob } from "node:path";
import type { Pipeline } from "../../core/pipelines.ts";
import { ARCHITECT, CRITIC } from "../../core/pipelines.ts";
import type { RecordRef } from "../../core/records.ts";
import { citeRecord } from "../../core/records.ts";
import { listed } from "../../core/text.ts";

/** The patterns are those of .gitignore, so the last one that covers a file decides. */
export function guardedAmong(files: string[], records: RecordRef[], patterns: string[]): string[] {
  const isProtected = (file: string): boolean =>
    patterns.findLast((pattern) => covers(pattern.replace(/^!/, ""), file))?.startsWith("!") === false;
  return files.flatMap((file) => {
    const record = records.find(({ path }) => path === file);
    if (record) return `the accepted record ${citeRecord(record)}`;
    return isProtected(file) ? `the protected path ${file}` : [];
  });
}

function covers(typed: string, file: string): boolean {
  const pattern = typed.replaceAll("\\", "/").replace(/\/$/, "");
  const isFromTop = pattern.includes("/");
  const path = pattern.replace(/^\.?\//, "");
  // A folder may well be named `[id]`.
  if (`${file}/`.startsWith(`${path}/`)) return true;
  // A wildcard passes over names that start with a dot, and must not here.
  const undotted = (name: string): string => name.replaceAll(".", "\0");
  const glob = undotted(isFromTop ? path : `**/${path}`);
  return matchesGlob(undotted(file), glob) || matchesGlob(undotted(file), `${glob}/**`);
}

/** Its latest proposal has survived the adversarial review. */
export function isAmendment(pipeline: Pipeline | null): boolean {
  const debate = pipeline?.endings.filter(({ role }) => role === ARCHITECT || role === CRITIC) ?? [];
  const [proposal, review] = debate.slice(-2);
  return proposal?.role === ARCHITECT && review?.role === CRITIC && review.passed;
}

export function refusalOver(names: string[]): string {
  return (
    `It changes ${listed(names.slice(0, 10))}, which only an amendment may do. Undo that part. ` +
    "If the task cannot be done without it, report `abandoned` and name it: the person can then ask for an amendment."
  );
}
