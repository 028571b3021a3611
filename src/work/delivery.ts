// One yes per task: code delivers a commit once it has both a go and passed checks, in either order.
import { openJobs, startJob } from "../agent/jobs.ts";
import type { Decision } from "../core/messages.ts";
import { fenced, paragraphs, shortCommit } from "../core/text.ts";
import { isOpen, labelOf, type Submission, type Work } from "../core/work.ts";
import { preview } from "../notices/density.ts";
import { postNotice } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";
import {
  about,
  closeDecision,
  GO_OR_NO,
  howToAnswer,
  openDecision,
  openDecisions,
  rewordDecision,
  withdrawDecisions,
} from "./decisions.ts";
import { listDownloads } from "./downloads.ts";
import { endWork } from "./ending.ts";
import { describeChecks, describeOldFailures, describeResult } from "./facts.ts";
import { type Clearance, canDeliver, clearance, isUndelivered } from "./go.ts";
import { moveTo, updateWork } from "./items.ts";

/** Leaves the work with an open decision that shows no diff, if it needs one, and else with none. */
export async function askForGo(tx: Tx, work: Work): Promise<void> {
  if (!canDeliver(work) || work.go) return withdrawDecisions(tx, work, ["delivery"]);
  await showDecision(tx, work, undefined, `Deliver ${labelOf(work)} as a branch once its checks pass?`);
}

export async function giveGo(tx: Tx, work: Work, commit: string | undefined): Promise<void> {
  await updateWork(tx, work, {
    go: true,
    approvedCommit: commit ?? work.approvedCommit,
    audience: audienceAfterGo(work),
  });
  await advanceDelivery(tx, work);
}

export function audienceAfterGo({ audience }: Pick<Work, "audience">): Work["audience"] {
  return audience === "public" ? "public" : "team";
}

/** Takes the next step that the work's state allows. Safe to call at any time. */
export async function advanceDelivery(tx: Tx, work: Work): Promise<void> {
  const { submission, result } = work;
  if (!submission || !isOpen(work) || work.waitingOn === "pause") return;
  if (!isUndelivered(work, submission)) {
    if (result === null) return;
    const downloads = (await listDownloads(tx, work.id)).map(({ path }) => path);
    const facts = describeResult(work, submission, downloads) || null;
    return endWork(tx, work, { kind: work.intent === "think" ? "answer" : "done", text: result, facts });
  }
  const verdict = clearance(work, submission);
  if (verdict.verdict !== "deliver") return awaitGo(tx, work, submission, verdict);

  if (work.waitingOn === "go") await moveTo(tx, work, "running");
  const isUnderWay = (await openJobs(tx, { work: work.id })).some((job) => job.task.kind === "deliver");
  if (!isUnderWay) await startJob(tx, work, null, { kind: "deliver", commit: submission.commit });
}

async function awaitGo(tx: Tx, work: Work, submission: Submission, verdict: Clearance): Promise<void> {
  const isExact = verdict.verdict === "needs-go-on-commit";
  // A go on one commit is asked for only together with the notice that shows that commit.
  if (isExact && work.result === null) return;
  const question = isExact
    ? `Deliver commit ${shortCommit(submission.commit)} of ${labelOf(work)}? It needs a go of its own, because ${verdict.reason}.`
    : `Deliver ${labelOf(work)} as a branch?`;
  const lead = paragraphs(
    `${question} ${describeChecks(submission.checks)}`,
    describeOldFailures(work, submission.checks),
    fenced(submission.stat),
  );
  const diff = fenced(submission.diff, "diff");
  const decision = await showDecision(
    tx,
    work,
    isExact ? submission.commit : undefined,
    paragraphs(lead, preview(diff)),
  );
  if (work.result === null || work.waitingOn === "go") return;

  await moveTo(tx, work, "waiting", "go");
  const notice = { lead, body: paragraphs(work.result, diff), closing: howToAnswer(decision) };
  await postNotice(tx, { kind: "decision", to: work.origin, work: work.id, decision: decision.id, ...notice });
}

/** A go on one commit is a decision of its own, so that it cannot come to mean another commit while it is being read. */
async function showDecision(tx: Tx, work: Work, commit: string | undefined, text: string): Promise<Decision> {
  const [open] = await openDecisions(tx, { work: work.id, kinds: ["delivery"] });
  if (open?.subject.kind === "delivery" && open.subject.commit === commit) {
    await rewordDecision(tx, open, text);
    return open;
  }
  if (open) await closeDecision(tx, open);
  return openDecision(tx, {
    ...about(work),
    number: commit ? undefined : work.number,
    subject: { kind: "delivery", commit },
    text,
    options: GO_OR_NO,
  });
}
