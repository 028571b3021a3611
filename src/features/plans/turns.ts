// After the go, a Planner sleeps. It is woken for what a person says, and for news that may change the plan.

import { z } from "zod";
import { dismiss } from "../../agent/jobs.ts";
import { waitingMail } from "../../agent/mailbox.ts";
import { describeState } from "../../core/api/describe.ts";
import { mayRead } from "../../core/authority.ts";
import { clip, lines, paragraphs } from "../../core/text.ts";
import { isOpen, OPEN_STATES, type Report, type Work } from "../../core/work.ts";
import type { ReportField } from "../../roles/common/slots.ts";
import type { Tx } from "../../store/store.ts";
import { getWork, selectWork } from "../../store/work.ts";
import { endUntold } from "../../work/ending.ts";
import { requeue } from "../../work/queue.ts";
import { tellWorker } from "../../work/telling.ts";
import { applyToWork } from "../../work/writer.ts";
import { planOf, updatePlan } from "./state.ts";
import { standingsOf } from "./tasks.ts";

export const neededWork: ReportField<string> = {
  name: "needed",
  schema: z.string().trim().min(1).max(2000).describe("Only in a plan: further work that its goal needs"),
  take: (tx, task, text) =>
    tellPlanner(
      tx,
      task,
      "has found that more is needed",
      text,
      "If it is worth the person's attention and no task covers it, propose it, and say why in `goal`.",
    ),
};

export async function takeFailure(tx: Tx, task: Work, { kind, text }: Report): Promise<void> {
  if (kind !== "failed" || !task.plan) return;
  const { tasks } = await planOf(tx, { id: task.plan });
  if (tasks.some(({ work, isRetried }) => work === task.id && !isRetried))
    await tellPlanner(
      tx,
      task,
      "has failed",
      text,
      "You may try it once more, with a better brief, or split it. If neither would help, leave it.",
    );
}

async function tellPlanner(tx: Tx, task: Work, what: string, words: string, advice: string): Promise<void> {
  const plan = task.plan && (await getWork(tx, task.plan));
  if (!plan || (!isOpen(plan) && plan.state !== "done")) return;
  const key = (await planOf(tx, plan)).tasks.find(({ work }) => work === task.id)?.key;
  // One task that has read an outsider's text must not taint all the others.
  const isTainting = task.tainted && !plan.tainted;
  const said =
    isTainting || !mayRead(plan.origin.audience, task.origin.audience)
      ? `It has ${isTainting ? "read an outsider's text" : "gone on in private"}, so its words are left out.`
      : clip(words, 4000);
  await tellWorker(tx, plan, paragraphs(lines(`The task "${key}" (${task.id}) ${what}:`, said), advice), "wake");
  if (!(await planOf(tx, plan)).turn) await beginTurn(tx, plan, "news");
  if (plan.waitingOn === "tasks" || !isOpen(plan)) await requeue(tx, plan);
}

export async function beginTurn(tx: Tx, plan: Work, turn: "person" | "news"): Promise<void> {
  await updatePlan(tx, plan, { turn, proposal: null });
  const rows = (await standingsOf(tx, plan)).map(
    ({ key, is, work }) =>
      `- ${key}, #${work.number}, ${work.id}: ${is === "merged" || is === "dropped" ? is : work.waitingOn === "go" ? "finished" : describeState(work)}`,
  );
  if (rows.length > 0)
    await tellWorker(tx, plan, lines("The plan has its go, and its tasks stand like this:", ...rows), "ride");
}

/** News that has come meanwhile begins the next. */
export async function endTurn(tx: Tx, plan: Work): Promise<void> {
  const news = (await waitingMail(tx, plan.worker)).filter(({ urgency }) => urgency !== "ride");
  if (news.length > 0) {
    const isOnPersonsWord =
      (await planOf(tx, plan)).turn === "person" && news.some(({ kind }) => kind === "correction");
    await beginTurn(tx, plan, isOnPersonsWord ? "person" : "news");
    if (plan.state === "waiting") await requeue(tx, plan);
  } else await rest(tx, plan);
}

/** News that it has not read keeps until it is next woken. */
export async function rest(tx: Tx, plan: Work): Promise<void> {
  await updatePlan(tx, plan, { turn: null, proposal: null });
  await dismiss(tx, plan.worker, "your turn has ended");
  await applyToWork(tx, plan, { type: "blocked", on: "tasks" });
}

export async function endFinishedPlans(tx: Tx): Promise<void> {
  const open = tx.db.selectFrom("work").select("plan").where("plan", "is not", null).where("state", "in", OPEN_STATES);
  const finished = await selectWork(tx)
    .where("state", "=", "waiting")
    .where("waitingOn", "=", "tasks")
    .where("id", "not in", open)
    .execute();
  for (const plan of finished) await endUntold(tx, plan);
}
