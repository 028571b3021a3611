// A host as the server sees it, whether it is this process or a daemon at the other end of a WebSocket.

import type { Condition, Save, SaveNews } from "../core/hosts.ts";
import type { JobId, WorkId } from "../core/ids.ts";
import type { JobResult } from "../core/jobs.ts";
import type { Plan, WireOrder } from "./orders.ts";

export interface Order extends WireOrder {
  /** The paths of all the user's repositories. A device knows its own. */
  checkouts?: string[];
  /** What another node has saved of this work. */
  save?: Required<Save>;
}

export type News =
  | { kind: "progress"; job: JobId; output: string }
  /** Unless the host `mayOpen` it, no decision can. */
  | { kind: "blocked"; work: WorkId; host: string; mayOpen: boolean }
  | { kind: "result"; job: JobId; result: JobResult; save?: SaveNews }
  | { kind: "condition"; condition: Condition };

export interface Host {
  /** Another for each start of its process. */
  life: string;
  /**
   * Replaces any earlier listener, and returns the jobs that the host has: those that run, and those that have ended
   * and were in its last plan. The results of these are told again.
   */
  listen(listener: (news: News) => void): JobId[];
  follow(plan: Plan): void;
  start(order: Order): void;
}
