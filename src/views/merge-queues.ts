// What each change that has a `merge` is waiting for.

import { isAtForge } from "../changes/auto-merge.ts";
import { hasJob, type Lane, listLanes } from "../changes/landing/lanes.ts";
import { approvedIn } from "../changes/landing/queue.ts";
import { changesToLandFirst } from "../changes/stacks.ts";
import type { MergeQueue } from "../core/api/managing-routes.ts";
import { mayRead, type Reader } from "../core/authority.ts";
import { isOpen, numbersOf, type Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";

export async function mergeQueuesFor(tx: Tx, reader: Reader): Promise<MergeQueue[]> {
  const queues: MergeQueue[] = [];
  for (const lane of await listLanes(tx)) {
    const visible = approvedIn(lane).filter(({ audience, origin }) => mayRead(reader, audience, origin));
    const changes: MergeQueue["changes"] = [];
    for (const work of visible)
      changes.push({ id: work.id, number: work.number, title: work.title, waitsFor: await waitOf(tx, lane, work) });
    if (visible[0]?.repo) queues.push({ repo: visible[0].repo.name, target: lane.branch ?? undefined, changes });
  }
  return queues;
}

async function waitOf(tx: Tx, lane: Lane, work: Work): Promise<string> {
  const { merging, mend, holds } = work.change;
  const target = lane.branch ?? "its target";
  const isChecked = lane.jobs.some(
    ({ task }) => task.kind === "assemble" && task.members.some((member) => member.work === work.id),
  );
  if (lane.hosts.get(work.host) === "away") return `Its host, ${work.host}, to come back`;
  if (isChecked) return `The checks, on top of ${target}`;
  if (merging?.wait) return merging.wait.text;
  if (mend || merging?.needsMend) return `An update, because the change no longer fits ${target}`;
  if (holds) return "An answer to a message about it";
  if (isOpen(work)) return work.result === null ? "Its Worker" : "Its delivery";
  if (await isAtForge(tx, work)) return "GitHub or Gitea";
  if (hasJob(lane, "advance")) return `Checked changes to be merged into ${target}`;
  const under = await changesToLandFirst(tx, work);
  return under.length > 0 ? `${numbersOf(under)} to be merged first` : "Its turn";
}
