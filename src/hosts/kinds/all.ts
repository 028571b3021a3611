// Every kind of job that a host runs: all that these files export.

import { z } from "zod";
import { kindNamed, tagged } from "../../core/job-kinds.ts";
import type { FindingOf, HostTask, JobResult } from "../../core/jobs.ts";
import type { Assignment } from "../workspace/assignment.ts";
import * as commits from "./commits.ts";
import * as evidence from "./evidence.ts";
import type { HostJobKind } from "./host-job.ts";
import * as review from "./review.ts";
import * as showing from "./showing.ts";
import * as targets from "./targets.ts";
import * as tools from "./tools.ts";
import * as workspaces from "./workspaces.ts";

const DECLARED = Object.values({ ...commits, ...evidence, ...review, ...showing, ...targets, ...tools, ...workspaces });

declare module "../../core/jobs.ts" {
  interface DeclaredJobs {
    host: (typeof DECLARED)[number];
  }
}

export const HOST_JOBS: HostJobKind[] = DECLARED;

export function hostJobOf(task: HostTask): HostJobKind {
  return kindNamed(HOST_JOBS, task.kind);
}

export function without<Fields extends object>(fields: Fields, names: string[] = []): Partial<Fields> {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name))) as Partial<Fields>;
}

const taskShapes = HOST_JOBS.map(({ name, input, unsent }) => tagged(name, without(input, unsent) as z.ZodRawShape));
type TaskShape = (typeof taskShapes)[number];

export const hostTask = z.discriminatedUnion("kind", taskShapes as [TaskShape]) as z.ZodType as z.ZodType<HostTask>;

// Two kinds may share a finding, so this union has no discriminator.
export const hostFinding = z.union(
  HOST_JOBS.flatMap(({ findings }) => Object.entries(findings).map(([name, fields]) => tagged(name, fields))),
) as z.ZodType as z.ZodType<FindingOf<HostTask["kind"]>>;

export async function performOnHost(task: HostTask, assignment: Assignment): Promise<JobResult> {
  return (await hostJobOf(task).perform(task, assignment)) as JobResult;
}
