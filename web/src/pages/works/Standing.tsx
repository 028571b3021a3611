import type { ReactNode } from "react";
import type { WorkView } from "../../api.ts";
import { State } from "../../components/WorkLine.tsx";
import { type Amount, inUnit, unitOf } from "../../format.ts";

const CHANGES: Record<NonNullable<WorkView["merge"]>, [label: string, look: string]> = {
  clean: ["Ready to merge", "well"],
  conflicts: ["In conflict", "waiting"],
  fails: ["Fails on its target", "waiting"],
  queued: ["Queued to merge", "well"],
  merged: ["Merged", "done"],
};

/** Once the work is done, what has become of its change says more. */
export function Standing({ work }: { work: WorkView }): ReactNode {
  if (work.isDropped) return <span className="state">Dropped</span>;
  if (!work.merge || (work.state !== "done" && work.merge !== "merged")) return <State work={work} />;
  const [label, look] = CHANGES[work.merge];
  return <span className={`state ${look}`}>{label}</span>;
}

export function costOf(spent: Amount): string {
  return inUnit(spent[unitOf(spent)], unitOf(spent));
}
