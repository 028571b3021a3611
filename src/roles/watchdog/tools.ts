import { z } from "zod";
import { getAgent } from "../../agent/agents.ts";
import { mend } from "../../agent/mending.ts";
import type { Step, Tools } from "../../agent/tool.ts";
import { slowTool, tool } from "../../agent/tool.ts";
import { reclaimRested } from "../../cluster/resting.ts";
import { defuse } from "../../context/window/inline.ts";
import { mayRead, OWNER, privateTo } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { ROUTER } from "../../core/ids.ts";
import { clipMiddle } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { isAtWork, readerOf } from "../../core/work.ts";
import type { Budget } from "../../model/spending.ts";
import { chores } from "../../store/chores.ts";
import type { Signal } from "../../store/signals.ts";
import { wakeAgents } from "../../work/effects.ts";
import { findWork } from "../../work/items.ts";
import { applyToWork } from "../../work/writer.ts";
import type { Library } from "../common/recall-tool.ts";
import { recallTool } from "../common/recall-tool.ts";
import { requireUntainted, taintTurn } from "../common/throwaway.ts";
import type { Restart } from "./interventions.ts";
import { intervene, JUDGE, recordIntervention } from "./interventions.ts";
import type { AmendingParts } from "./prompt-tools.ts";
import { amendingTools } from "./prompt-tools.ts";
import { queryTool } from "./query.ts";

const OUTPUT_CHARACTERS = 12_000;
const QUEUES: Signal[] = ["wake-ups", "jobs", "work", "notices", "triage", "errands", "actions", "pulls", "summaries"];

export interface WatchdogParts extends AmendingParts {
  budget: Budget;
  library: Library;
  restart: Restart;
  /** Runs a command in a sandbox that holds only a copy of the log. */
  shell(command: string): Promise<string>;
}

export function watchdogTools(parts: WatchdogParts): Tools {
  return {
    query: queryTool(parts.config),
    bash: slowTool({
      description:
        "Run a command for up to a minute, in a sandbox with no network. Its folder holds a copy of Drover's `log` of warnings and errors, if there have been any, with times in UTC.",
      input: z.object({ command: z.string().min(1).max(10_000) }),
      onlyLooks: true,
      compute: ({ command }) => parts.shell(command),
      finish: async (output) => defuse(clipMiddle(output, OUTPUT_CHARACTERS)),
    }),
    recall: recallTool({ readerFor: async ({ agent }) => agent.audience, taint: taintTurn }, parts.library),
    judge: tool({
      ...JUDGE,
      async run(verdict, step) {
        const work = await runningWork(step, verdict.work);
        // This transcript may hold what is the owner's alone, and a Worker can repeat what it is told.
        const advice = mayRead(readerOf(work), step.agent.audience) ? verdict.advice : undefined;
        const kind = await intervene(step.tx, work, { ...verdict, advice }, parts.restart);
        return `It has been ${kind}${advice === verdict.advice ? "" : ", without your words, since others read that work"}.`;
      },
    }),
    repair: repairTool,
    ...amendingTools(parts),
  };
}

const repairTool = tool({
  description:
    "`retry` has every queue looked at again, and wakes the Router or the work. `requeue` ends a work item's commands and prepares it anew, with its files. " +
    "`mend` takes what is damaged out of the Router's or the work's transcript. `free-disk` reclaims idle workspaces, and keeps their changes.",
  input: z.object({
    action: z.enum(["retry", "requeue", "mend", "free-disk"]),
    work: z.string().optional().describe("A running item's id"),
  }),
  async run({ action, work: name }, step) {
    const { tx } = step;
    requireUntainted(step);
    const work = name || action === "requeue" ? await runningWork(step, name ?? "") : undefined;
    if (action === "free-disk") await reclaimRested(tx, new Date());
    if (action === "mend") await mend(tx, await getAgent(tx, work?.worker ?? ROUTER));
    if (action === "requeue" && work)
      await applyToWork(tx, work, { type: "set-back", why: "the Watchdog had the work prepared anew" });
    if (action === "retry") {
      for (const queue of [...QUEUES, ...chores.in(tx).flatMap(({ signals = [] }) => signals)]) tx.signal(queue);
      await (work ? wakeAgents(tx, work) : tx.wake(ROUTER));
    }
    if (work)
      await recordIntervention(tx, {
        work: work.id,
        kind: "repaired",
        text: `The Watchdog's model chose \`${action}\`.`,
        upTo: 0,
      });
    return "Done. Look again to see whether it has helped.";
  },
});

async function runningWork(step: Step, name: string): Promise<Work> {
  requireUntainted(step);
  const work = await findWork(step.tx, name, privateTo(OWNER));
  if (!isAtWork(work) || work.standing !== "requested")
    throw new Refusal("conflict", `${work.id} is no requested work that is running.`);
  return work;
}
