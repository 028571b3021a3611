// The pull request of a change that stands on another goes into that one's branch, until that one is merged.

import { sql } from "kysely";
import { endJob } from "../agent/jobs.ts";
import { branchNameOf, type Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { getWork, selectWork } from "../store/work.ts";
import { startErrand } from "../work/errands.ts";
import { jobHandler } from "../work/job-handlers.ts";
import { parentsToLand } from "./stacks.ts";
import { setPull } from "./writer.ts";

export const STACK_JOBS = [
  jobHandler("retarget", {
    // If it has failed, it is done again before a merge.
    async onResult(tx, work, job, result) {
      await endJob(tx, job, result);
      const [{ finding }, { pull }] = [result, work.change];
      if (finding?.kind === "retargeted" && pull) await setPull(tx, work, { ...pull, baseBranch: finding.baseBranch });
    },
  }),
];

/** The branch that its pull request is opened into. */
export async function baseBranchOf(tx: Tx, work: Work): Promise<string | undefined> {
  const { base, change } = work;
  const [parent] = await parentsToLand(tx, work);
  if (parent) return parent.change.pull?.branch ?? branchNameOf(parent);
  const place = change.parents[0] && (await getWork(tx, change.parents[0])).change.landed?.place;
  return place ?? change.target?.branch ?? base?.branch;
}

/** Or else a person could merge one of them into a branch that leads nowhere any more. */
export async function retargetChildren(tx: Tx, { id, change: { pull } }: Work): Promise<void> {
  const children = await selectWork(tx)
    .where(sql<boolean>`work.id in (select work from changes
      where pull ->> 'state' = 'open' and pull ->> 'baseBranch' = ${pull?.branch ?? ""})`)
    .execute();
  for (const child of children) {
    const [on, own] = [child.repo?.forge, child.change.pull];
    if (!on || !own || !pull) continue;
    const other = (await parentsToLand(tx, child)).find(
      (parent) => parent.id !== id && parent.change.pull?.state === "open",
    );
    const to = other?.change.pull?.branch ?? pull.baseBranch;
    if (child.change.parents.includes(id))
      await startErrand(tx, child, { kind: "retarget", on, number: own.number, from: pull.branch, to });
  }
}
