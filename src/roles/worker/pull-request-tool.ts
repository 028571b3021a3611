import { z } from "zod";
import { applyToChange, describeChange } from "../../changes/writer.ts";
import { mayRead } from "../../core/authority.ts";
import { commitMessageOf } from "../../core/change-wording.ts";
import { Refusal } from "../../core/errors.ts";
import { clip, oneLine } from "../../core/text.ts";
import { canDeliver, readerOf } from "../../core/work.ts";
import { runOnHost, workOf } from "./own-work.ts";
import { workerTool } from "./worker-tool.ts";

const words = z.string().trim().min(1).max(100_000);

export const openPullRequest = workerTool({
  abilities: ["edit"],
  description:
    "Describe your whole change for its reviewers. Code commits, checks and delivers it as for `done`, with this as the message in place of the task's title. Returns at once. " +
    "Use it if your change becomes a pull request or needs explaining, or the title does not fit the repository's style. " +
    "Calling it again replaces the title and text. A follow-up needs only `done`; to word its commit, use `git commit`.",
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
    if (work.change.pull && !mayRead(readerOf(work), work.audience))
      throw new Refusal(
        "forbidden",
        "The description is public and your brief is not, so it stays as it is. Report `done`.",
      );
    const description = { ...parts, title: clip(oneLine(title), 250) };
    const isSubjectUsed =
      work.change.delivered !== null && description.title === (work.change.description ?? work).title;
    await describeChange(step.tx, work, { description });
    // A go on a tainted commit was a go on the words that came with it.
    if (work.tainted) await applyToChange(step.tx, work, { type: "approval-lost", scope: "commit" });
    await runOnHost(
      step,
      { kind: "submit", description: isSubjectUsed ? undefined : commitMessageOf(description) },
      true,
    );
    return "It is being committed and checked, and is delivered once that passes and the person agrees. Report `done` if nothing is left to do.";
  },
});
