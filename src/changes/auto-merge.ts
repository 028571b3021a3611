// A forge that was asked to merge may do so at any time, and with whatever the branch then holds.

import type { Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { openErrands, startErrand } from "../work/errands.ts";

/** Also finds out whether it has merged already. Returns whether the forge is still to answer. */
export async function cancelForgeMerge(tx: Tx, work: Work): Promise<boolean> {
  const [on, { pull }] = [work.repo?.forge, work.change];
  if (!on || !pull?.mergeAsked) return false;
  if ((await openErrands(tx, work, "cancel-merge")).length === 0)
    await startErrand(tx, work, { kind: "cancel-merge", on, number: pull.number });
  return true;
}

/** Its forge is being asked to merge it, or not to. */
export async function isAtForge(tx: Tx, work: Work): Promise<boolean> {
  if (!work.change.pull?.mergeAsked) return false;
  return (await openErrands(tx, work, "merge")).length + (await openErrands(tx, work, "cancel-merge")).length > 0;
}
