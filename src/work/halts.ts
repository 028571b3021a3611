// When a work item was paused, stopped and taken up again, and by whom, for its timeline.

import type { Person } from "../core/authority.ts";
import type { WorkId } from "../core/ids.ts";
import { isOpen, type Phase, stateOf } from "../core/work.ts";
import type { Tx } from "../store/store.ts";

export interface Halt {
  work: WorkId;
  kind: "paused" | "resumed" | "stopped";
  /** None where code or the Watchdog did it. */
  person: string | null;
}

declare module "../store/schema.ts" {
  interface Tables {
    halts: Row<Halt>;
  }
}

export async function recordHalt({ db }: Tx, work: WorkId, from: Phase, to: Phase): Promise<void> {
  const kind = haltBetween(from, to);
  if (kind) await db.insertInto("halts").values({ work, kind, person: null, at: new Date() }).execute();
}

/** All that `act` halts or takes up, such as a plan's tasks, is put down to this person. Transactions take turns, so nothing else is. */
export async function haltingAs<Result>({ db }: Tx, { id }: Person, act: () => Promise<Result>): Promise<Result> {
  const { last } = await db
    .selectFrom("halts")
    .select(({ fn }) => fn.max("seq").as("last"))
    .executeTakeFirstOrThrow();
  const result = await act();
  await db
    .updateTable("halts")
    .set({ person: id })
    .where("seq", ">", last ?? 0)
    .execute();
  return result;
}

export function haltsOf({ db }: Tx, work: WorkId): Promise<(Halt & { at: Date })[]> {
  return db
    .selectFrom("halts")
    .select(["work", "kind", "person", "at"])
    .where("work", "=", work)
    .orderBy("seq")
    .execute();
}

/** Finished work that goes on has been corrected, not resumed. */
function haltBetween(from: Phase, to: Phase): Halt["kind"] | undefined {
  const isPaused = (phase: Phase): boolean => stateOf(phase).waitingOn === "pause";
  if (to.name === "stopped") return "stopped";
  if (isPaused(to)) return isPaused(from) ? undefined : "paused";
  const wasHalted = isPaused(from) || (!isOpen(stateOf(from)) && from.name !== "done");
  return wasHalted && isOpen(stateOf(to)) ? "resumed" : undefined;
}
