// A plan is a work item whose Worker is the Planner. Its tasks are ordinary work items.

import { Refusal } from "../../core/errors.ts";
import { isId } from "../../core/ids.ts";
import { originOf } from "../../core/messages.ts";
import { listed } from "../../core/text.ts";
import { isOpen, labelOf, mayControl, recipientOf } from "../../core/work.ts";
import { postNotice } from "../../notices/notices.ts";
import { getEvent } from "../../store/events.ts";
import type { WorkHooks } from "../../work/hooks.ts";
import { TASK, type WorkKind } from "../../work/kinds.ts";
import { requeue } from "../../work/queue.ts";
import { listRepos, reposFor } from "../../work/repos.ts";
import { tellWorker } from "../../work/telling.ts";
import { planOf, updatePlan } from "./state.ts";
import { leaveDroppedTasks, passOnDueCorrections } from "./tasks.ts";
import { beginTurn, endTurn, rest, takeFailure } from "./turns.ts";

export const PLAN: WorkKind = {
  ...TASK,
  name: "plan",
  hasTasks: true,
  describeGo: async () => ({ text: "You get its plan before any task starts." }),

  async onBase(tx, work) {
    const { audience, address } = work.origin;
    const others = reposFor(await listRepos(tx), audience, [address]).filter(({ path }) => path !== work.repo?.path);
    if (others.length > 0)
      await tellWorker(
        tx,
        work,
        `A task may also be in ${listed(
          others.map(({ name }) => name),
          "disjunction",
        )}, which you cannot read.`,
        "ride",
      );
  },

  // It may have been resumed with nothing new for its Planner.
  async onPrepared(tx, work) {
    if (!(await planOf(tx, work)).turn) await endTurn(tx, work);
  },

  async takeReport(tx, work, { kind, text }) {
    if (kind !== "done" && kind !== "answer") return undefined;
    const { tasks, turn } = await planOf(tx, work);
    if (tasks.length === 0)
      throw new Refusal(
        "invalid",
        "End with `propose_plan`, even for one task. If nothing is to be done, report `abandoned`.",
      );
    if (turn === "person")
      await postNotice(tx, {
        kind: "answer",
        to: recipientOf(work),
        work: work.id,
        lead: `${labelOf(work)} stays as it is:`,
        body: text,
      });
    await endTurn(tx, work);
    return "The plan stays as it is.";
  },

  async onCorrection(tx, work, source) {
    // The Router may answer its question, which adds nothing to what a person has allowed.
    const isByRouter = source !== null && isId("rpt", source);
    if (isByRouter && (await planOf(tx, work)).turn) return false;
    // Another member, or a model that relays, may propose a change, but tasks are not dropped on their word.
    const from = source !== null && isId("evt", source) ? originOf(await getEvent(tx, source)) : undefined;
    const isOthers = isByRouter || (from && (from.isRelayed || !mayControl(work, from.person)));
    await beginTurn(tx, work, isOthers ? "news" : "person");
    return false;
  },

  async resume(tx, work) {
    const { tasks, proposal } = await planOf(tx, work);
    if (tasks.length === 0) return false;
    // What it had proposed was withdrawn when it ended.
    if (proposal) await updatePlan(tx, work, { proposal: null, turn: null });
    await requeue(tx, work);
    return true;
  },
};

export const PLAN_HOOKS: WorkHooks = {
  onReport: takeFailure,
  beforeSummary: passOnDueCorrections,

  // What it stands on may have left the plan while its Worker was at work.
  async onNews(tx, work, news) {
    if (news === "ready" && work.plan && isOpen(work)) await leaveDroppedTasks(tx, work.plan, work.id);
  },

  /** The tasks go on, whatever becomes of their Planner. */
  async avertEnding(tx, work, reason) {
    const plan = work.kind === PLAN.name && (await planOf(tx, work));
    if (!plan || plan.tasks.length === 0) return false;
    if (plan.turn === "person") {
      const lead = `${labelOf(work)} was not changed, and its tasks go on as they were.`;
      await postNotice(tx, { kind: "failure", to: recipientOf(work), work: work.id, lead, body: reason });
    }
    await (work.phase.name === "working" ? endTurn : rest)(tx, work);
    return true;
  },

  async erase(tx, work, what) {
    if (work.kind !== PLAN.name || what !== "all") return;
    const tasks = (await planOf(tx, work)).tasks.map((task) => ({ ...task, key: task.work, after: [] }));
    await updatePlan(tx, work, { tasks, context: "", proposal: null });
  },
};
