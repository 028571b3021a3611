import { randomUUID } from "node:crypto";
import { Interruption } from "../core/errors.ts";
import { readSetting, saveSetting } from "./settings.ts";
import type { Store } from "./store.ts";

/** For the node that has just become the leader. Once another has, nothing commits through the returned store. */
export async function beginTerm(store: Store, node: string, onOusted: () => void): Promise<Store> {
  if (!store.isShared) return store;
  const term = `${node} ${randomUUID()}`;
  await store.transact("conversation", (tx) => saveSetting(tx, "term", term));
  return {
    ...store,
    transact: (priority, change) =>
      store.transact(priority, async (tx) => {
        if ((await readSetting(tx, "term")) === term) return change(tx);
        onOusted();
        throw new Interruption("Another node has become the leader.");
      }),
  };
}
