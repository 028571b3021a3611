// When a work item was paused, stopped and taken up again, for its timeline.

import type { WorkId } from "../core/ids.ts";
import { isOpen, type Phase, stateOf } from "../core/work.ts";
import type { Tx } from "../store/store.ts";

export interface Halt {
  work: WorkId;
  kind: "paused" | "resumed" | "stopped";
}

declare module "../store/schema.ts" {
  interface Tables {
    halts: Row<Halt>;
  }
}

export async function recordHalt({ db }: Tx, work: WorkId, from: Phase, to: Phase): Promise<void> {
  const kind = haltBetween(from, to);
  if (kind) await db.insertInto("halts").values({ work, kind, at: new Date() }).execute();
}

export function haltsOf({ db }: Tx, work: WorkId): Promise<(Halt & { at: Date })[]> {
  return db.selectFrom("halts").select(["work", "kind", "at"]).where("work", "=", work).orderBy("seq").execute();
}

/** Finished work that goes on has been corrected, not resumed. */
function haltBetween(from: Phase, to: Phase): Halt["kind"] | undefined {
  const isPaused = (phase: Phase): boolean => stateOf(phase).waitingOn === "pause";
  if (to.name === "stopped") return "stopped";
  if (isPaused(to)) return isPaused(from) ? undefined : "paused";
  const wasHalted = isPaused(from) || (!isOpen(stateOf(from)) && from.name !== "done");
  return wasHalted && isOpen(stateOf(to)) ? "resumed" : undefined;
}
