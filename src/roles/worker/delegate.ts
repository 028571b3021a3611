import { z } from "zod";
import { createAgent } from "../../agent/agents.ts";
import { openJobs, startJob } from "../../agent/jobs.ts";
import { post } from "../../agent/mailbox.ts";
import type { Step } from "../../agent/tool.ts";
import { Refusal } from "../../core/errors.ts";
import { type JobId, newId } from "../../core/ids.ts";
import { paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { notesOnWorkspace } from "../../work/telling.ts";
import { workOf } from "./own-work.ts";
import { workerTool } from "./worker-tool.ts";

const MAX_DEPTH = 2;
const MAX_AT_ONCE = 8;

export const delegate = workerTool({
  abilities: ["delegate"],
  description:
    "Hand a self-contained part, such as a wide search, to a subagent with a fresh context in the same folder. " +
    "Returns its report. Worth it only when the part would flood your own context.",
  input: z.object({
    task: z.string().trim().min(1).max(100_000).describe("Complete in itself: the subagent has not seen your brief"),
    background: z.boolean().optional().describe("Return at once, so that several can run in parallel"),
  }),
  async run({ task, background }, step) {
    if (step.agent.depth >= MAX_DEPTH)
      throw new Refusal("forbidden", `Subagents go only ${MAX_DEPTH} deep. Do this part yourself.`);
    if ((await countSubagents(step, await workOf(step))) >= MAX_AT_ONCE) {
      throw new Refusal(
        "conflict",
        `${MAX_AT_ONCE} subagents are at work already. Wait for one, or do this part yourself.`,
      );
    }
    const job = await startSubagent(step, task);
    return background ? `Started ${job}. Its report will arrive as a message.` : { job };
  },
});

export async function startSubagent(step: Step, task: string): Promise<JobId> {
  const { tx, agent } = step;
  const work = await workOf(step);
  const job = await startJob(tx, work, agent.id, { kind: "subagent", task });
  const { audience, person } = agent;
  const id = newId("agt");
  await createAgent(tx, { id, role: "subagent", work: work.id, job, depth: agent.depth + 1, audience, person });
  const text = paragraphs(`Your task: ${task}`, await notesOnWorkspace(tx, work));
  await post(tx, { agent: id, audience, kind: "brief", text, urgency: "wake" });
  return job;
}

export async function countSubagents({ tx }: Step, work: Work): Promise<number> {
  return (await openJobs(tx, { work: work.id })).filter((job) => job.task.kind === "subagent").length;
}
