// All that a host says. A device's news is checked like any other input.

import { z } from "zod";
import { type Condition, type LentRepo, RESOURCES } from "../core/hosts.ts";
import { tagged } from "../core/job-kinds.ts";
import { hostFinding } from "./kinds/all.ts";
import { id, text, texts } from "./shapes/values.ts";
import { tunnelled } from "./tunnels.ts";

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

/** Goes up with any change here, in to-host.ts or in a kind of job that the other end could not follow. */
export const PROTOCOL = 5;

export const fromDevice = z.discriminatedUnion("kind", [
  tagged("hello", { life: text, jobs: z.array(id("job")), repos: z.array(lent) }),
  tagged("progress", { job: id("job"), output: text }),
  tagged("blocked", { work: id("wrk"), host: text, mayOpen: z.boolean() }),
  tagged("setup", { work: id("wrk"), isRunning: z.boolean() }),
  tagged("result", { job: id("job"), result: z.object({ ok: z.boolean(), text, finding: hostFinding.optional() }) }),
  tagged("overuse", { resource: z.enum(RESOURCES), work: id("wrk").optional(), untold: text.optional() }),
  tagged("wants-room", { isStuck: z.boolean() }),
  tagged("condition", { condition }),
  tunnelled,
]);
