import { setTimeout as sleep } from "node:timers/promises";
import type { Store } from "./store.ts";

const PATIENCE_MS = 5000;

/** Gives a function that says whether a transaction gets through. Anybody may ask, so all who do share one. */
export function probeOf(store: Store): () => Promise<boolean> {
  let asking: Promise<boolean> | undefined;
  return () => {
    asking ??= store
      .transact("conversation", async () => true)
      .catch(() => false)
      .finally(() => {
        asking = undefined;
      });
    return Promise.race([asking, sleep(PATIENCE_MS, false, { ref: false })]);
  };
}
