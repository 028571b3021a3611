// Reviewing: the changes that wait for a person, their revisions, and what that person says about them.

import { z } from "zod";
import { listOf, type RouteSpec, whole, words } from "./route-spec.ts";
import { decision, said, work } from "./shapes.ts";

const commit = z.string("must be text").regex(/^[0-9a-f]{40,64}$/, "must be a commit's whole id");
const path = words(4096);

const waiting = work.extend({
  commit: z.string(),
  warnings: decision.shape.warnings.unwrap(),
  mayMerge: z.boolean(),
});

const comparison = z.object({
  diff: z.string(),
  isCut: z.boolean().describe("The diff is too large, and was truncated"),
  unshown: z.array(z.string()).describe("The changed files that the truncated diff omits"),
  digests: z
    .array(z.object({ path: z.string(), digest: z.string() }))
    .describe("Each changes when its file's patch does"),
  since: z
    .string()
    .optional()
    .describe("The earlier commit that it is compared with. Otherwise it is the whole change"),
  whole: z.array(z.string()).describe("With `since`: the files that could not be compared, and are given whole"),
  undone: z.array(z.string()).describe("With `since`: files that it no longer changes, and that are not in `diff`"),
});

const remark = z.object({
  commit,
  place: z
    .object({
      path,
      line: whole(1, 2 ** 31 - 1),
      removedFrom: commit
        .or(z.literal("base"))
        .optional()
        .describe("For a removed line: the commit to which the line number refers"),
    })
    .optional(),
  text: words(10_000),
});

export type Waiting = z.output<typeof waiting>;
export type Comparison = z.output<typeof comparison>;
export type Remark = z.output<typeof remark>;

export const REVIEW_ROUTES = {
  "GET /reviews": {
    summary: "The changes that wait for the caller's go or merge, the riskiest first",
    answer: listOf(waiting),
  },
  "GET /work/:id/revisions": {
    summary: "A task's checked commits, oldest first, and the files that the caller has marked as viewed",
    answer: z.object({ commits: z.array(z.string()), viewed: z.array(z.string()).describe("Digests") }),
  },
  "GET /work/:id/revisions/:commit": {
    summary: "The diff of a checked commit, in full or since an earlier commit",
    query: z.object({
      since: commit
        .or(z.literal("looked"))
        .optional()
        .describe("`looked` means the last commit that the caller has looked at"),
    }),
    answer: comparison,
  },
  "GET /work/:id/revisions/:commit/file": {
    summary: "A file that the commit changes, from its host. At most 2 MB",
    query: z.object({ path, side: z.enum(["before", "after"], "must be before or after").default("after") }),
    answer: "bytes",
  },
  "POST /work/:id/looks": {
    summary:
      "Record that the caller has looked at a commit, and optionally mark a file as viewed. This approves nothing",
    body: z.object({ commit, file: z.object({ digest: words(100), isViewed: z.boolean() }).optional() }),
    answer: z.object({}),
  },
  "POST /work/:id/comments": {
    summary: "Send comments on a task's diff to its Worker, as one correction",
    body: z.object({ comments: z.array(remark).min(1, "is empty").max(100, "holds more than 100") }),
    answer: said,
  },
  "POST /work/:id/questions": {
    summary: "Have a model answer a question about a task's diff. The task and its offered commit do not change",
    body: remark,
    answer: z.object({ answer: z.string() }),
  },
} as const satisfies Record<string, RouteSpec>;
