import type { AgentId, JobId, WorkId } from "./ids.ts";
import type { JobKind, ResultWith } from "./job-kinds.ts";

/** The folders that declare kinds of job add them here, as `host` and `errand`. */
// biome-ignore lint/suspicious/noEmptyInterface: it is filled by declaration merging
export interface DeclaredJobs {}

type KindsIn<Place extends string> = DeclaredJobs extends Record<Place, infer Kinds> ? Kinds : never;
type TasksOf<Kinds> = Kinds extends JobKind<infer Task, unknown> ? Task : never;
type FindingsOf<Kinds, Name> =
  Kinds extends JobKind<infer Task extends { kind: string }, infer Found>
    ? Task["kind"] extends Name
      ? Found
      : never
    : never;

export type HostTask = TasksOf<KindsIn<"host">>;
/** What code does on a platform for a work item. Workers hold no credentials, so it runs beside the channels. */
export type Errand = TasksOf<KindsIn<"errand">>;
export type Task = HostTask | { kind: "subagent"; task: string } | { kind: "errand"; errand: Errand };

/** What the kind of job with this name can find. */
export type FindingOf<Name extends string> = FindingsOf<KindsIn<"host"> | KindsIn<"errand">, Name>;
export type Finding = FindingOf<string>;
export type JobResult<Found = Finding> = ResultWith<Found>;

export interface Job {
  id: JobId;
  work: WorkId;
  /** Who gets the result. Null when code started the job. */
  agent: AgentId | null;
  /** Null for a subagent, which runs wherever agents do, and once a host has done its part. */
  host: string | null;
  task: Task;
  state: "queued" | "running" | "ended";
  ok: boolean | null;
  /** The latest output while it runs, and then its result. */
  output: string;
  endedAt?: Date | null;
}

/** How much of a file `read` shows at once, by the size of the model's window. */
export const PAGE_CHARACTERS = { least: 11_500, most: 60_000 };
