// What a checked commit means for its work.

import { getAgent } from "../agent/agents.ts";
import { endJob, killJob, openJobs } from "../agent/jobs.ts";
import { dropResults } from "../agent/mailbox.ts";
import type { Bounds } from "../cluster/bounds.ts";
import { isSpeculative } from "../core/guesses.ts";
import type { Job, JobResult } from "../core/jobs.ts";
import { shortCommit } from "../core/text.ts";
import type { Submission, Work } from "../core/work.ts";
import { withdrawDecisions } from "../decisions/decisions.ts";
import { guardedAmong, isAmendment, refusalOver } from "../features/governance/guard.ts";
import { concludeGuess } from "../features/guesses/surfacing.ts";
import { passStage } from "../features/pipelines/stages.ts";
import { updatePipeline } from "../features/pipelines/turning.ts";
import type { Tx } from "../store/store.ts";
import { updateWork } from "../work/items.ts";
import { noteChanged } from "../work/neighbours.ts";
import { advanceDelivery } from "./delivery.ts";
import { replaceDownloads } from "./downloads.ts";
import { describeChecks } from "./facts.ts";

/** `doneText` is given where it is the check behind `done`. */
export async function finishSubmit(
  tx: Tx,
  work: Work,
  job: Job,
  doneText: string | undefined,
  { text, finding }: JobResult,
  bounds: Bounds,
): Promise<void> {
  const patterns = bounds.protectedIn.get(work.repo?.name ?? "") ?? [];
  const names = finding?.kind === "submitted" ? guardedAmong(finding.ownFiles, work.records, patterns) : [];
  const allowed = isAmendment(work.pipeline) ? (work.pipeline?.amends ?? names) : [];
  const forbidden = names.filter((name) => !allowed.includes(name));
  // A later check will tell the Worker all that this one could.
  const latest = (await openJobs(tx, { work: work.id })).findLast(({ task }) => task.kind === "submit");
  const byMail = latest?.id === job.id ? "wake" : "never";
  if (finding?.kind !== "submitted" || forbidden.length > 0) {
    await updateWork(tx, work, { submission: null });
    const refusal =
      doneText === undefined ? "Nothing will be delivered yet." : "`done` is refused, and the work goes on.";
    return endJob(
      tx,
      job,
      { ok: false, text: `${refusal} ${forbidden.length > 0 ? refusalOver(forbidden) : text}` },
      byMail,
    );
  }
  const seconders = bounds.people.filter((id) => id !== work.origin.person.id);
  const submission = { ...finding.submission, ...(names.length > 0 && { guarded: { names, seconders } }) };
  // A `done` that other mail overtook was said without that news, so the Worker must say it again.
  const isDone = doneText !== undefined && (await getAgent(tx, work.worker)).awaiting === job.id;
  await endJob(tx, job, { ok: true, text: describeSubmission(submission, isDone) }, byMail);
  await updateWork(tx, work, { submission, result: isDone ? doneText : null });
  if (finding.base && work.base) await updateWork(tx, work, { base: { ...work.base, commit: finding.base } });
  if (isDone && names.length > 0) await updatePipeline(tx, work, { amends: allowed });
  await replaceDownloads(tx, work.id, finding.downloads);
  await noteChanged(tx, work, submission.files);
  if (!isDone) return advanceDelivery(tx, work);

  await settleDown(tx, work);
  if (isSpeculative(work)) await concludeGuess(tx, work, doneText, bounds.mostLines);
  else await (work.pipeline ? passStage(tx, work, doneText) : advanceDelivery(tx, work));
}

/** The Worker has said its last word, so nothing of its own may go on running or waiting. */
async function settleDown(tx: Tx, work: Work): Promise<void> {
  await dropResults(tx, work.worker);
  for (const job of await openJobs(tx, { agent: work.worker })) await killJob(tx, job, "the work was done");
  await updateWork(tx, work, { question: null });
  await withdrawDecisions(tx, work, ["question", "network", "tool"]);
}

function describeSubmission({ commit, checks }: Submission, isDone: boolean): string {
  const checked = `${commit ? `Commit ${shortCommit(commit)} is ready. ` : ""}${describeChecks(checks)}`;
  return isDone ? `Accepted. ${checked}` : `${checked} Report \`done\` when nothing is left to do.`;
}
