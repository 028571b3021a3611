// A subagent is a job of its parent's. Whatever ends it becomes that job's result.

import { z } from "zod";
import { dismiss, endJob, findJob, openJobs } from "../../agent/jobs.ts";
import type { Role } from "../../agent/role.ts";
import { type Step, tool } from "../../agent/tool.ts";
import { warnOnce } from "../../agent/transcript.ts";
import type { Job, JobResult } from "../../core/jobs.ts";
import { paragraphs } from "../../core/text.ts";
import { readPrompt } from "../common/prompt.ts";
import type { Library } from "../common/recall-tool.ts";
import { delegate } from "./delegate.ts";
import { workOf } from "./own-work.ts";
import { reportInput } from "./report-tool.ts";
import { hasWakingMail, onHoldup, WORKER_WINDOW_TOKENS } from "./worker.ts";
import { workspaceTools } from "./workspace-tools.ts";

const PROMPT = readPrompt(import.meta.dirname, "subagent.md", "sandbox.md");

const report = tool({
  description: "End your part, and give its result to the agent that asked for it.",
  input: reportInput.extend({ check: z.string().optional().describe("A command that shows your part to work") }),
  async run({ kind, text: said, check }, step) {
    if (kind === "progress") return "Noted.";
    const text = paragraphs(said, check && `It names this check, which has not been run: ${check}`);
    const ok = kind === "done" || kind === "answer";
    await finish(step, { ok, text: ok ? text : `The subagent reports ${kind}: ${text}` });
    return "Reported.";
  },
});

export function subagentRole(library: Library): Role {
  const tools = { ...workspaceTools(library), delegate, report };
  return {
    instructions: async () => PROMPT,
    tools,
    windowTokens: WORKER_WINDOW_TOKENS,
    stopsAtFailure: true,
    mayRun: async (step) => (await jobOf(step)) !== undefined && (await workOf(step)).state === "running",
    onPlainAnswer,
    onHoldup,
    onFailure: (step, reason) => finish(step, { ok: false, text: `The subagent could not go on: ${reason}.` }),
  };
}

async function onPlainAnswer(step: Step, text: string): Promise<void> {
  const { tx, agent } = step;
  if ((await hasWakingMail(step)) || (await openJobs(tx, { agent: agent.id })).length > 0) return;
  if (text) return finish(step, { ok: true, text });
  if (!(await warnOnce(tx, agent, "Go on with a tool call, or end with `report`."))) {
    await finish(step, { ok: false, text: "The subagent stopped without reporting." });
  }
}

async function finish(step: Step, result: JobResult): Promise<void> {
  const job = await jobOf(step);
  if (job) await endJob(step.tx, job, result);
  await dismiss(step.tx, step.agent.id, "its subagent has ended");
}

/** Undefined once it has ended. */
async function jobOf({ tx, agent }: Step): Promise<Job | undefined> {
  const job = agent.job ? await findJob(tx, agent.job) : undefined;
  return job?.state === "ended" ? undefined : job;
}
