// What a host's news means for the work.
import { getAgent } from "../agent/agents.ts";
import { claimJobs, endJob, findJob, killJob, openJobs, requeueJob } from "../agent/jobs.ts";
import { post } from "../agent/mailbox.ts";
import type { JobId } from "../core/ids.ts";
import { isRepeatable, type Job, type JobResult } from "../core/jobs.ts";
import { lines, shortCommit } from "../core/text.ts";
import { isOpen, type Submission, type Work } from "../core/work.ts";
import type { Claim } from "../hosts/local-host.ts";
import type { Tx } from "../store/store.ts";
import { withdrawDecisions } from "./decisions.ts";
import { advanceDelivery, describeChecks } from "./delivery.ts";
import { failWork } from "./ending.ts";
import { getWork, updateWork } from "./items.ts";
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
    else await endJob(tx, job, { ok: false, text: lines(job.output, UNKNOWN_OUTCOME) });
  }
}

/** Does nothing if the job has ended already, as a killed one has. */
export async function finishJob(tx: Tx, id: JobId, result: JobResult): Promise<void> {
  const job = await findJob(tx, id);
  if (!job || job.state === "ended") return;
  if (job.task.kind === "submit") return finishSubmit(tx, job, job.task.result, result);
  await endJob(tx, job, result);
  if (job.agent) return;

  const work = await getWork(tx, job.work);
  const { ok, text, finding } = result;
  if (!ok) {
    const step = job.task.kind === "deliver" ? "The branch could not be delivered" : "It could not start";
    if (isOpen(work)) await failWork(tx, work, `${step}. ${text}`);
  } else if (finding?.kind === "pinned") {
    await updateWork(tx, work, { base: finding.base });
    await sendBriefing(tx, work);
  } else if (finding?.kind === "delivered") {
    await updateWork(tx, work, { delivered: { branch: finding.branch, commit: finding.commit } });
    await advanceDelivery(tx, work);
  } else {
    await updateWork(tx, work, { prepared: true });
    await post(tx, { agent: work.worker, audience: work.origin.audience, kind: "brief", text, urgency: "wake" });
  }
}

async function finishSubmit(
  tx: Tx,
  job: Job,
  doneText: string | undefined,
  { text, finding }: JobResult,
): Promise<void> {
  const work = await getWork(tx, job.work);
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
