// The jobs that make a commit, test it and hand it over.

import { resolve } from "node:path";
import { z } from "zod";
import { DOUBTS, FINDING_KINDS } from "../../core/checks.ts";
import { found } from "../../core/job-kinds.ts";
import { base, commit, download, reproduction, text, texts } from "../shapes/values.ts";
import { checkOut } from "../workspace/checkout.ts";
import { deliver } from "../workspace/deliver.ts";
import { recheck, reproduce } from "../workspace/reproduction.ts";
import { submit, submitAsItIs } from "../workspace/submit.ts";
import { alone, enterWithServices, hostJob } from "./host-job.ts";

const check = z.object({
  command: text,
  by: z.enum(["repository", "hook", "worker", "reproduction"]),
  output: text,
  baseOutput: text.optional(),
  doubt: z.enum(DOUBTS).optional(),
  flaky: texts.optional(),
  couldNotRun: z.boolean().optional(),
});

const submitted = {
  submission: z.object({
    commit,
    files: texts,
    stat: text,
    diff: text,
    isCut: z.boolean(),
    checks: z.array(check),
    findings: z.array(z.object({ kind: z.enum(FINDING_KINDS), path: text, text })),
  }),
  /** Leaves out what is on the forge already. */
  ownFiles: texts,
  downloads: z.array(download),
  /** Where its own change starts. */
  base: commit.optional(),
};

/** `commit` is the default branch's head. */
const rechecked = { commit, isFixed: z.boolean() };

/** With a `result`, this is the check behind `done`. */
export const submitting = hostJob({
  name: "submit",
  input: { description: text.optional(), ownCheck: text.optional(), result: text.optional(), files: texts.optional() },
  unlogged: ["description", "result", "files"],
  findings: {
    submitted,
    rechecked,
    /** The user's repository cannot be read, which no Worker can mend. */
    "repository-gone": { reason: text },
  },
  isRepeatable: true,
  runsRepoCommands: true,
  describe: () => "commit and check",
}).does((task, assignment) =>
  alone(assignment, async () => found(await submit(await enterWithServices(assignment), assignment, task))),
);

export const submittingAsItIs = hostJob({
  name: "submit-as-is",
  input: { ownCheck: text.optional() },
  findings: { submitted },
  isRepeatable: true,
  runsRepoCommands: true,
  needsSave: true,
  describe: () => "commit and check as a draft",
}).does(async ({ ownCheck }, assignment) => found(await alone(assignment, () => submitAsItIs(assignment, ownCheck))));

export const reproducing = hostJob({
  name: "reproduce",
  input: { command: text },
  findings: { reproduced: { reproduction } },
  isRepeatable: true,
  runsRepoCommands: true,
  describe: () => "reproduce",
}).does(({ command }, assignment) =>
  alone(assignment, async () => found(await reproduce(await assignment.enter(), assignment, command))),
);

export const rechecking = hostJob({
  name: "recheck",
  input: {},
  findings: { rechecked },
  isRepeatable: true,
  runsRepoCommands: true,
  needsSave: true,
  describe: () => "recheck",
}).does(async (_, assignment) => found(await alone(assignment, () => recheck(assignment))));

export const delivering = hostJob({
  name: "deliver",
  input: { commit },
  findings: {
    delivered: { delivered: z.object({ branch: text, commit, head: commit, template: text.optional() }) },
    /** The person has committed in their checkout, or pushed to the branch, since the commit was checked. */
    overtaken: {},
    /** Its base commit has been taken off its branch, which is now at `replacement`. */
    "base-gone": { replacement: base },
  },
  isRepeatable: true,
  needsSave: true,
  waitsForRoom: true,
  describe: () => "deliver",
}).does(async (task, assignment) => found(await alone(assignment, () => deliver(assignment, task.commit))));

export const checkingOut = hostJob({
  name: "checkout",
  input: { folder: text },
  findings: { "checked-out": { folder: text } },
  isRepeatable: true,
  runsRepoCommands: true,
  needsSave: true,
  describe: () => "checkout",
}).does(async (task, assignment) => {
  const folder = resolve(assignment.checkouts, task.folder);
  const trouble = await alone(assignment, () => checkOut(assignment, folder));
  return found({ kind: "checked-out", folder }, trouble);
});
