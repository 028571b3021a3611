import type { Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { updateWork } from "./items.ts";

/**
 * From now on it reaches only the hosts approved for it, has none of the user's files and variables, is covered by no
 * rule, and needs a go on each commit.
 */
export async function taint(tx: Tx, work: Work): Promise<void> {
  if (work.tainted) return;
  await updateWork(tx, work, { tainted: true });
  tx.signal("jobs");
}
