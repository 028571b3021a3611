// Changes, as people read them. The console shares this, so it imports nothing that needs Node.

import type { DecisionView, Warnings, WorkView } from "./shapes.ts";

const MOST_NUMBERS = 10;
const LIST = new Intl.ListFormat("en-GB");

export function describeMerge({
  merge,
  target = "its target",
  isMending,
  mergeWaitsFor,
}: WorkView): string | undefined {
  const standing = {
    clean: `clean against ${target}`,
    conflicts: `conflicts with ${target}`,
    fails: `fails on ${target}`,
    queued: `queued for ${target}`,
    merged: `merged into ${target}`,
  };
  return merge && `${standing[merge]}${isMending ? ", being fixed" : ""}${mergeWaitsFor ? ` (${mergeWaitsFor})` : ""}`;
}

/** Such as "#1 and #2 merge and pass together. #7 conflicts with #4." */
export function describeTogether(changes: WorkView[]): string {
  const numbersOf = (isOne: (change: WorkView) => boolean | undefined): string[] =>
    changes.filter(isOne).map(({ number }) => `#${number}`);
  const passing = numbersOf(({ together }) => together === "passes");
  const others = changes.flatMap(({ number, together, rivals }) => {
    if (together === "fails") return `#${number} fails with them.`;
    return together === "conflicts"
      ? `#${number} conflicts with ${LIST.format(numbersOf(({ id }) => rivals?.includes(id))) || "them"}.`
      : [];
  });
  const lead =
    passing.length > 1
      ? `${LIST.format(passing)} merge and pass together.`
      : others.length > 0 && passing[0] && `${passing[0]} passes.`;
  return [lead, ...others].filter(Boolean).join(" ");
}

/** Such as "#1 and #2 are delivered, and wait for your merge." */
export function describeAwaitedMerges(changes: WorkView[]): string {
  const numbers = changes.slice(0, MOST_NUMBERS).map(({ number }) => `#${number}`);
  const more = changes.length > MOST_NUMBERS ? [`${changes.length - MOST_NUMBERS} more`] : [];
  return `${LIST.format([...numbers, ...more])} ${changes.length === 1 ? "is delivered, and waits" : "are delivered, and wait"} for your merge.`;
}

/** Open and failed work have lists of their own. */
export function isAtRest({ state }: WorkView): boolean {
  return state === "done" || state === "stopped" || state === "abandoned";
}

/** Of a decision on a commit: `merge` only for those who may say it, and `no` last. */
export function optionsToShow({ options, commit, mayMerge }: DecisionView): string[] {
  if (!commit) return options;
  const shown = options.filter((option) => option !== "merge" || mayMerge);
  return shown.toSorted((one, other) => Number(one === "no") - Number(other === "no"));
}

/** Such as "2 files, +10 −3" or "2 files, +90 −3 (13 lines to read)". */
export function describeSize({ size: { files, added, removed }, linesFolded, risk }: Warnings): string {
  const left = added + removed - linesFolded;
  const toRead = linesFolded > 0 && risk === "read" ? ` (${left} ${left === 1 ? "line" : "lines"} to read)` : "";
  return `${files} ${files === 1 ? "file" : "files"}, +${added} −${removed}${toRead}`;
}

/** For the line above its `points`. */
export function describeReasons({ otherReasons: reasons }: Warnings): string {
  return reasons.length > 0 ? `I${reasons.join("; ").slice(1)}.` : "";
}
