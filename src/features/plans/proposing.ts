// The Planner's one tool, and the go that its proposal asks for.

import { dismiss } from "../../agent/jobs.ts";
import { type Tool, tool } from "../../agent/tool.ts";
import type { Amount } from "../../core/amounts.ts";
import { Refusal } from "../../core/errors.ts";
import { count } from "../../core/text.ts";
import { labelOf, recipientOf, type Work } from "../../core/work.ts";
import { about, GO_OR_NO, openDecision, putToPerson, workOfDecision } from "../../decisions/decisions.ts";
import { decisionKind, plainReceipt } from "../../decisions/kinds.ts";
import { type Budget, raiseLimit } from "../../model/spending.ts";
import { stopOne } from "../../requests/controls.ts";
import { workOf } from "../../roles/worker/own-work.ts";
import type { Tx } from "../../store/store.ts";
import { kindOf } from "../../work/kinds.ts";
import { takeAsCorrection } from "../../work/steer.ts";
import { tellWorker } from "../../work/telling.ts";
import { applyToWork } from "../../work/writer.ts";
import { type Briefing, briefingOf } from "./briefing.ts";
import { costOf } from "./cost.ts";
import { graphOf, needsGo, type Proposal, proposal as proposalShape } from "./proposal.ts";
import { planOf, updatePlan } from "./state.ts";
import { carryOut, orderOf, standingsOf } from "./tasks.ts";
import { endTurn } from "./turns.ts";

/** It starts the tasks, and delivers nothing. */
export const planGo = decisionKind<{ cap: Amount }>({
  name: "plan",
  mayAnswer: "person-or-owner",
  withdrawnWhen: ["corrected", "ended"],
  holds: "no-words",
  takesPraise: true,
  gist: () => "a go on its plan",
  onWords: takeAsCorrection,
  async onAnswer(tx, decision, choice, by) {
    const work = await workOfDecision(tx, decision);
    const { proposal, tasks } = await planOf(tx, work);
    if (choice === "no" && tasks.length === 0) return stopOne(tx, work, by);
    if (choice === "go" && proposal) {
      await raiseLimit(tx, work.id, decision.subject.cap);
      await carryOut(tx, work, proposal);
    } else
      await tellWorker(tx, work, "The person has said no to your last proposal, so the plan stays as it was.", "ride");
    await endTurn(tx, work);
    if (tasks.length > 0)
      return plainReceipt(`${labelOf(work)} goes on${choice === "go" ? " with that" : " as it was"}.`);
    return plainReceipt(
      `${labelOf(work)} has started, with ${count(proposal?.tasks.length ?? 0, "task")}. You get one summary at the end, and any question that blocks before that.`,
    );
  },
});

export function proposePlan(budget: Budget): Tool<Proposal> {
  return tool({
    description: "Propose the tasks, or after the go, a change to them. It ends your turn.",
    input: proposalShape,
    async run(proposal, step) {
      const { tx } = step;
      const work = await workOf(step);
      if (!kindOf(tx, work).hasTasks) throw new Refusal("forbidden", "This work is no plan.");
      const agreed = await standingsOf(tx, work);
      graphOf(proposal, agreed);
      for (const task of proposal.tasks) await orderOf(tx, work, task);
      await applyToWork(tx, work, { type: "reported", isChecked: false });
      if (needsGo(proposal, agreed, (await planOf(tx, work)).turn === "person")) {
        const newTasks = proposal.tasks.filter((task) => !agreed.some(({ key }) => key === task.key));
        const cost = await costOf(tx, budget, work, newTasks.length, agreed.length === 0);
        await askForGo(tx, work, proposal, cost.cap, briefingOf(work, proposal, agreed, cost));
        return "The person has been asked.";
      }
      await carryOut(tx, work, proposal);
      await endTurn(tx, work);
      return "The plan is changed.";
    },
  });
}

async function askForGo(
  tx: Tx,
  work: Work,
  proposal: Proposal,
  cap: Amount,
  { text, briefs }: Briefing,
): Promise<void> {
  await updatePlan(tx, work, { proposal });
  await dismiss(tx, work.worker, "the plan is proposed");
  await applyToWork(tx, work, { type: "blocked", on: "preview" });
  const { number } = work;
  const decision = await openDecision(tx, {
    ...about(work),
    number,
    subject: planGo.subject({ cap }),
    text,
    options: GO_OR_NO,
  });
  await putToPerson(tx, decision, recipientOf(work), {
    lead: text,
    body: briefs,
    isBodyFolded: true,
    closing: `A go starts the tasks, and delivers nothing. Say "go ${number}", "no ${number}", or what to change.`,
  });
}
