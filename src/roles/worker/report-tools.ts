import { z } from "zod";
import { killJob, openJobs } from "../../agent/jobs.ts";
import { type Step, type ToolOutcome, tool } from "../../agent/tool.ts";
import { canDeliver } from "../../changes/clearance.ts";
import { mayRead } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { isSpeculative } from "../../core/guesses.ts";
import { LONGEST_MEMORY } from "../../core/memories.ts";
import type { Stakes } from "../../core/pipelines.ts";
import { ARCHITECT, describeStakes, HOMEWORK, stageOf, TEACHER } from "../../core/pipelines.ts";
import { clip, oneLine, paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { commitMessageOf, readerOf } from "../../core/work.ts";
import { failStage, passStage } from "../../features/pipelines/stages.ts";
import { noteProcedure } from "../../features/skills/procedures.ts";
import type { Tx } from "../../store/store.ts";
import { endWork } from "../../work/ending.ts";
import { updateWork } from "../../work/items.ts";
import { asksForHelp, fileReport } from "../../work/reports.ts";
import { countSubagents } from "./delegate.ts";
import { runOnHost, workOf } from "./own-work.ts";
import { LONGEST_COMMAND } from "./workspace-tools.ts";

const ONLY_THOUGHT = "This was an investigation, so no change was delivered and it is not verified.";

const words = z.string().trim().min(1).max(100_000);

export const reportInput = z.object({
  kind: z.enum(["progress", "question", "blocked", "answer", "done", "failed", "abandoned"]),
  text: words,
});

export const report = tool({
  description:
    "Tell the person something. `progress` is only noted, and wakes nobody; the other kinds are in your instructions.",
  input: reportInput.extend({
    check: z
      .string()
      .trim()
      .max(LONGEST_COMMAND)
      .optional()
      .describe("With `done`: a further command for code to run, if the repository's check does not cover your change"),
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
    procedure: z
      .object({
        name: z
          .string()
          .regex(/^[a-z0-9]+(-[a-z0-9]+)*$/, "must be like add-a-migration")
          .max(64),
        description: words.max(300).describe("When it applies"),
        steps: words.max(4000),
      })
      .optional()
      .describe(
        "With your result, and seldom: several steps that you had to work out, that no skill holds, and that such a task will need again",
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
    options: z
      .array(words.max(100))
      .max(9)
      .optional()
      .describe("With `question`: the likely answers, each a few words"),
  }),
  async run({ kind: said, text, check, options, files, lessons, procedure, stakes, contradicts }, step) {
    const { tx } = step;
    const work = await workOf(step);
    // A guess has nobody to ask.
    const kind = isSpeculative(work) && asksForHelp({ kind: said }) ? "abandoned" : said;
    if (lessons) await updateWork(tx, work, { lessons });
    if (procedure) await noteProcedure(tx, work, procedure);
    const stage = stageOf(work);
    const isReader = stage !== undefined && !stage.writes;
    if (stage && kind === "failed") {
      await failStage(tx, work, text);
      return "Reported. Your stage has ended.";
    }
    if (isReader && (kind === "done" || kind === "answer"))
      return endReading(tx, work, stage.role, { text, stakes, contradicts });
    if (stakes) await updateWork(tx, work, { stakes });
    const endsWithFiles = !work.repo && work.intent === "think" && (kind === "done" || kind === "answer");
    if ((kind === "done" && work.intent === "execute") || endsWithFiles)
      return submitAsDone(step, work, { result: text, ownCheck: check, files });
    if (
      kind === "done" ||
      kind === "failed" ||
      kind === "abandoned" ||
      (kind === "answer" && work.intent === "think")
    ) {
      await endWork(tx, work, kind === "done" ? { kind, text, facts: ONLY_THOUGHT } : { kind, text });
      return "Reported. The work has ended.";
    }
    if (asksForHelp({ kind }) && work.question) {
      throw new Refusal("conflict", "Your last question has no answer yet. Wait for it, then ask what is still open.");
    }
    await fileReport(tx, work, { kind, text, options: options ?? [] });
    if (kind === "progress") return "Noted.";
    if (kind === "answer")
      return "Passed on. That does not end this task: report `done` when it is finished, even if nothing needed changing.";
    return "Asked. Go on with whatever does not depend on it, then answer without a tool call to sleep until the answer comes.";
  },
});

export const openPullRequest = tool({
  description:
    "Describe your change for its reviewers. Code commits what is uncommitted with this as its message, checks it, " +
    "and delivers it once the person agrees. Returns at once. " +
    "`done` alone does the same, with the task's title as the whole message, so use this for a pull request, or when the title does not fit the repository's style or the change needs explaining. " +
    "Calling it again replaces the pull request's title and text, so describe the whole change. A follow-up needs only `done`; to word its commit, use `git commit`.",
  input: z.object({
    title: words.describe("The pull request's title and the commit's subject, in the repository's style"),
    background: z.string().describe("Why the change is needed"),
    changes: z.string().describe("What changed"),
    verification: z.string().describe("What you ran, and what it showed"),
    body: z
      .string()
      .max(60_000)
      .optional()
      .describe(
        "Only if the repository's pull request template asks for more than the three above, such as ticks: all of it, with only that filled in. Code adds the three under its headings",
      ),
  }),
  async run({ title, ...parts }, step) {
    const work = await workOf(step);
    if (!canDeliver(work)) {
      throw new Refusal("forbidden", "This task delivers no branch. Give your result with `report`.");
    }
    if (work.pull && !mayRead(readerOf(work), work.audience))
      throw new Refusal(
        "forbidden",
        "The description is public and your brief is not, so it stays as it is. Report `done`.",
      );
    const description = { ...parts, title: clip(oneLine(title), 250) };
    const isSubjectUsed = work.delivered !== null && description.title === (work.description ?? work).title;
    // A go on a tainted commit was a go on the words that came with it.
    await updateWork(step.tx, work, { description, approvedCommit: work.tainted ? null : work.approvedCommit });
    await runOnHost(
      step,
      { kind: "submit", description: isSubjectUsed ? undefined : commitMessageOf(description) },
      true,
    );
    return "It is being committed and checked, and is delivered once that passes and the person agrees. Report `done` if nothing is left to do.";
  },
});

async function endReading(
  tx: Tx,
  work: Work,
  role: string,
  { text, stakes, contradicts = [] }: { text: string; stakes?: Stakes; contradicts?: string[] },
): Promise<string> {
  if (role === TEACHER) throw new Refusal("invalid", "End with `write_lesson`.");
  if (!stakes && (role === ARCHITECT || role === HOMEWORK))
    throw new Refusal("invalid", "Give `stakes` too: what is being decided, the alternative, and what could break.");
  const unknown = contradicts.find((path) => !work.records.some((record) => record.path === path));
  if (unknown)
    throw new Refusal("invalid", `${unknown} is no record that is in force. Give its whole path, as it was listed.`);
  const records = work.records
    .filter(({ path }) => contradicts.includes(path))
    .map(({ path, title }) => ({ path, title }));
  await passStage(tx, work, paragraphs(stakes && describeStakes(stakes), text), records);
  return "Reported. Your stage has ended.";
}

async function submitAsDone(
  step: Step,
  work: Work,
  done: { result: string; ownCheck?: string; files?: string[] },
): Promise<ToolOutcome> {
  if ((await countSubagents(step, work)) > 0) {
    throw new Refusal("conflict", "A subagent is still at work. Wait for it or kill it, then report again.");
  }
  if (isSpeculative(work) && work.repo && !work.guess?.reproduction)
    throw new Refusal("conflict", "Nothing proves the bug. Undo any fix and call `reproduce`, or report `abandoned`.");
  // An `open_pull_request` that has not begun is folded into this, so that the check runs once.
  let description: string | undefined;
  for (const job of await openJobs(step.tx, { agent: work.worker })) {
    if (job.task.kind !== "submit" || job.state !== "queued") continue;
    description = job.task.description ?? description;
    await killJob(step.tx, job, "`done` does the same", "never");
  }
  return runOnHost(step, { kind: "submit", description, ...done });
}
