import { slot } from "../core/slots.ts";
import { isForgetting } from "./forgettings.ts";
import type { Signal } from "./signals.ts";
import type { Store, Tx } from "./store.ts";
import { Sweeper } from "./sweeper.ts";

/** One transaction that the leading node runs at its start, after each of its signals, and at intervals. */
export interface Chore {
  name: string;
  signals?: Signal[];
  everyMs?: number;
  /** A person waits for it, so it goes ahead of Workers. */
  isUrgent?: boolean;
  /** May return when it is next due. */
  run(tx: Tx): Promise<Date | undefined> | Promise<void>;
}

export const chores = slot<Chore>();

export function startChore(store: Store, { name, signals = [], everyMs, isUrgent, run }: Chore): Sweeper {
  const sweeper: Sweeper = new Sweeper(name, store, [...signals, "forgetting"], async () => {
    const dueAt = await store.transact(isUrgent ? "conversation" : "work", async (tx) =>
      // It may copy words from one table to another.
      (await isForgetting(tx, "early")) ? undefined : run(tx),
    );
    sweeper.at(dueAt instanceof Date ? dueAt : undefined);
  });
  return everyMs ? sweeper.every(everyMs) : sweeper;
}
