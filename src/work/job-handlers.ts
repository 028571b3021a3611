// What the end of a kind of job means for its work. Without a handler, its result only goes to its agent.

import type { Errand } from "../core/errands.ts";
import type { Finding, HostTask, Job, JobResult, Task } from "../core/jobs.ts";
import { slot } from "../core/slots.ts";
import type { Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";

type Named = HostTask | Errand;
export type JobName = Named["kind"];

/** An errand's own fields are in `task.errand`. */
export type JobOf<Name extends JobName> = Job & {
  task: Task & { kind: Name extends Errand["kind"] ? "errand" : Name };
};

export interface JobHandler<Name extends JobName = JobName> {
  job: Name;
  /** It takes only these results. Of several handlers that would take one, the last to be registered does. */
  when?(result: JobResult): boolean;
  /** Takes the result, and ends the job itself. */
  onResult?(tx: Tx, work: Work, job: JobOf<Name>, result: JobResult): Promise<void>;
  /** Takes what a job that code started has found, once that has ended. */
  onFinding?(tx: Tx, work: Work, finding: Finding, ownPorts: number[]): Promise<void>;
  /** If set, the work fails with these words when the job does. */
  failure?: string;
}

export const jobHandlers = slot<JobHandler>();

export function jobHandler<Name extends JobName>(job: Name, handler: Omit<JobHandler<Name>, "job">): JobHandler {
  return { job, ...handler };
}

/** An `onFinding` for the findings that the job can have. */
export function byFinding(
  takers: {
    [Kind in Finding["kind"]]?: (
      tx: Tx,
      work: Work,
      finding: Finding & { kind: Kind },
      ownPorts: number[],
    ) => Promise<void>;
  },
): NonNullable<JobHandler["onFinding"]> {
  return (tx, work, finding, ownPorts) => {
    const take = takers[finding.kind] as JobHandler["onFinding"];
    if (!take) throw new Error(`A job of ${work.id} has found ${finding.kind}, which it cannot`);
    return take(tx, work, finding, ownPorts);
  };
}
