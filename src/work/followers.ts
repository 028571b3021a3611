// Work that waits for other work.

import { post } from "../agent/mailbox.ts";
import { mayRead } from "../core/authority.ts";
import { clipMiddle, lines } from "../core/text.ts";
import { isOpen, labelOf, readerOf } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { getWork } from "../store/work.ts";
import { failWork } from "./ending.ts";
import { notify } from "./hooks.ts";
import { workWaitingOn } from "./items.ts";
import { kindOf } from "./kinds.ts";
import { requeue } from "./queue.ts";
import { lastReportOf } from "./reports.ts";
import { stopFollowing, taint } from "./writer.ts";

const FINDINGS_CHARACTERS = 20_000;

/** Each starts with all that the earlier work found, and on its branch if that is not merged yet. */
export async function releaseFollowers(tx: Tx): Promise<void> {
  for (const work of await workWaitingOn(tx, "work")) {
    const earlier = work.after && (await getWork(tx, work.after));
    if (!earlier || isOpen(earlier)) continue;
    if (earlier.state !== "done" || !mayRead(readerOf(work), earlier.audience, earlier.origin)) {
      await stopFollowing(tx, work);
      await failWork(
        tx,
        work,
        `It waited for #${earlier.number}, which is ${earlier.state === "done" ? "now private" : earlier.state}. Resume it to start without that.`,
      );
      continue;
    }
    if (earlier.tainted) await taint(tx, work);
    const { delivered } = earlier.change;
    const buildsOnIt =
      delivered &&
      earlier.change.status.name !== "merged" &&
      earlier.repo?.path === work.repo?.path &&
      work.start.kind === "default" &&
      !work.isPublic;
    await stopFollowing(tx, work, buildsOnIt ? delivered.branch : undefined);
    if (buildsOnIt) await notify(tx, (hooks) => hooks.onStacked?.(tx, work, earlier));
    const findings = clipMiddle(earlier.result ?? (await lastReportOf(tx, earlier)) ?? "", FINDINGS_CHARACTERS);
    const text = lines(
      `Your task follows ${earlier.id} (${labelOf(earlier)}), which ended with this:`,
      findings,
      await kindOf(tx, earlier).describeReviews?.(tx, earlier),
    );
    await post(tx, { agent: work.worker, audience: work.origin.audience, kind: "memories", text, urgency: "ride" });
    await requeue(tx, work);
  }
}
