// The jobs that make a commit, test it and hand it over.

import { resolve } from "node:path";
import { z } from "zod";
import { DOUBTS } from "../../core/checks.ts";
import { finding } from "../../core/evidence.ts";
import { found, said } from "../../core/job-kinds.ts";
import { base, clash, commit, download, footing, id, reproduction, stacking, text, texts } from "../shapes/values.ts";
import { checkOut } from "../workspace/checkout.ts";
import { deliver } from "../workspace/deliver.ts";
import { moveWorkspaceTo } from "../workspace/mend.ts";
import { recheck, reproduce } from "../workspace/reproduction.ts";
import { submit, submitAsItIs } from "../workspace/submit.ts";
import { undo } from "../workspace/undo.ts";
import { update } from "../workspace/update.ts";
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
    findings: z.array(finding),
  }),
  /** Leaves out what is on the forge already. */
  ownFiles: texts,
  downloads: z.array(download),
  /** Where its own change starts. */
  base: footing.optional(),
  links: z
    .array(
      z.object({
        commits: z.record(id("wrk"), commit),
        packages: texts,
        isByVersion: z.boolean(),
        trouble: text.optional(),
      }),
    )
    .optional(),
  /** Given if it was merged with its target in a mend. */
  resolution: z.object({ from: commit, isContained: z.boolean(), news: text }).optional(),
  fit: z.object({ commit, tip: commit, verdict: z.enum(["clean", "conflicts", "fails"]), files: texts }).optional(),
};

/** `commit` is the default branch's head. */
const rechecked = { commit, isFixed: z.boolean() };

const ofSubmit = {
  submitted,
  rechecked,
  /** The user's repository cannot be read, which no Worker can mend. */
  "repository-gone": { reason: text },
};

/** With a `result`, this is the check behind `done`. */
export const submitting = hostJob({
  name: "submit",
  input: { description: text.optional(), ownCheck: text.optional(), result: text.optional(), files: texts.optional() },
  unlogged: ["description", "result", "files"],
  findings: ofSubmit,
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

/** Merges the checked commit with its target, or with the changes that it is to stand on. */
export const updating = hostJob({
  name: "update",
  input: { stacking },
  findings: {
    submitted,
    /** These `files` conflict with the commit `onto`, or else the merged tree has this `failure`. */
    "needs-worker": { onto: footing, files: texts, failure: text.optional() },
    clash,
  },
  isRepeatable: true,
  runsRepoCommands: true,
  needsSave: true,
  waitsForRoom: true,
  describe: () => "merge with its target",
}).does(async (task, assignment) => found(await alone(assignment, () => update(assignment, task.stacking))));

/** After a mend that came to nothing. */
export const resetting = hostJob({
  name: "reset",
  input: { commit },
  findings: {},
  isRepeatable: true,
  needsSave: true,
  outlivesWork: true,
  describe: () => "go back to its checked commit",
}).does(async (task, assignment) => {
  await alone(assignment, () => moveWorkspaceTo(assignment, task.commit));
  return said("");
});

/** Undoes what lies between two commits, and checks that. */
export const undoing = hostJob({
  name: "undo",
  input: { from: commit, to: commit, message: text },
  unlogged: ["message"],
  findings: ofSubmit,
  isRepeatable: true,
  runsRepoCommands: true,
  describe: () => "revert and check",
}).does((task, assignment) =>
  alone(assignment, async () => found(await undo(await enterWithServices(assignment), assignment, task))),
);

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

/** `under` says what the commits that it stands on have become on their branches. */
export const delivering = hostJob({
  name: "deliver",
  input: { commit, under: z.array(z.object({ commit, head: commit })).optional() },
  findings: {
    delivered: {
      delivered: z.object({ branch: text, commit, head: commit, base: commit.optional(), template: text.optional() }),
    },
    /** The person has committed in their checkout, or pushed to the branch, since the commit was checked. */
    overtaken: {},
    /** Its base commit has been taken off its branch, which is now at `replacement`. */
    "base-gone": { replacement: base },
    /** By a rule of the forge. Only what follows `settled` may be rewritten. With a `remedy`, that would not help. */
    "push-refused": { reason: text, remedy: text.optional(), settled: commit },
  },
  isRepeatable: true,
  needsSave: true,
  waitsForRoom: true,
  describe: () => "deliver",
}).does(async (task, assignment) => found(await alone(assignment, () => deliver(assignment, task))));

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
