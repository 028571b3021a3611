// The jobs on a target. Each is about several changes, and is carried by the work item of one of them.

import { z } from "zod";
import { Refusal } from "../../core/errors.ts";
import { found, said } from "../../core/job-kinds.ts";
import { HABITS } from "../../core/landing.ts";
import { advance } from "../landing/advance.ts";
import { assemble, tryTogether } from "../landing/assemble.ts";
import { blame } from "../landing/blame.ts";
import { look } from "../landing/look.ts";
import { member } from "../landing/members.ts";
import { watched } from "../landing/reverts.ts";
import { freeWorkspace, removeBranch } from "../landing/tidy.ts";
import { branch, commit, id, text, texts } from "../shapes/values.ts";
import { alone, hostJob } from "./host-job.ts";

const work = id("wrk");
const habit = z.enum(HABITS);
const onTarget = { branch: branch.nullable(), members: z.array(member) };
const span = z.object({ work, from: commit, to: commit });
const leftOut = z.object({ work, why: z.enum(["merged", "conflicts", "fails", "in-doubt"]), files: texts });
/** The landed changes whose revert is looked for, and those of them that have one. */
const search = { input: { watched: z.array(watched).optional() }, finding: { reverted: z.array(work).optional() } };
/** Trying again later may help. */
const unreachable = { reason: text };

/** Gives the changes that were last tried on another tip, and those whose branch is `gone`. */
export const looking = hostJob({
  name: "look",
  input: { ...onTarget, ...search.input, landed: z.array(work).optional() },
  unsent: ["landed"],
  unlogged: ["members", "watched"],
  findings: {
    looked: {
      branch,
      place: text,
      tip: commit,
      changes: z.array(z.object({ work, is: z.enum(["clean", "conflicts", "merged", "gone"]), files: texts })),
      ...search.finding,
    },
  },
  isRepeatable: true,
  outlivesWork: true,
  describe: () => "look at its target",
}).does(async (task, assignment) => found(await look(assignment, task)));

export const tryingTogether = hostJob({
  name: "try-together",
  input: { ...onTarget, trial: text.optional() },
  unsent: ["trial"],
  unlogged: ["members"],
  findings: {
    "tried-together": {
      tip: commit,
      passed: z.array(work),
      left: z.array(leftOut.extend({ rivals: z.array(work), failsAlone: z.boolean() })),
    },
  },
  isRepeatable: true,
  runsRepoCommands: true,
  outlivesWork: true,
  describe: () => "check with other ready changes",
}).does(async (task, assignment) => found(await tryTogether(assignment, task)));

/** A member that is in neither list stands on one that is left out, or has its commits on another host. */
export const assembling = hostJob({
  name: "assemble",
  input: { ...onTarget, ...search.input, habit: habit.optional() },
  unlogged: ["watched"],
  findings: {
    /** With `mergesAsItIs`, a forge that merges the whole branch makes the tree that has passed. */
    assembled: {
      branch,
      tip: commit,
      habit,
      passed: z.array(span),
      left: z.array(leftOut),
      mergesAsItIs: z.boolean(),
      ...search.finding,
    },
    unreachable,
  },
  isRepeatable: true,
  runsRepoCommands: true,
  needsSave: true,
  waitsForRoom: true,
  outlivesWork: true,
  lands: true,
  describe: () => "check for landing",
}).does(async (task, assignment) => found(await assemble(assignment, task).catch(asUnreachable)));

export const advancing = hostJob({
  name: "advance",
  input: { branch, from: commit, to: commit, passed: z.array(span.extend({ commit })).optional() },
  unsent: ["passed"],
  findings: { advanced: { place: text, isBeside: z.boolean() }, "target-moved": {}, unreachable },
  isRepeatable: true,
  outlivesWork: true,
  lands: true,
  describe: () => "land",
}).does(async (task, assignment) => found(await advance(assignment, task).catch(asUnreachable)));

export const blaming = hostJob({
  name: "blame",
  input: { branch: branch.nullable(), landed: z.array(span) },
  unlogged: ["landed"],
  findings: { blamed: { tip: commit, culprit: z.object({ work, failure: text }).optional() } },
  isRepeatable: true,
  runsRepoCommands: true,
  outlivesWork: true,
  describe: () => "check its target",
}).does(async (task, assignment) => found(await blame(assignment, task)));

export const tidying = hostJob({
  name: "tidy",
  input: { isFinished: z.boolean(), keepsBranch: z.boolean() },
  findings: {},
  isRepeatable: true,
  needsSave: true,
  outlivesWork: true,
  describe: () => "tidy",
}).does(async ({ isFinished, keepsBranch }, assignment) => {
  await alone(assignment, () => freeWorkspace(assignment, isFinished));
  if (!keepsBranch) await removeBranch(assignment);
  return said("");
});

function asUnreachable(error: unknown): { kind: "unreachable"; reason: string } {
  if (error instanceof Refusal && error.code === "unavailable") return { kind: "unreachable", reason: error.message };
  throw error;
}
