// A go can be taken back until its commit is on its way.

import { killJob, openJobs } from "../agent/jobs.ts";
import type { Person } from "../core/authority.ts";
import { hasGo } from "../core/changes.ts";
import { Refusal } from "../core/errors.ts";
import type { Job } from "../core/jobs.ts";
import { lines, listed } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { labelOf } from "../core/work.ts";
import { record } from "../store/audit.ts";
import type { Tx } from "../store/store.ts";
import { earlierDeliveryOf } from "../work/ending.ts";
import { groupOf } from "../work/items.ts";
import { advanceChange } from "./delivery.ts";
import { refreshGo } from "./go-decision.ts";
import { dropApprovals } from "./writer.ts";

export async function takeGoBack(tx: Tx, work: Work, by: Person): Promise<string> {
  const group = (await groupOf(tx, work)).filter(({ change }) => hasGo(change));
  if (group.length === 0) throw new Refusal("conflict", `${labelOf(work)} has no go to take back.`);
  const deliveries: Job[] = [];
  for (const { id } of group)
    deliveries.push(...(await openJobs(tx, { work: id })).filter(({ task }) => task.kind === "deliver"));
  if (deliveries.some(({ state }) => state === "running"))
    throw new Refusal(
      "conflict",
      `${labelOf(work)} is being delivered this moment, so it is too late for that commit.`,
    );
  for (const job of deliveries) await killJob(tx, job, "its go was taken back", "never");
  for (const each of group) {
    await dropApprovals(tx, each);
    await record(tx, "override", { person: by.id, work: each.id }, "Its go was taken back.");
  }
  await refreshGo(tx, work);
  for (const each of group) await advanceChange(tx, each);
  return lines(
    `Nothing more of ${listed(group.map(labelOf))} is delivered without a new go.`,
    ...group.map(earlierDeliveryOf),
  );
}
