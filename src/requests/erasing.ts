// Takes what is forgotten out of work items, their reports and their decisions.

import type { Expression, SqlBool } from "kysely";
import { sql } from "kysely";
import { eraseAgentsOf } from "../agent/scrubbing.ts";
import { markChanged, reindex } from "../context/indexing.ts";
import { blanked } from "../context/phrases.ts";
import type { Forgotten } from "../context/scrubbing.ts";
import { within } from "../context/spread.ts";
import type { Audience } from "../core/authority.ts";
import { FORGOTTEN } from "../core/messages.ts";
import type { Work } from "../core/work.ts";
import { isOpen } from "../core/work.ts";
import { closeDecision } from "../decisions/decisions.ts";
import { eraseNoticesOf } from "../notices/scrubbing.ts";
import { isAmong } from "../store/filters.ts";
import { inPages } from "../store/pages.ts";
import type { Tx } from "../store/store.ts";
import { stopWork } from "../work/ending.ts";
import { updateWork } from "../work/items.ts";

/** The subjects that hold somebody's words. */
const WORDED = ["deed", "tool", "correction", "repair"];

/** The work goes on without the phrases. Its commits, and so its diff, stay as they are. */
export async function scrubWork(tx: Tx, { phrases, spread }: Forgotten): Promise<void> {
  const { db } = tx;
  const items = db
    .selectFrom("work")
    .selectAll()
    .where(spread.work ? isAmong("id", spread.work) : sql<boolean>`(ended_at is null or ended_at >= ${spread.since})`);
  for await (const work of inPages(items)) {
    const { title, brief, result, description, stakes, lessons, pipeline } = work;
    // Its branch is named after its title, and may be on its way.
    const keepsTitle = isOpen(work) && (work.go || work.delivered || work.checkout);
    const words = phrases.strikeWithin({ ...(!keepsTitle && { title }), brief, result, description, stakes, lessons });
    const stages = pipeline && phrases.strikeWithin({ handover: pipeline.handover, endings: pipeline.endings });
    if (words || stages)
      await updateWork(tx, work, { ...words, ...(stages && { pipeline: { ...pipeline, ...stages } }) });
  }

  const reports = db.selectFrom("reports").select(["seq", "id", "text", "options"]).where(within(spread, "work"));
  for await (const { id, text, options } of inPages(reports)) {
    const clean = phrases.strikeWithin({ text, options });
    if (!clean) continue;
    await db.updateTable("reports").set(clean).where("id", "=", id).execute();
    await markChanged(tx, [id]);
  }

  for await (const decision of inPages(db.selectFrom("decisions").selectAll().where(within(spread, "work")))) {
    const { id, state, subject, text, answer } = decision;
    // Whoever is asked for a go must see exactly what would leave.
    if (state === "open" && subject.kind !== "question") continue;
    const clean = phrases.strikeWithin({ text, answer, ...(WORDED.includes(subject.kind) && { subject }) });
    if (clean) await db.updateTable("decisions").set(clean).where("id", "=", id).execute();
  }
}

/** Stops it, and leaves only that it was, how it ended and what it cost. */
export async function eraseWork(tx: Tx, work: Work): Promise<void> {
  if (isOpen(work)) await stopWork(tx, work);
  await eraseInsideOf(tx, work);
  await eraseDecisions(tx, sql<boolean>`work = ${work.id}`);
  await eraseNoticesOf(tx, work.id);
  await tx.db.deleteFrom("downloads").where("work", "=", work.id).execute();
  await tx.db.deleteFrom("saves").where("work", "=", work.id).execute();
  await updateWork(tx, work, {
    title: FORGOTTEN,
    brief: FORGOTTEN,
    result: null,
    description: null,
    submission: null,
    deliveredSubmission: null,
    stakes: null,
    resumesAs: null,
    changed: [],
    guess: work.guess && { ...work.guess, reproduction: null, action: null },
  });
  await reindex(tx, [work.id]);
}

/** Of work that has ended: all that a go does not show the team. */
export async function eraseInsideOf(tx: Tx, work: Work): Promise<void> {
  const { db } = tx;
  const { id, pipeline } = work;
  await eraseAgentsOf(tx, id);
  const blank = db.updateTable("reports").set({ text: FORGOTTEN, facts: null, options: [] }).where("work", "=", id);
  await reindex(
    tx,
    (await blank.returning("id").execute()).map((report) => report.id),
  );
  await db.deleteFrom("procedures").where("work", "=", id).where("state", "<>", "saved").execute();
  await updateWork(tx, work, {
    lessons: [],
    pipeline: pipeline && {
      ...pipeline,
      handover: null,
      endings: pipeline.endings.map((ending) => ({ ...ending, text: FORGOTTEN })),
    },
  });
}

/** But for those that are open and about something else, such as a cap or work that goes on. */
export function eraseDecisionsIn(tx: Tx, audiences: Audience[]): Promise<void> {
  return eraseDecisions(
    tx,
    sql<boolean>`${isAmong("audience", audiences)} and (state <> 'open' or (work is null and subject ->> 'kind' = 'deed'))`,
  );
}

async function eraseDecisions(tx: Tx, which: Expression<SqlBool>): Promise<void> {
  for await (const decision of inPages(tx.db.selectFrom("decisions").selectAll().where(which))) {
    const { id, state, subject, answer } = decision;
    if (state === "open") await closeDecision(tx, decision);
    const words = {
      text: FORGOTTEN,
      ...(subject.kind === "question" && { options: [], answer: answer && FORGOTTEN }),
      ...(WORDED.includes(subject.kind) && { subject: blanked(subject) }),
    };
    await tx.db.updateTable("decisions").set(words).where("id", "=", id).execute();
  }
}
