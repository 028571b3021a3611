import { killJob, openJobs } from "../agent/jobs.ts";
import { post } from "../agent/mailbox.ts";
import { askAfresh } from "../changes/go-decision.ts";
import { isHeld } from "../changes/holds.ts";
import { isPersonal } from "../core/actions.ts";
import type { Mail } from "../core/agents.ts";
import { Refusal } from "../core/errors.ts";
import { isId } from "../core/ids.ts";
import { stageOf } from "../core/pipelines.ts";
import { listed, paragraphs } from "../core/text.ts";
import type { Round, Work } from "../core/work.ts";
import { isOpen } from "../core/work.ts";
import { closeDecision, openDecisions, withdrawDecisions } from "../decisions/decisions.ts";
import { takeUp } from "../features/guesses/marks.ts";
import { rewind } from "../features/pipelines/turning.ts";
import type { Tx } from "../store/store.ts";
import { updateWork } from "./items.ts";
import { requeue } from "./queue.ts";

/** Starts a correction that code has passed on as the person typed it, with no model in between. */
export const FROM_THE_PERSON = "The person ";

export function inTheirWords(verb: "says" | "answers", text: string): string {
  return `${FROM_THE_PERSON}${verb}: ${text}`;
}

/**
 * The Worker hears it at once. It answers any open question, and reopens work that has finished.
 * With a `round`, it comes from a subscription, and the answer goes back there.
 */
export async function steerWork(
  tx: Tx,
  work: Work,
  text: string,
  source: Mail["source"],
  round: Round | null = null,
): Promise<void> {
  requireUnmerged(work);
  await takeUp(tx, work);
  const withdrawn = await withdrawDrafts(tx, work);
  const { audience } = work.origin;
  // Finished work may have rested before it was held, so its workspace is prepared anew.
  const wasHeld = isHeld(work) && work.state === "running" && work.result !== null;
  const kind = source === null && round?.kind === "repair" ? "trouble" : "correction";
  await post(tx, {
    agent: work.worker,
    audience,
    kind,
    source,
    text: paragraphs(text, withdrawn),
    urgency: "interrupt",
  });
  // What was made before the change of mind must not be delivered as the answer to it.
  // A reviewer that gets the answer to its own question goes on with the commit that it has.
  const isForReviewer = source !== null && source === work.question && stageOf(work)?.writes === false;
  await updateWork(tx, work, {
    question: null,
    submission: isForReviewer ? work.submission : null,
    result: null,
    round,
  });
  if (source && isId("evt", source)) await updateWork(tx, work, { repairs: 0 });
  for (const job of await openJobs(tx, { work: work.id })) {
    if (job.task.kind === "submit" || (job.task.kind === "deliver" && job.state === "queued"))
      await killJob(tx, job, "a new message came, so report `done` again once you have acted on it");
  }
  const isStuck = (await openDecisions(tx, { work: work.id, kinds: ["stuck"] })).length > 0;
  await withdrawDecisions(tx, work, ["question", "repair", "stuck"]);
  if (!isOpen(work) || isStuck || wasHeld || ["go", "question", "preview"].includes(work.waitingOn ?? ""))
    await requeue(tx, work);
  if (!isForReviewer) await rewind(tx, work, !(source && isId("rpt", source)));
  await askAfresh(tx, work);
}

/** Where a draft is what the work came to, a correction is about that draft. Returns what to tell the Worker. */
async function withdrawDrafts(tx: Tx, work: Work): Promise<string | false> {
  const withdrawn: string[] = [];
  for (const decision of await openDecisions(tx, { work: work.id, kinds: ["deed"] })) {
    const { subject } = decision;
    if (subject.kind !== "deed" || !(work.guess || (!isOpen(work) && isPersonal(subject.action)))) continue;
    await closeDecision(tx, decision);
    withdrawn.push(subject.what);
  }
  return (
    withdrawn.length > 0 && `(Your request to ${listed(withdrawn)} is withdrawn. Propose anew what is now wanted.)`
  );
}

export function requireUnmerged({ pull, intent, number }: Work): void {
  if (pull?.state !== "merged" || intent !== "execute") return;
  throw new Refusal("conflict", `The pull request of #${number} has been merged. Anything more is new work.`);
}
