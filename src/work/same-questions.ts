// Where several Workers of a group ask the same thing, their person is asked once.

import { sql } from "kysely";
import type { ReportId } from "../core/ids.ts";
import { OPEN_STATES, type Report, type Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";

/** Code knows two questions to be the same only by their words. Returns whether it has found such a one. */
export async function joinSameQuestion(tx: Tx, work: Work, report: Report): Promise<boolean> {
  if (work.round) return false;
  const open = await tx.db
    .selectFrom("work")
    .innerJoin("reports", "reports.id", "work.question")
    .select(["reports.id", "text", "options"])
    .where("group", "=", work.group)
    .where("work.id", "<>", work.id)
    .where(sql`origin ->> 'audience'`, "=", work.origin.audience)
    .where("round", "is", null)
    .where("joins", "is", null)
    .execute();
  const same = open.find((other) => wordsOf(other) === wordsOf(report));
  if (same) await joinQuestion(tx, report.id, same.id);
  return same !== undefined;
}

export async function joinQuestion({ db }: Tx, question: ReportId, joins: ReportId | null): Promise<void> {
  await db.updateTable("reports").set({ joins }).where("id", "=", question).execute();
}

/** Those that still wait for the answer to this question of another's. */
export function askersOf(tx: Tx, question: ReportId): Promise<Work[]> {
  const joined = tx.db.selectFrom("reports").select("id").where("joins", "=", question);
  return selectWork(tx).where("question", "in", joined).orderBy("seq").execute();
}

/** Those whose question was joined to one that nobody waits for any more. */
export function orphanedQuestions({ db }: Tx): Promise<Report[]> {
  return db
    .selectFrom("reports")
    .selectAll()
    .where("joins", "is not", null)
    .where("id", "in", db.selectFrom("work").select("question").where("state", "in", OPEN_STATES))
    .where(({ not, exists, selectFrom }) =>
      not(exists(selectFrom("work").select("id").whereRef("work.question", "=", "reports.joins"))),
    )
    .orderBy("seq")
    .execute();
}

function wordsOf({ text, options }: Pick<Report, "text" | "options">): string {
  return [text, ...options.toSorted()]
    .join(" ")
    .toLowerCase()
    .replace(/[\s.,?!]+/g, " ")
    .trim();
}
