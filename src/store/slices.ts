// Long work in short transactions, since everything else waits for the one that is running.

import type { Priority, Store, Tx } from "./store.ts";

const SLICE_MS = 15;

/** Repeats `step`, which does a little and returns whether there is more. Others have their turn between slices. */
export async function inSlices(store: Store, priority: Priority, step: (tx: Tx) => Promise<boolean>): Promise<void> {
  const slice = async (tx: Tx): Promise<boolean> => {
    const deadline = performance.now() + SLICE_MS;
    while (await step(tx)) if (performance.now() > deadline) return true;
    return false;
  };
  while (await store.transact(priority, slice));
}
