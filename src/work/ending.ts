import { dismiss, killJob, openJobs } from "../agent/jobs.ts";
import { askAfresh } from "../changes/go-decision.ts";
import type { Job } from "../core/jobs.ts";
import type { Work } from "../core/work.ts";
import { withdrawDecisions } from "../decisions/decisions.ts";
import { settleGuess } from "../features/guesses/marks.ts";
import { offerSkill } from "../features/skills/procedures.ts";
import type { Tx } from "../store/store.ts";
import { moveTo, updateWork } from "./items.ts";
import { keepTips } from "./memories.ts";
import { fileReport, type NewReport } from "./reports.ts";

const STATE_AFTER = { answer: "done", done: "done", failed: "failed", abandoned: "abandoned" } as const;

/** Ends the work with a report, so that its requester hears of it. */
export async function endWork(
  tx: Tx,
  work: Work,
  report: NewReport & { kind: keyof typeof STATE_AFTER },
): Promise<void> {
  await windUp(tx, work, STATE_AFTER[report.kind], "the work ended");
  await (work.state === "done" ? keepTips(tx, work) : settleGuess(tx, work, "unproven"));
  if (work.state === "done") await offerSkill(tx, work);
  await fileReport(tx, work, { facts: earlierDeliveryOf(work), ...report });
}

export function failWork(tx: Tx, work: Work, text: string): Promise<void> {
  return endWork(tx, work, { kind: "failed", text });
}

/** Needs no model. The workspace and any branch are kept. */
export async function stopWork(tx: Tx, work: Work, as: "stopped" | "done" = "stopped"): Promise<void> {
  const { seq } = await tx.db
    .selectFrom("events")
    .select(({ fn }) => fn.max("seq").as("seq"))
    .executeTakeFirstOrThrow();
  await updateWork(tx, work, { stoppedAfter: seq, round: null });
  await settleGuess(tx, work, "dismissed");
  await withdrawDecisions(tx, work, ["deed", "correction"]);
  await windUp(tx, work, as, "the work was stopped");
}

async function windUp(tx: Tx, work: Work, state: Work["state"], why: string): Promise<void> {
  await moveTo(tx, work, state);
  await updateWork(tx, work, { question: null });
  // What its repository needs is still worth an answer, and other work may wait for it.
  await withdrawDecisions(tx, work, ["question", "network", "cap", "stuck", "tool"]);
  await askAfresh(tx, work);
  await dismiss(tx, work.worker, why);
  for (const job of await openJobs(tx, { work: work.id })) if (!outlivesWork(job)) await killJob(tx, job, why);
}

/** A delivery that has begun takes a moment, and what it did must be recorded. */
function outlivesWork({ task, state, agent }: Job): boolean {
  if (task.kind === "errand")
    return agent === null && task.errand.kind !== "look-up" && (task.errand.kind !== "publish" || state === "running");
  return task.kind === "deliver" && state === "running";
}

/** However work ends, its person must know of a branch that it has left. */
export function earlierDeliveryOf({ delivered, pull }: Work): string | null {
  return (
    delivered && `What it had delivered before is ${pull ? `in ${pull.url}` : `on branch \`${delivered.branch}\``}.`
  );
}
