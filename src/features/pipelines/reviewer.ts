// The Reviewer. Whatever keeps it from reviewing, the change says so and goes on.

import { z } from "zod";
import { findJob } from "../../agent/jobs.ts";
import type { Holdup, Role } from "../../agent/role.ts";
import { type Step, tool } from "../../agent/tool.ts";
import { warnOnce } from "../../agent/transcript.ts";
import { Refusal } from "../../core/errors.ts";
import { clip, oneLine } from "../../core/text.ts";
import { readPrompt } from "../../roles/common/prompt.ts";
import { isAtWorkNow, runOnHost, workOf } from "../../roles/worker/own-work.ts";
import { LONGEST_COMMAND } from "../../roles/worker/workspace-tools.ts";
import { endReading } from "./review.ts";
import { pipelineOf, type Review } from "./state.ts";
import type { Claim } from "./verdict.ts";
import { weigh } from "./weighing.ts";

const PROMPT = readPrompt(import.meta.dirname, "reviewer.md");

/** In model calls. It has a few more after its commands are refused. */
const STEPS = { withCommands: 20, atMost: 23 };
const MOST_CLAIMS = 10;
const CLAIM_CHARACTERS = 600;

const HOLDUPS: Record<Holdup["kind"], string> = {
  cap: "a cap on spending was reached",
  unavailable: "no model could be reached",
  "no-model": "no model is connected",
};

const command = z.string().trim().max(LONGEST_COMMAND);

const bash = tool({
  description:
    "Run a command for up to five minutes, at the top of a fresh checkout of the change, where the repository's setup has run. Each call gets a new checkout, so write a file and run it in the same one.",
  input: z.object({ command: command.min(1) }),
  async run(input, step) {
    if ((await stepsOf(step)) > STEPS.withCommands)
      throw new Refusal("forbidden", "You have used up your commands. Call `review` now, with what you have.");
    return runOnHost(step, { kind: "probe", commit: (await reviewOf(step)).commit, command: input.command });
  },
});

const review = tool({
  description: "End your review. Give the gravest finding first, and an empty list if there is none.",
  input: z.object({
    findings: z.array(
      z.object({
        text: z.string().trim().min(1).describe("One or two plain sentences: what goes wrong, and when"),
        path: z.string().max(4096).nullish(),
        line: z.int().nullish().describe("In that file, as it is now"),
        command: command.nullish().describe("It is run as by `bash`, and exits with an error because of this finding"),
      }),
    ),
  }),
  async run({ findings }, step) {
    const claims = findings.slice(0, MOST_CLAIMS).map(
      ({ text, path, line, command }): Claim => ({
        text: clip(oneLine(text), CLAIM_CHARACTERS),
        path: path || undefined,
        line: line && line > 0 ? line : undefined,
        command: command || undefined,
      }),
    );
    await finish(step, { claims });
    return "Reviewed.";
  },
});

export function reviewerRole({ windowTokens }: Role): Role {
  return {
    instructions: async () => PROMPT,
    tools: { bash, review },
    windowTokens,
    async mayRun(step) {
      const job = step.agent.job && (await findJob(step.tx, step.agent.job));
      return job?.state !== undefined && job.state !== "ended" && isAtWorkNow(step);
    },
    answer: async (step) =>
      (await stepsOf(step)) < STEPS.atMost ? undefined : { role: "assistant", content: "It has run out of steps." },
    async onPlainAnswer(step) {
      const hasSteps = (await stepsOf(step)) < STEPS.atMost;
      if (hasSteps && (await warnOnce(step.tx, step.agent, "That reached nobody. End with a call of `review`.")))
        return;
      await finish(step, { lack: "its Reviewer did not finish" });
    },
    onHoldup: (step, { kind }) => finish(step, { lack: HOLDUPS[kind] }),
    onFailure: (step) => finish(step, { lack: "its Reviewer could not go on" }),
  };
}

async function finish(step: Step, outcome: Parameters<typeof endReading>[3]): Promise<void> {
  const work = await workOf(step);
  await endReading(step.tx, work, await reviewOf(step), outcome);
  await weigh(step.tx, work);
}

async function reviewOf(step: Step): Promise<Review> {
  const { review } = await pipelineOf(step.tx, await workOf(step));
  if (review?.reviewer !== step.agent.id) throw new Error(`${step.agent.id} has no review to give`);
  return review;
}

/** Unlike `agent.steps`, this does not start again with mail. */
async function stepsOf({ tx, agent }: Step): Promise<number> {
  const calls = tx.db.selectFrom("modelCalls").where("work", "=", agent.work).where("agent", "=", agent.id);
  return (await calls.select("seq").execute()).length;
}
