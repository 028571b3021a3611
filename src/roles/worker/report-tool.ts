import { z } from "zod";
import { killJob, openJobs } from "../../agent/jobs.ts";
import type { Tool } from "../../agent/tool.ts";
import { type Step, type ToolOutcome, tool } from "../../agent/tool.ts";
import { describeDownloads } from "../../changes/downloads.ts";
import { describeChange } from "../../changes/writer.ts";
import { Refusal } from "../../core/errors.ts";
import { LONGEST_MEMORY } from "../../core/memories.ts";
import { lines } from "../../core/text.ts";
import { isMendingAhead, type Work } from "../../core/work.ts";
import { endWork } from "../../work/ending.ts";
import { kindOf } from "../../work/kinds.ts";
import { keepReplies } from "../../work/replies.ts";
import { asksForHelp, fileReport } from "../../work/reports.ts";
import { rewordWork } from "../../work/writer.ts";
import type { ReportField } from "../common/slots.ts";
import { countSubagents } from "./delegate.ts";
import { runOnHost, workOf } from "./own-work.ts";
import { LONGEST_COMMAND } from "./workspace-tools.ts";

const ONLY_THOUGHT = "This was an investigation, so no change was delivered and it is not verified.";

const words = z.string().trim().min(1).max(100_000);

export const reportInput = z.object({
  kind: z.enum(["progress", "question", "blocked", "answer", "done", "failed", "abandoned"]),
  text: words,
});

const FIELDS = {
  check: z
    .string()
    .trim()
    .max(LONGEST_COMMAND)
    .optional()
    .describe(
      "With `done`: a further command for code to run, if the repository's check does not cover your change. It must pass, whatever the base does",
    ),
  files: z
    .array(z.string())
    .optional()
    .describe("With no repository: the files that are the result, if not all in the folder"),
  lessons: z
    .array(
      z.object({
        text: words.max(LONGEST_MEMORY),
        replaces: z.string().optional().describe("The mem_ id of a lesson that proved wrong"),
      }),
    )
    .max(3)
    .optional()
    .describe(
      "With your result, and seldom: what cost you time in this repository, is not in its files, and will be true for the next Worker",
    ),
  stakes: z
    .object({
      decided: words.max(400),
      alternative: words.max(400),
      risk: words.max(400).describe("What could break"),
    })
    .optional()
    .describe("With a proposal, a briefing or a large change: a plain sentence each"),
  contradicts: z
    .array(z.string())
    .max(20)
    .optional()
    .describe("With a briefing: the paths of records that the task goes against"),
  replies: z
    .array(z.object({ to: z.string().optional(), text: words.max(2000), fixed: z.boolean().optional() }))
    .optional()
    .describe("With `done`, only when a message asks for them"),
  options: z.array(words.max(100)).max(9).optional().describe("With `question`: the likely answers, each a few words"),
};

type Input = z.output<typeof reportInput> & Partial<z.output<z.ZodObject<typeof FIELDS>>> & Record<string, unknown>;

/** Each role's `report` has only the arguments that mean something to it. */
export function reportTool(own: (keyof typeof FIELDS)[], added: readonly ReportField[] = []): Tool<Input> {
  const shape = [
    ...own.map((name) => [name, FIELDS[name]]),
    ...added.map(({ name, schema }) => [name, schema.optional()]),
  ];
  return tool({
    description:
      "Tell the person something. `progress` is only noted, and wakes nobody; the other kinds are in your instructions.",
    input: reportInput.extend(Object.fromEntries(shape)) as unknown as z.ZodType<Input>,
    async run(input, step) {
      const work = await workOf(step);
      if (input.replies?.length) {
        if (input.kind !== "done") throw new Refusal("invalid", "`replies` go only with `done`.");
        await keepReplies(step.tx, work, input.replies);
      }
      if (input.lessons) await rewordWork(step.tx, work, { tips: input.lessons });
      for (const { name, take } of added) if (input[name] !== undefined) await take(step.tx, work, input[name]);
      if (work.change.mend) return takeReportOnMend(step, work, input);
      return (await kindOf(step.tx, work).takeReport?.(step.tx, work, input)) ?? takeReport(step, work, input);
    },
  });
}

/** The work's own result stands, whatever is said of the mend. */
async function takeReportOnMend(step: Step, work: Work, input: Input): Promise<ToolOutcome> {
  const isEnd = asksForHelp(input) && isMendingAhead(work);
  if (input.kind === "answer") return "Nobody waits for an answer. Resolve it and report `done`, or report `failed`.";
  return takeReport(step, work, { ...input, kind: isEnd ? "failed" : input.kind, stakes: undefined });
}

async function takeReport(
  step: Step,
  work: Work,
  { kind, text, check, options = [], files, stakes }: Input,
): Promise<ToolOutcome> {
  const { tx } = step;
  if (stakes) await describeChange(tx, work, { stakes });
  const isResult = kind === "done" || (kind === "answer" && work.intent === "think");
  if (isResult && (work.intent === "execute" || !work.repo))
    return submitAsDone(step, work, { result: text, ownCheck: check, files });
  if (files?.length)
    throw new Refusal("invalid", "Hand over those files with `show`, and then report without `files`.");
  const facts = lines(kind === "done" && ONLY_THOUGHT, await describeDownloads(tx, work)) || null;
  if (isResult || kind === "failed" || kind === "abandoned") {
    await endWork(tx, work, { kind, text, facts });
    return "Reported. The work has ended.";
  }
  if (asksForHelp({ kind }) && work.question)
    throw new Refusal("conflict", "Your last question has no answer yet. Wait for it, then ask what is still open.");
  await fileReport(tx, work, { kind, text, options, facts });
  if (kind === "progress") return "Noted.";
  if (kind === "answer")
    return "Passed on. That does not end this task: report `done` when it is finished, even if nothing needed changing.";
  return "Asked. Go on with whatever does not depend on it, then answer without a tool call to sleep until the answer comes.";
}

async function submitAsDone(
  step: Step,
  work: Work,
  done: { result: string; ownCheck?: string; files?: string[] },
): Promise<ToolOutcome> {
  if ((await countSubagents(step, work)) > 0) {
    throw new Refusal("conflict", "A subagent is still at work. Wait for it or kill it, then report again.");
  }
  // An `open_pull_request` that has not begun is folded into this, so that the check runs once.
  let description: string | undefined;
  for (const job of await openJobs(step.tx, { agent: work.worker })) {
    if (job.task.kind !== "submit" || job.state !== "queued") continue;
    description = job.task.description ?? description;
    await killJob(step.tx, job, "`done` does the same", "never");
  }
  return runOnHost(step, { kind: "submit", description, ...done });
}
