// One yes per task: code delivers a commit once it has both a go and passed checks, in either order.
import { openJobs, startJob } from "../agent/jobs.ts";
import type { Decision } from "../core/messages.ts";
import { fenced, oneLine, paragraphs, shortCommit } from "../core/text.ts";
import { isOpen, labelOf, type PassedCheck, type Submission, type Work } from "../core/work.ts";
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
} from "./decisions.ts";
import { endWork } from "./ending.ts";
import { type Clearance, canDeliver, clearance, isUndelivered } from "./go.ts";
import { moveTo, updateWork } from "./items.ts";

/** Leaves the work with an open decision that shows no diff, if it needs one, and else with none. */
export async function askForGo(tx: Tx, work: Work): Promise<void> {
  if (canDeliver(work) && !work.go)
    await showDecision(tx, work, undefined, `Deliver ${labelOf(work)} as a branch once its checks pass?`);
  else
    for (const stale of await openDecisions(tx, { work: work.id, kinds: ["delivery"] })) await closeDecision(tx, stale);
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
  if (!submission || !isOpen(work)) return;
  if (!isUndelivered(work, submission)) {
    if (result !== null) await endWork(tx, work, { kind: "done", text: result, facts: factsOf(work, submission) });
    return;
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
  const lead = paragraphs(`${question} ${describeChecks(submission.checks)}`, fenced(submission.stat));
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

function factsOf({ delivered, repo }: Work, { stat, checks }: Submission): string {
  if (!repo) return describeChecks(checks);
  const size = oneLine(stat.split("\n").at(-1) ?? "") || "no change";
  const outcome = delivered
    ? `Branch \`${delivered.branch}\` in ${repo.name}: ${size}.`
    : "Nothing was changed, so there is no branch.";
  return `${outcome} ${describeChecks(checks)}`;
}

export function describeChecks(checks: PassedCheck[]): string {
  if (checks.length === 0) return "It is not verified: no check was run.";
  const owners = { repository: "The repository's check", worker: "The Worker's own check" };
  return checks.map(({ command, by }) => `${owners[by]} \`${oneLine(command)}\` passed.`).join(" ");
}
