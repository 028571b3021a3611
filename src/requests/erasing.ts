// Erases a work item. Its transcripts, output and files are too many for one transaction, and follow in slices.

import { startJob } from "../agent/jobs.ts";
import { dropCalls } from "../agent/scrubbing.ts";
import { dropSuperseded, eraseChange } from "../changes/writer.ts";
import { reindex } from "../context/indexing.ts";
import { FORGOTTEN } from "../core/messages.ts";
import type { Work } from "../core/work.ts";
import { isOpen } from "../core/work.ts";
import { eraseDecision } from "../decisions/erasing.ts";
import { eraseNoticesOf } from "../notices/scrubbing.ts";
import type { Tx } from "../store/store.ts";
import { stopWork } from "../work/ending.ts";
import { eraseReports } from "../work/erasing.ts";
import { notify } from "../work/hooks.ts";
import { applyToWork, leaveStopped, markReclaimed, rewordWork } from "../work/writer.ts";

/** Stops it, and leaves only that it was, how it ended and what it cost. */
export async function eraseWork(tx: Tx, work: Work): Promise<void> {
  if (isOpen(work)) await stopWork(tx, work);
  await eraseInsideOf(tx, work, "wholly");
  for (const decision of await tx.db.selectFrom("decisions").selectAll().where("work", "=", work.id).execute())
    await eraseDecision(tx, decision);
  await eraseNoticesOf(tx, work.id);
  await eraseChange(tx, work);
  await rewordWork(tx, work, { title: FORGOTTEN, brief: FORGOTTEN });
  await applyToWork(tx, work, { type: "reworded", result: null });
  await leaveStopped(tx, new Date(), work.id);
  await notify(tx, (hooks) => hooks.erase?.(tx, work, "all"));
  await reindex(tx, [work.id]);
}

type Clearing = "wholly" | "but for its commits";

/** Of work that has ended: all that a go does not show the team. */
export async function eraseInsideOf(tx: Tx, work: Work, clearing: Clearing = "but for its commits"): Promise<void> {
  await dropCalls(tx, work.id);
  await eraseReports(tx, work.id);
  await dropSuperseded(tx, work);
  await rewordWork(tx, work, { tips: [] });
  await clearWorkspace(tx, work, clearing);
  await notify(tx, (hooks) => hooks.erase?.(tx, work, "inside"));
}

/** Of work that has ended. With its commits, a correction can still take it up again. */
export async function clearWorkspace(tx: Tx, work: Work, clearing: Clearing): Promise<void> {
  if (work.repo && !work.base) return;
  await markReclaimed(tx, work);
  await startJob(tx, work, null, { kind: "discard", keepsCommits: clearing !== "wholly" });
}
