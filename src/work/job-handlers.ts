// What the end of a kind of job means for its work. Without a handler, its result only goes to its agent.

import type { Errand, Finding, FindingOf, HostTask, Job, JobResult, Task } from "../core/jobs.ts";
import { slot } from "../core/slots.ts";
import type { Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";

/** A name that both a host's job and an errand have could not say which is meant. */
export type JobName = Exclude<(HostTask | Errand)["kind"], HostTask["kind"] & Errand["kind"]>;

/** An errand's own fields are in `task.errand`. */
export type JobOf<Name extends JobName> = Job & {
  task: Task & { kind: Name extends Errand["kind"] ? "errand" : Name };
};

export type FindingTaker<Found> = (tx: Tx, work: Work, finding: Found, ownPorts: number[]) => Promise<void>;

type Takers<Found> = {
  [Kind in Extract<Found, { kind: string }>["kind"]]: FindingTaker<Extract<Found, { kind: Kind }>>;
};

interface Handling<Name extends JobName, Found> {
  /** It takes only these results. Of several handlers that would take one, the last to be registered does. */
  when?(result: JobResult<Found>): boolean;
  /** Asked just before its host is given it, which may be long after it was started. If not, it ends unrun. */
  isWanted?(tx: Tx, work: Work, job: JobOf<Name>): Promise<boolean>;
  /** Takes the result, and ends the job itself. */
  onResult?(tx: Tx, work: Work, job: JobOf<Name>, result: JobResult<Found>): Promise<void>;
  /** If set, the work fails with these words when the job does. */
  failure?: string;
}

export interface JobHandler extends Handling<JobName, Finding> {
  job: JobName;
  /** By the finding's name. Each is called once the job has ended. */
  onFinding?: Partial<Record<Finding["kind"], FindingTaker<Finding>>>;
}

export const jobHandlers = slot<JobHandler>();

/** A handler that takes any of the job's findings must take them all. */
export function jobHandler<Name extends JobName>(
  job: Name,
  handler: Handling<Name, FindingOf<Name>> & { onFinding?: Takers<FindingOf<Name>> },
): JobHandler {
  return { job, ...handler } as JobHandler;
}
