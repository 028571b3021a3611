// Work whose check still fails, taken as a draft because a person asks for that. No model is on this path.

import { endJob, openJobs, startJob } from "../agent/jobs.ts";
import { Refusal } from "../core/errors.ts";
import type { JobResult } from "../core/jobs.ts";
import type { Work } from "../core/work.ts";
import { canDeliver, isOpen, labelOf, recipientOf } from "../core/work.ts";
import { postNotice } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";
import { lastSubmitOf, stopWork } from "../work/ending.ts";
import { requireUnmerged } from "../work/items.ts";
import type { JobOf } from "../work/job-handlers.ts";
import { kindOf } from "../work/kinds.ts";
import { applyToWork } from "../work/writer.ts";
import { passGates } from "./gates.ts";
import { takeSubmission } from "./submitting.ts";
import { dropApprovals } from "./writer.ts";

const RESULT = "Its Worker did not finish. This is the work as it stood when it was asked for as a draft.";

export async function askForDraft(tx: Tx, work: Work): Promise<string> {
  const refuse = (why: string): Refusal => new Refusal("conflict", `${labelOf(work)} ${why}`);
  requireUnmerged(work);
  if (!canDeliver(work) || !work.base) throw refuse("has no change to deliver.");
  if (work.result !== null || work.state === "done") throw refuse("is finished, so it needs no draft.");
  if ((await kindOf(tx, work).mayDeliver?.(tx, work)) === false)
    throw refuse(`has not been through all its stages. \`drover checkout ${work.number}\` gives you a copy of it.`);
  if (isOpen(work)) await stopWork(tx, work);
  const { task } = (await lastSubmitOf(tx, work)) ?? {};
  const ownCheck = task?.kind === "submit" ? task.ownCheck : undefined;
  if (!(await openJobs(tx, { work: work.id })).some(({ task }) => task.kind === "submit-as-is"))
    await startJob(tx, work, null, { kind: "submit-as-is", ownCheck });
  return `${labelOf(work)} is being checked as it stands. You will get its diff, and a go delivers it as a draft.`;
}

export async function finishDraft(tx: Tx, work: Work, job: JobOf<"submit-as-is">, result: JobResult): Promise<void> {
  await endJob(tx, job, { ok: result.ok, text: result.text });
  // Somebody has taken it up again meanwhile.
  if (isOpen(work)) return;
  const decline = (why: string): Promise<void> => {
    const lead = `${labelOf(work)} cannot be delivered as a draft.`;
    return postNotice(tx, {
      kind: "failure",
      to: recipientOf(work),
      work: work.id,
      lead,
      body: why,
      tainted: work.tainted,
    });
  };
  const { finding } = result;
  if (finding?.kind !== "submitted") return decline(result.text);
  if (finding.submission.files.length === 0) return decline("It has changed nothing.");
  const passed = await passGates(tx, work, finding.ownFiles, true);
  if ("refusal" in passed) return decline(passed.refusal);
  // An earlier go was for finished work.
  await dropApprovals(tx, work);
  finding.submission.findings.push(...((await kindOf(tx, work).knownFaults?.(tx, work)) ?? []));
  await takeSubmission(tx, work, finding, passed.gate, true);
  await applyToWork(tx, work, { type: "reworded", result: RESULT });
  await applyToWork(tx, work, { type: "resumed" });
}
