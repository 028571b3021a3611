// A change is merged or dropped, by Drover or by a person, here or on a forge.

import { startJob } from "../agent/jobs.ts";
import { hasEnded } from "../core/changes.ts";
import type { Landed } from "../core/landing.ts";
import type { Work } from "../core/work.ts";
import { isOpen, labelOf, recipientOf } from "../core/work.ts";
import { withdrawAt } from "../decisions/decisions.ts";
import { postNotice } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";
import { closeWork, stopWork } from "../work/ending.ts";
import { markReclaimed } from "../work/writer.ts";
import { killUpdates } from "./mending.ts";
import { changeOnBranch, isBuiltOn } from "./stacks.ts";
import { applyToChange, setLanding } from "./writer.ts";

/** Without `landed`, somebody else has merged it. */
export async function takeMerged(
  tx: Tx,
  work: Work,
  place: string,
  landed?: Omit<Landed, "place" | "at">,
): Promise<void> {
  const { status, delivered } = work.change;
  if (status.name === "merged") return;
  const own =
    delivered && work.base ? { commit: null, from: delivered.base ?? work.base.commit, to: delivered.head } : undefined;
  const how = landed ?? own;
  await setLanding(tx, work, { landed: how ? { ...how, place, at: Date.now() } : null });
  await endChange(tx, work, "merged", `merged into ${place}`);
}

/** Its branch stays. `how` completes "Its change was …". */
export async function takeDropped(tx: Tx, work: Work, how: string): Promise<void> {
  if (!hasEnded(work.change)) await endChange(tx, work, "dropped", how);
}

async function endChange(tx: Tx, work: Work, type: "merged" | "dropped", how: string): Promise<void> {
  const isFinished = work.result !== null && work.change.mend?.by !== "worker";
  const wasAskedForMore = isOpen(work) && work.result === null && !work.change.mend && work.round?.kind !== "repair";
  await applyToChange(tx, work, { type });
  await withdrawAt(tx, work.id, "change-ended");
  if (isOpen(work)) await (type === "merged" ? closeWork : stopWork)(tx, work);
  await killUpdates(tx, work, `its change was ${type}`);
  await setLanding(tx, work, { mend: null });
  if (wasAskedForMore) {
    const lead = `The change of ${labelOf(work)} was ${how} while its Worker was still at work on it, so that has ended. What it had not delivered yet is left out.`;
    await postNotice(tx, { kind: "abandoned", to: recipientOf(work), work: work.id, lead });
  }
  if (!work.base) return;
  await markReclaimed(tx, work);
  if (type === "dropped") await startJob(tx, work, null, { kind: "reclaim" });
  else await startJob(tx, work, null, { kind: "tidy", isFinished, keepsBranch: await isBuiltOn(tx, work) });
  // Their branches may have been kept for this one.
  const { start, change } = work;
  for (const branch of new Set([start.kind === "branch" ? start.name : undefined, change.pull?.draft?.baseBranch])) {
    const parent = branch && (await changeOnBranch(tx, work, branch));
    if (parent && parent.change.status.name === "merged" && !(await isBuiltOn(tx, parent)))
      await startJob(tx, parent, null, { kind: "tidy", isFinished: false, keepsBranch: false });
  }
}
