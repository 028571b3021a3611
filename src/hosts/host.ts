// A host as the server sees it, whether it is this process or a daemon at the other end of a WebSocket.

import type { Duplex } from "node:stream";
import type { Condition, Resource, Save, SaveNews } from "../core/hosts.ts";
import type { JobId, WorkId } from "../core/ids.ts";
import type { JobResult } from "../core/jobs.ts";
import type { DesiredState, WireRequest } from "./to-host.ts";
import type { LibraryRequest } from "./workspace/assignment.ts";

export interface JobRequest extends WireRequest {
  libraries?: LibraryRequest[];
  /** The paths of all the user's repositories. A device knows its own. */
  checkouts?: string[];
  /** What another node has saved of this work. */
  save?: Required<Save>;
  /** What other nodes have saved of the changes that it is to stand on. */
  savesUnder?: Pick<Required<Save>, "base" | "bundle">[];
  /** What this node has saved of it. A node forgets that while the work rests. */
  savedHead?: string;
}

export type News =
  | { kind: "progress"; job: JobId; output: string }
  /** A sandbox was refused this address. Without `mayOpen`, no decision can allow it. */
  | { kind: "blocked"; work: WorkId; host: string; mayOpen: boolean }
  /** The work has begun or ceased to wait for its repository's setup. */
  | { kind: "setup"; work: WorkId; isRunning: boolean }
  | { kind: "result"; job: JobId; result: JobResult; save?: SaveNews }
  /** A sandbox was ended. With no `work`, it was a setup's or a check's. `untold` is why, if no command's result says so. */
  | { kind: "overuse"; resource: Resource; work?: WorkId; untold?: string }
  /** Jobs wait for room on its disk. It `isStuck` if none has been let in for a long while. */
  | { kind: "wants-room"; isStuck: boolean }
  | { kind: "condition"; condition: Condition };

export interface Host {
  /** Changes each time its process starts. */
  life: string;
  /**
   * Replaces any earlier listener, and returns the jobs that the host has: those that run, and those that have ended
   * and were in its last desired state. The results of these are told again.
   */
  listen(listener: (news: News) => void): JobId[];
  follow(desired: DesiredState): void;
  start(request: JobRequest): void;
  /** A way to the server that this job runs. While it has none, there is no tunnel, or one that closes at once. */
  tunnel(job: JobId): Duplex | undefined;
}
