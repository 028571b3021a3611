import { nap } from "../core/durations.ts";
import type { Store } from "../store/store.ts";
import { Sweeper } from "../store/sweeper.ts";
import { indexSome } from "./indexing.ts";

/** Many together cost less than each alone, and the turn that a message starts goes first. */
const GATHER_MS = 500;

export function startIndexer(store: Store): { stop(): Promise<void> } {
  const shutdown = new AbortController();
  const sweeper = new Sweeper("Indexing", store, ["unindexed"], async () => {
    await nap(GATHER_MS, shutdown.signal);
    while (!shutdown.signal.aborted && (await store.transact("work", indexSome)));
  });
  return {
    stop() {
      shutdown.abort();
      return sweeper.stop();
    },
  };
}
