// All that a host says. A device's news is checked like any other input.

import { z } from "zod";
import type { Condition, LentRepo } from "../core/hosts.ts";
import type { Finding } from "../core/jobs.ts";
import { commands, commit, id, kind, needs, reproduction, texts } from "./orders.ts";

const text = z.string();
const blobs = z.record(text, text);

const record = z.object({ path: text, title: text, status: text.nullable(), gist: text, blob: text });
const outline = z.object({
  folders: z.array(z.object({ name: text, files: z.int() })),
  records: z.array(record),
  blobs,
});
const check = z.object({
  command: text,
  by: z.enum(["repository", "worker", "reproduction"]),
  output: text,
  baseOutput: text.optional(),
  doubt: z.enum(["cut-short", "chain", "old-dependencies"]).optional(),
});

const finding = z.discriminatedUnion("kind", [
  kind("pinned", { base: z.object({ commit, description: text, branch: text.optional() }), outline }),
  kind("hashed", { blobs }),
  kind("prepared", { notes: text, news: text.optional(), commands: commands.optional() }),
  kind("lacking", { needs, failed: text, commands }),
  kind("submitted", {
    submission: z.object({ commit, files: texts, stat: text, diff: text, checks: z.array(check) }),
    ownFiles: texts,
    // Only a scratch folder has any, and that is never on a device.
    downloads: z.array(z.never()),
    base: commit.optional(),
  }),
  kind("reproduced", { reproduction }),
  kind("rechecked", { commit, isFixed: z.boolean() }),
  kind("delivered", { delivered: z.object({ branch: text, commit, head: commit, template: text.optional() }) }),
  kind("overtaken", {}),
  kind("checked-out", { folder: text }),
]) satisfies z.ZodType<Finding>;

const condition = z.object({
  problems: texts,
  freeMegabytes: z.number(),
  missing: z.array(id("wrk")),
}) satisfies z.ZodType<Condition>;

const lent = z.object({
  name: text,
  path: text,
  fromHome: text.optional(),
  remote: text.optional(),
}) satisfies z.ZodType<LentRepo>;

/** Goes up with any change here or in orders.ts that the other end could not follow. */
export const PROTOCOL = 2;

export const fromDevice = z.discriminatedUnion("kind", [
  kind("hello", { life: text, jobs: z.array(id("job")), repos: z.array(lent) }),
  kind("progress", { job: id("job"), output: text }),
  kind("blocked", { work: id("wrk"), host: text, mayOpen: z.boolean() }),
  kind("result", { job: id("job"), result: z.object({ ok: z.boolean(), text, finding: finding.optional() }) }),
  kind("condition", { condition }),
]);
