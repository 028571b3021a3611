// All that a host is told.

import { z } from "zod";
import { tagged } from "../core/job-kinds.ts";
import { hostTask } from "./kinds/all.ts";
import { bytes, id, texts } from "./shapes/values.ts";
import { library, repo, work } from "./shapes/work.ts";
import { tunnelled } from "./tunnels.ts";

/** What a work item may reach: these hosts, and of those that its host opens unasked, all, the registries or none. */
const reach = z.object({ hosts: texts, usual: z.enum(["all", "registries", "none"]) });

const request = z.object({
  job: id("job"),
  task: hostTask,
  work,
  repo: repo.optional(),
  libraries: z.array(library).optional(),
  /** For the job that puts it into the sandbox. */
  attachment: z.object({ id: id("fil"), name: z.string(), content: bytes }).optional(),
});

const desired = z.object({
  /** Any other job is to be killed, and its result forgotten. */
  jobs: z.array(id("job")),
  /** Any other work needs no sandbox now. One that `isAtWork` should have a workspace. */
  work: z.array(z.object({ id: id("wrk"), reach, isAtWork: z.boolean(), tainted: z.boolean() })),
});

export const toDevice = z.discriminatedUnion("kind", [
  tagged("welcome", { person: z.string(), author: z.object({ name: z.string(), email: z.string() }) }),
  tagged("follow", { desired }),
  tagged("start", { request }),
  tagged("open-tunnel", { tunnel: z.int(), job: id("job") }),
  tunnelled,
]);

export type Reach = z.output<typeof reach>;
export type DesiredState = z.output<typeof desired>;
export type WireRequest = z.output<typeof request>;
