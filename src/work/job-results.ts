// What a host's news means for the work.
import { getAgent } from "../agent/agents.ts";
import { claimJobs, endJob, findJob, killJob, openJobs, requeueJob } from "../agent/jobs.ts";
import { post } from "../agent/mailbox.ts";
import type { JobId } from "../core/ids.ts";
import { type Finding, isRepeatable, type Job, type JobResult } from "../core/jobs.ts";
import { lines, shortCommit } from "../core/text.ts";
import { isOpen, labelOf, type Submission, type Work } from "../core/work.ts";
import type { Claim } from "../hosts/local-host.ts";
import { postNotice } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";
import { withdrawDecisions } from "./decisions.ts";
import { advanceDelivery, describeChecks } from "./delivery.ts";
import { failWork } from "./ending.ts";
import { getWork, updateWork } from "./items.ts";
import { rouse } from "./queue.ts";
import { sendBriefing } from "./start.ts";

const UNKNOWN_OUTCOME =
  "[Drover restarted while this ran, so its outcome is unknown: it may have done nothing, part or all. " +
  "Its processes are gone. Check before you run it again.]";

export async function claim(tx: Tx, host: string): Promise<Claim[]> {
  const claims: Claim[] = [];
  for (const job of await claimJobs(tx, host)) claims.push({ job, work: await getWork(tx, job.work) });
  return claims;
}

/** After a restart. Nothing with an effect is run again blindly; a job that never started simply starts. */
export async function recoverJobs(tx: Tx, host: string): Promise<void> {
  for (const job of await openJobs(tx, { host })) {
    if (job.state === "queued") continue;
    if (isRepeatable(job.task)) await requeueJob(tx, job.id);
    else await finishJob(tx, job.id, { ok: false, text: lines(job.output, UNKNOWN_OUTCOME) });
  }
}

/** Does nothing if the job has ended already, as a killed one has. */
export async function finishJob(tx: Tx, id: JobId, result: JobResult): Promise<void> {
  const job = await findJob(tx, id);
  if (!job || job.state === "ended") return;
  const work = await getWork(tx, job.work);
  if (job.agent) await rouse(tx, work);
  if (job.task.kind === "submit") return finishSubmit(tx, work, job, job.task.result, result);
  await endJob(tx, job, result);
  if (job.agent) return;
  if (result.finding) return takeFinding(tx, work, result.finding);
  const step = job.task.kind === "deliver" ? "The branch could not be delivered" : "It could not start";
  if (isOpen(work)) await failWork(tx, work, `${step}. ${result.text}`);
}

/** From a job that code started. */
async function takeFinding(tx: Tx, work: Work, finding: Finding): Promise<void> {
  switch (finding.kind) {
    case "pinned":
      await updateWork(tx, work, { base: finding.base });
      return sendBriefing(tx, work);
    case "prepared":
      await updateWork(tx, work, { prepared: true });
      return post(tx, {
        agent: work.worker,
        audience: work.origin.audience,
        kind: "brief",
        text: finding.notes,
        urgency: "wake",
      });
    case "delivered": {
      await updateWork(tx, work, { delivered: { branch: finding.branch, commit: finding.commit } });
      if (isOpen(work)) return advanceDelivery(tx, work);
      const lead = `${labelOf(work)} was already being delivered when it ended. Its branch is \`${finding.branch}\`.`;
      return postNotice(tx, { kind: "answer", to: work.origin, work: work.id, lead });
    }
    case "submitted":
      throw new Error("Only a Worker submits");
  }
}

async function finishSubmit(
  tx: Tx,
  work: Work,
  job: Job,
  doneText: string | undefined,
  { text, finding }: JobResult,
): Promise<void> {
  if (finding?.kind !== "submitted") {
    await updateWork(tx, work, { submission: null });
    const refusal =
      doneText === undefined ? "Nothing will be delivered yet." : "`done` is refused, and the work goes on.";
    return endJob(tx, job, { ok: false, text: `${refusal} ${text}` }, "wake");
  }
  // A `done` that other mail overtook was said without that news, so the Worker must say it again.
  const isDone = doneText !== undefined && (await getAgent(tx, work.worker)).awaiting === job.id;
  await endJob(tx, job, { ok: true, text: describeSubmission(finding.submission, isDone) }, "wake");
  await updateWork(tx, work, { submission: finding.submission, result: isDone ? doneText : null });
  if (isDone) await settleDown(tx, work);
  await advanceDelivery(tx, work);
}

/** The Worker has said its last word, so nothing of its own may go on running or waiting. */
async function settleDown(tx: Tx, work: Work): Promise<void> {
  for (const job of await openJobs(tx, { agent: work.worker })) await killJob(tx, job, "the work was done");
  await updateWork(tx, work, { question: null });
  await withdrawDecisions(tx, work, ["question", "network"]);
}

function describeSubmission({ commit, checks }: Submission, isDone: boolean): string {
  const checked = `${commit ? `Commit ${shortCommit(commit)} is ready. ` : ""}${describeChecks(checks)}`;
  return isDone ? `Accepted. ${checked}` : `${checked} Report \`done\` when nothing is left to do.`;
}
