// How each change can be seen, as its Worker has said.

import { killJob, openJobs } from "../../agent/jobs.ts";
import { revisionOf } from "../../core/changes.ts";
import { Refusal } from "../../core/errors.ts";
import { type EvidencePart, isOn } from "../../core/evidence.ts";
import { type Showing, showing } from "../../core/showing.ts";
import { canDeliver, type Work } from "../../core/work.ts";
import type { ReportField } from "../../roles/common/slots.ts";
import type { Tx } from "../../store/store.ts";
import { repoOfWork } from "../../work/repos.ts";

export const seeField: ReportField<Showing> = {
  name: "see",
  schema: showing.describe(
    "With `done`, if people will look at the change (a page, a command's output): code runs this on the base and on your commit, and shows both",
  ),
  async take({ db }, work, how) {
    if (!canDeliver(work))
      throw new Refusal(
        "invalid",
        "`see` is for a change to a repository. Report without it, and use `show` for files.",
      );
    await db
      .insertInto("showings")
      .values({ work: work.id, how, revision: revisionOf(work.change)?.id ?? null })
      .onConflict((same) => same.column("work").doUpdateSet({ how }))
      .execute();
  },
};

/** Nothing if this use of it is turned off for the repository. */
export async function showingFor(tx: Tx, work: Work, part: EvidencePart): Promise<Showing | undefined> {
  const row = await tx.db.selectFrom("showings").select("how").where("work", "=", work.id).executeTakeFirst();
  return row && isOn(part, (await repoOfWork(tx, work)) ?? {}) ? row.how : undefined;
}

export async function endJobs(tx: Tx, work: Work, kinds: ("capture" | "serve")[], why: string): Promise<void> {
  for (const job of await openJobs(tx, { work: work.id })) {
    if (!kinds.some((kind) => kind === job.task.kind)) continue;
    await killJob(tx, job, why);
    tx.signal("work");
  }
}
