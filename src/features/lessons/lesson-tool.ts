import { z } from "zod";
import { tool } from "../../agent/tool.ts";
import { runOnHost } from "../../roles/worker/own-work.ts";
import { QUESTIONS_IN_A_LESSON } from "./tables.ts";

const words = (most: number) => z.string().trim().min(1).max(most);

const question = z
  .object({
    situation: words(900),
    options: z.array(words(300)).min(3).max(4),
    right: z.int().min(0).describe("The index of the right option, from 0"),
    reasoning: words(900).describe("Why that one, and why not the likeliest other. Name no option by its place"),
    cites: z.array(words(300)).min(1).max(4).describe("The paths of the files that show it, with no line numbers"),
  })
  .refine(({ options, right }) => right < options.length, "`right` names no option");

export const writeLesson = tool({
  description: "Hand in the lesson. Code checks its citations, and the work then ends.",
  input: z.object({
    overview: words(900).describe("What can be read in 30 seconds"),
    questions: z.array(question).length(QUESTIONS_IN_A_LESSON),
  }),
  run: (course, step) =>
    runOnHost(step, { kind: "hash-files", paths: course.questions.flatMap(({ cites }) => cites), note: course }),
});
