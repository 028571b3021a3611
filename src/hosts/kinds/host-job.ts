import type { z } from "zod";
import type { FindingShapes, JobKind, JobSpec, Unfinished } from "../../core/job-kinds.ts";
import type { Run } from "../sandbox/command.ts";
import type { Assignment } from "../workspace/assignment.ts";

interface HostOptions<Field = string> {
  /** Fields of its input that are only stored with the job, for whoever takes the result. No device gets them. */
  unsent?: Field[];
  /** Fields of its input that a device leaves out of its journal, since they hold content. */
  unlogged?: Field[];
  /** It may run the repository's setup or check, so a device's journal shows those. */
  runsRepoCommands?: boolean;
  /** It may be the first job on a node that the work has moved to, so it is given the saved commits. */
  needsSave?: boolean;
  /** Its work would fail with it, so on a full disk it waits and runs again. */
  waitsForRoom?: boolean;
  /** It moves a target, or prepares that. A device refuses it unless its own settings allow it. */
  lands?: boolean;
  /** It concerns a change or a target, so it goes on whatever becomes of the work that carries it. */
  outlivesWork?: boolean;
}

export type HostJobKind = JobKind<{ kind: string }, unknown, Assignment> & HostOptions;

export function hostJob<Name extends string, Input extends z.ZodRawShape, Findings extends FindingShapes>(
  spec: JobSpec<Name, Input, Findings> & HostOptions<NoInfer<keyof Input & string>>,
): Unfinished<Name, Input, Findings, Assignment, HostOptions> {
  return { does: (perform) => ({ ...spec, perform }) };
}

/** Waits until no other job is using the workspace. */
export function alone<Result>({ work, workspace, signal }: Assignment, act: () => Promise<Result>): Promise<Result> {
  return workspace.gate.add(async () => {
    signal.throwIfAborted();
    if (work.tainted) await workspace.withdrawSecrets();
    workspace.holder = {};
    return act().finally(() => {
      workspace.holder = undefined;
    });
  });
}

export async function enterWithServices({ enter, workspace }: Assignment): Promise<Run> {
  const run = await enter();
  await workspace.site.serve(run);
  return run;
}
