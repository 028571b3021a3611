import { openJobs, startJob } from "../agent/jobs.ts";
import type { JobId } from "../core/ids.ts";
import type { Errand, Job } from "../core/jobs.ts";
import type { Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";

export function startErrand(tx: Tx, work: Work, errand: Errand): Promise<JobId> {
  return startJob(tx, work, null, { kind: "errand", errand });
}

export async function openErrands(tx: Tx, work: Work, kind: Errand["kind"]): Promise<Job[]> {
  return (await openJobs(tx, { work: work.id })).filter(
    ({ task }) => task.kind === "errand" && task.errand.kind === kind,
  );
}
