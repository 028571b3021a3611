// The routes behind the console's lists of work, its spending and its team.

import { z } from "zod";
import { timeZone } from "../config-values.ts";
import { limit, listOf, type RouteSpec, words } from "./route-spec.ts";
import * as shape from "./shapes.ts";

const STAGES = ["open", "unmerged", "merged", "failed", "ended"] as const;

const listedWork = shape.work.extend({
  person: z.string().describe("Who asked for it"),
  at: z.iso.datetime().describe("When it ended, or else when it began"),
  tasks: z.array(shape.work).optional().describe("Of a plan"),
});

const planGraph = z.object({
  limit: shape.work.shape.spent.describe("The cap that the plan shares with its tasks"),
  tasks: z.array(shape.work.extend({ needs: z.array(shape.work.shape.id) })).describe("With the tasks that each needs"),
});

const mergeQueue = z.object({
  repo: z.string(),
  target: z.string().optional(),
  changes: z.array(shape.work.pick({ id: true, number: true, title: true }).extend({ waitsFor: z.string() })),
});

const newCap = z.number("must be a number").positive("must be above 0").max(1e15, "is too large").optional();

export const MANAGING_ROUTES = {
  "GET /worklist": {
    summary: "All tasks that the caller may see, including ended tasks, newest first",
    query: z.object({
      limit,
      stage: z.enum(STAGES, `must be one of ${STAGES.join(", ")}`).optional(),
      repo: words(200).optional(),
      person: words(200).optional().describe("Who asked for it"),
      words: words(200).optional().describe("A task's number, or a part of its title"),
    }),
    answer: listOf(listedWork).extend({ total: z.int().describe("How many match") }),
  },
  "GET /plans/:id": {
    isOfFeature: true,
    summary: "A plan's tasks, as a graph. The graph is empty for a task that is not a plan",
    answer: planGraph,
  },
  "GET /merge-queues": {
    summary: "Each target branch's merge queue, in order, and what each change waits for",
    answer: listOf(mergeQueue),
  },
  "GET /attachments/:id/about": {
    summary: "What kind of file an attachment is",
    answer: shape.attachment.extend({
      isImage: z.boolean(),
      warning: z.string().optional().describe("Given if it is an image that no model is shown"),
    }),
  },
  "POST /spending/cap": {
    summary: "Raise today's cap. Tasks that were paused at the cap continue",
    body: z.object({ usd: newCap, tokens: newCap }),
    answer: shape.said,
    access: "owner",
  },
  "POST /members": {
    isAudited: true,
    summary: "Invite a member. The link signs them in once, within a day",
    body: z.object({
      name: words(60).regex(/^[\p{L}\p{N}][\p{L}\p{N}._-]*$/u, "may hold only letters, digits, dots, _ and -"),
    }),
    answer: z.object({ url: z.string() }),
    status: 201,
    access: "owner",
  },
  "DELETE /members/:name": {
    isAudited: true,
    summary: "Remove a member, and end their tasks, sign-ins, accounts, devices and timers",
    answer: shape.said,
    access: "owner",
  },
  "GET /time-zone": { summary: "The caller's time zone", answer: z.object({ zone: z.string() }) },
  "POST /time-zone": {
    summary: "Set the caller's time zone. If no zone is given, the zone from the settings applies again",
    body: z.object({ zone: timeZone.nullish() }),
    answer: z.object({ zone: z.string() }),
  },
} as const satisfies Record<string, RouteSpec>;

export type Stage = (typeof STAGES)[number];
export type ListedWork = z.infer<typeof listedWork>;
export type PlanGraph = z.infer<typeof planGraph>;
export type MergeQueue = z.infer<typeof mergeQueue>;
