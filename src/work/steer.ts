import { killJob, openJobs } from "../agent/jobs.ts";
import { post } from "../agent/mailbox.ts";
import type { Mail } from "../core/agents.ts";
import { isOpen, type Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { withdrawDecisions } from "./decisions.ts";
import { askForGo } from "./delivery.ts";
import { updateWork } from "./items.ts";
import { requeue } from "./queue.ts";

/** The Worker hears it at once. It answers any open question, and reopens work that has finished. */
export async function steerWork(tx: Tx, work: Work, text: string, source: Mail["source"]): Promise<void> {
  const { audience } = work.origin;
  await post(tx, { agent: work.worker, audience, kind: "correction", source, text, urgency: "interrupt" });

  // What was made before the change of mind must not be delivered as the answer to it.
  await updateWork(tx, work, { question: null, submission: null, result: null });
  for (const job of await openJobs(tx, { work: work.id })) {
    if (job.task.kind === "submit" || (job.task.kind === "deliver" && job.state === "queued"))
      await killJob(tx, job, "a new message came, so report `done` again once you have acted on it");
  }
  await withdrawDecisions(tx, work, ["question"]);
  await askForGo(tx, work);
  if (!isOpen(work) || work.waitingOn === "go" || work.waitingOn === "question") await requeue(tx, work);
}
