// Work that waits for other work, and work that changes the same files.

import { sql } from "kysely";
import { post } from "../agent/mailbox.ts";
import { mayRead } from "../core/authority.ts";
import { isSpeculative } from "../core/guesses.ts";
import { clipMiddle, lines, listed } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { isOpen, labelOf, OPEN_STATES, readerOf } from "../core/work.ts";
import { describeReviews } from "../features/pipelines/reviews.ts";
import { SPECULATIVE } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { failWork } from "./ending.ts";
import { getWork, updateWork, workWaitingOn } from "./items.ts";
import { requeue } from "./queue.ts";
import { lastReportOf } from "./reports.ts";
import { taint } from "./taint.ts";
import { tellWorker } from "./telling.ts";

const FINDINGS_CHARACTERS = 20_000;
const MOST_FILES = 500;

/** Each starts with all that the earlier work found, and on its branch if that is not merged yet. */
export async function releaseFollowers(tx: Tx): Promise<void> {
  for (const work of await workWaitingOn(tx, "work")) {
    const earlier = work.after && (await getWork(tx, work.after));
    if (!earlier || isOpen(earlier)) continue;
    await updateWork(tx, work, { after: null });
    if (earlier.state !== "done" || !mayRead(readerOf(work), earlier.audience, earlier.origin)) {
      await failWork(
        tx,
        work,
        `It waited for #${earlier.number}, which is ${earlier.state === "done" ? "now private" : earlier.state}. Resume it to start without that.`,
      );
      continue;
    }
    if (earlier.tainted) await taint(tx, work);
    const { delivered, pull, repo } = earlier;
    const buildsOnIt =
      delivered &&
      pull?.state !== "merged" &&
      repo?.path === work.repo?.path &&
      work.start.kind === "default" &&
      !work.isPublic;
    if (buildsOnIt) await updateWork(tx, work, { start: { kind: "branch", name: delivered.branch } });
    const findings = clipMiddle(earlier.result ?? (await lastReportOf(tx, earlier)) ?? "", FINDINGS_CHARACTERS);
    const text = lines(
      `Your task follows ${earlier.id} (${labelOf(earlier)}), which ended with this:`,
      findings,
      describeReviews(earlier),
    );
    await post(tx, { agent: work.worker, audience: work.origin.audience, kind: "memories", text, urgency: "ride" });
    await requeue(tx, work);
  }
}

/** Of work that is open or in review. Both Workers hear of it, as far as each may know of the other. No person is disturbed. */
export async function noteChanged(tx: Tx, work: Work, files: string[]): Promise<void> {
  const fresh = files.filter((file) => !work.changed.includes(file));
  if (!work.repo || work.intent !== "execute" || fresh.length === 0 || work.changed.length >= MOST_FILES) return;
  await updateWork(tx, work, { changed: [...work.changed, ...fresh].slice(0, MOST_FILES) });
  for (const other of await neighboursOf(tx, work)) {
    const shared = other.changed.filter((file) => fresh.includes(file)).slice(0, 10);
    for (const [hearer, about] of shared.length > 0 ? [[work, other] as const, [other, work] as const] : []) {
      if (!isOpen(hearer) || !mayRead(readerOf(hearer), about.audience)) continue;
      const text = `${about.id} (#${about.number}) is changing ${listed(shared)} too. Keep your change there small, so that both can be merged.`;
      await tellWorker(tx, hearer, text, "ride");
      await updateWork(tx, hearer, { overlapsWith: [...new Set([...hearer.overlapsWith, about.number])] });
    }
  }
}

async function neighboursOf({ db }: Tx, work: Work): Promise<Work[]> {
  if (isSpeculative(work)) return [];
  const sharing = db
    .selectFrom("work")
    .selectAll()
    .where(({ or, eb }) => or([eb("state", "in", OPEN_STATES), sql<boolean>`pull ->> 'state' = 'open'`]))
    .where("id", "<>", work.id)
    .where(({ not }) => not(SPECULATIVE))
    .where(
      sql<boolean>`repo ->> 'path' = ${work.repo?.path} and jsonb_exists_any(changed, array(select jsonb_array_elements_text(${work.changed}::text::jsonb)))`,
    );
  return sharing.execute();
}
