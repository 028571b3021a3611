// Where another coding agent does the work, code gives the Worker's answers: it passes mail on, waits, and reports.
// Briefing, steering, stopping, the check and the go are then those of any Worker.

import type { AssistantModelMessage } from "ai";
import { z } from "zod";
import { killJob, openJobs } from "../../agent/jobs.ts";
import { type Step, UNLISTED } from "../../agent/tool.ts";
import { loadWindow } from "../../agent/transcript.ts";
import { type Entry, ORDERS } from "../../core/agents.ts";
import { Refusal } from "../../core/errors.ts";
import { newId } from "../../core/ids.ts";
import { paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { kindOf } from "../../work/kinds.ts";
import { repoOfWork } from "../../work/repos.ts";
import { readPrompt } from "../common/prompt.ts";
import { runOnHost, workOf } from "../worker/own-work.ts";
import type { WorkerRole } from "../worker/worker.ts";
import { workerTool } from "../worker/worker-tool.ts";
import type { CodingAgents } from "./agents.ts";
import { type Move, nextMove, TOOL } from "./moves.ts";

const BRIEFING = readPrompt(import.meta.dirname, "briefing.md");

export function withCodingAgents(worker: WorkerRole, agents: CodingAgents): WorkerRole {
  if (agents.inUse.length === 0) return worker;
  const chosenFor = async ({ tx, agent }: Step, work: Work): Promise<string | undefined> => {
    const name = kindOf(tx, work).wasOrdered ? agents.chosenFor(work, agent) : undefined;
    return name && !(await repoOfWork(tx, work))?.host ? name : undefined;
  };
  const codingAgent = workerTool({
    abilities: "any",
    description: "Waits for the coding agent's next step, after telling it any text.",
    isHidden: true,
    input: z.object({ text: z.string().optional(), isNudge: z.boolean().optional() }),
    effect: UNLISTED,
    async run({ text, isNudge }, step) {
      const name = await chosenFor(step, await workOf(step));
      if (!name) throw new Refusal("forbidden", "This work is yours to do from here on.");
      for (const job of await openJobs(step.tx, { agent: step.agent.id }))
        await killJob(step.tx, job, "a message came", "never");
      return runOnHost(step, {
        kind: "agent",
        name,
        text,
        isNudge,
        opening: text && openingOf(await loadWindow(step.tx, step.agent), text),
      });
    },
  });
  return {
    ...worker,
    tools: { ...worker.tools, [TOOL]: codingAgent },
    async answer(step, window) {
      const work = await workOf(step);
      return (await chosenFor(step, work)) ? answerOf(nextMove(window, work.intent, worker.tools)) : undefined;
    },
  };
}

/** For an agent that starts afresh: all that its Worker has been told. */
function openingOf(window: Entry[], latest: string): string {
  const orders = window.flatMap((entry) =>
    entry.kind === "mail" && [...ORDERS, "stage"].includes(entry.mail) ? entry.text : [],
  );
  return paragraphs(BRIEFING, ...orders.filter((order) => !latest.includes(order)), latest);
}

function answerOf(move: Move): AssistantModelMessage {
  if (!move) return { role: "assistant", content: "It waits for the answer." };
  const { tool: toolName, ...input } = move;
  return { role: "assistant", content: [{ type: "tool-call", toolCallId: newId("call"), toolName, input }] };
}
