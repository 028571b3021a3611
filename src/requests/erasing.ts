// Takes what is forgotten out of work items, their reports and their decisions.

import { sql } from "kysely";
import { eraseAgentsOf } from "../agent/scrubbing.ts";
import { describeChange, dropSuperseded, eraseChange } from "../changes/writer.ts";
import { eraseSave } from "../cluster/saves.ts";
import { reindex } from "../context/indexing.ts";
import type { Forgotten } from "../context/scrubbing.ts";
import { hasGo } from "../core/changes.ts";
import { FORGOTTEN } from "../core/messages.ts";
import type { Work } from "../core/work.ts";
import { isOpen } from "../core/work.ts";
import { eraseDecisions, scrubDecisions } from "../decisions/erasing.ts";
import { eraseNoticesOf } from "../notices/scrubbing.ts";
import { isAmong } from "../store/filters.ts";
import { inPages } from "../store/pages.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";
import { stopWork } from "../work/ending.ts";
import { eraseReports, scrubReports } from "../work/erasing.ts";
import { notify } from "../work/hooks.ts";
import { applyToWork, leaveStopped, rewordWork } from "../work/writer.ts";

/** The work goes on without the phrases. Its commits, and so its present diff, stay as they are. */
export async function scrubWork(tx: Tx, forgotten: Forgotten): Promise<void> {
  const { phrases, spread } = forgotten;
  const items = selectWork(tx).where(
    spread.work ? isAmong("id", spread.work) : sql<boolean>`(ended_at is null or ended_at >= ${spread.since})`,
  );
  for await (const work of inPages(items)) {
    const { title, brief, result, tips, change } = work;
    // Its branch is named after its title, and may be on its way.
    const keepsTitle = isOpen(work) && (hasGo(change) || change.delivered || change.checkout);
    const words = phrases.strikeWithin({ ...(!keepsTitle && { title }), brief, tips });
    if (words) await rewordWork(tx, work, words);
    const ending = phrases.strikeWithin({ result });
    if (ending) await applyToWork(tx, work, { type: "reworded", ...ending });
    const account = phrases.strikeWithin({ description: change.description, stakes: change.stakes });
    if (account) await describeChange(tx, work, account);
    await dropSuperseded(tx, work);
    await notify(tx, (hooks) => hooks.strike?.(tx, work, phrases));
  }

  await scrubReports(tx, forgotten);
  await scrubDecisions(tx, forgotten);
}

/** Stops it, and leaves only that it was, how it ended and what it cost. */
export async function eraseWork(tx: Tx, work: Work): Promise<void> {
  if (isOpen(work)) await stopWork(tx, work);
  await eraseInsideOf(tx, work);
  await eraseDecisions(tx, sql<boolean>`work = ${work.id}`);
  await eraseNoticesOf(tx, work.id);
  await eraseSave(tx, work.id);
  await eraseChange(tx, work);
  await rewordWork(tx, work, { title: FORGOTTEN, brief: FORGOTTEN });
  await applyToWork(tx, work, { type: "reworded", result: null });
  await leaveStopped(tx, new Date(), work.id);
  await notify(tx, (hooks) => hooks.erase?.(tx, work, "all"));
  await reindex(tx, [work.id]);
}

/** Of work that has ended: all that a go does not show the team. */
export async function eraseInsideOf(tx: Tx, work: Work): Promise<void> {
  await eraseAgentsOf(tx, work.id);
  await eraseReports(tx, work.id);
  await dropSuperseded(tx, work);
  await rewordWork(tx, work, { tips: [] });
  await notify(tx, (hooks) => hooks.erase?.(tx, work, "inside"));
}
