// Whether the Router may take up work that has ended. Pure.
import type { Permission } from "../core/authority.ts";
import { isOpen, type Work } from "../core/work.ts";

const MAX_RETRIES_UNASKED = 2;

export type Prompt =
  | { kind: "event"; seq: number }
  /** `retries` counts how often a report has led to steering this work after it ended. */
  | { kind: "report"; retries: number };

export function mayReopen(work: Pick<Work, "state" | "phase">, prompt: Prompt): Permission {
  if (isOpen(work)) return { allowed: true };
  if (work.phase.name === "stopped" && (prompt.kind === "report" || prompt.seq <= work.phase.afterEvent)) {
    return {
      allowed: false,
      reason: "it has been stopped since, and only a newer message from a person takes it up again",
    };
  }
  if (prompt.kind === "report" && prompt.retries >= MAX_RETRIES_UNASKED) {
    return { allowed: false, reason: "it has been retried enough, so tell the person" };
  }
  return { allowed: true };
}
