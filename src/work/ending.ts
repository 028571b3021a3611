import { sql } from "kysely";
import type { Job } from "../core/jobs.ts";
import { lines } from "../core/text.ts";
import type { Resumption, Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { workHooks } from "./hooks.ts";
import { describeFollowers } from "./items.ts";
import { keepTips } from "./memories.ts";
import type { NewReport } from "./reports.ts";
import { fileReport } from "./reports.ts";
import { applyToWork, setRound } from "./writer.ts";

const STATE_AFTER = { answer: "done", done: "done", failed: "failed", abandoned: "abandoned" } as const;

/** Ends the work with a report, so that its requester hears of it. */
export async function endWork(
  tx: Tx,
  work: Work,
  report: NewReport & { kind: keyof typeof STATE_AFTER },
): Promise<void> {
  if (STATE_AFTER[report.kind] !== "done")
    for (const hooks of workHooks.in(tx)) if (await hooks.avertEnding?.(tx, work, report.text)) return;
  await applyToWork(tx, work, { type: "ended", as: STATE_AFTER[report.kind] });
  if (work.state === "done") await keepTips(tx, work);
  const mayBeDrafted =
    work.state !== "done" && work.result === null && work.repo && (await lastSubmitOf(tx, work))?.ok === false;
  // The facts of a result name its branch themselves.
  const namesBranch = work.state === "done" && report.facts;
  const facts = lines(
    report.facts,
    !namesBranch && earlierDeliveryOf(work),
    mayBeDrafted && `To have it as it is, failing checks and all, say "draft ${work.number}".`,
    await describeFollowers(tx, work),
  );
  await fileReport(tx, work, { ...report, facts: facts || null });
}

/** It is done, and its person hears of that in another way, or knows already. */
export async function endUntold(tx: Tx, work: Work): Promise<void> {
  await setRound(tx, work, null);
  await applyToWork(tx, work, { type: "ended", as: "done" });
  await keepTips(tx, work);
}

export function failWork(tx: Tx, work: Work, text: string): Promise<void> {
  return endWork(tx, work, { kind: "failed", text });
}

/** Needs no model. The workspace and any branch are kept. */
export async function stopWork(tx: Tx, work: Work, resumesAs: Resumption | null = null): Promise<void> {
  const { seq } = await tx.db
    .selectFrom("events")
    .select(({ fn }) => fn.max("seq").as("seq"))
    .executeTakeFirstOrThrow();
  await setRound(tx, work, null);
  await applyToWork(tx, work, { type: "stopped", as: { name: "stopped", afterEvent: seq, resumesAs } });
}

/** Its purpose has been met in another way, so it is done, and no report follows. */
export async function closeWork(tx: Tx, work: Work): Promise<void> {
  await setRound(tx, work, null);
  await applyToWork(tx, work, { type: "stopped", as: { name: "done" } });
}

/** However work ends, its person must know of a branch that it has left. */
export function earlierDeliveryOf({ change: { delivered, pull } }: Work): string | null {
  return (
    delivered && `What it had delivered before is ${pull ? `in ${pull.url}` : `on branch \`${delivered.branch}\``}.`
  );
}

export function lastSubmitOf({ db }: Tx, { id }: Work): Promise<Pick<Job, "ok" | "task"> | undefined> {
  const submits = db
    .selectFrom("jobs")
    .select(["ok", "task"])
    .where("work", "=", id)
    .where(sql`task ->> 'kind'`, "=", "submit");
  return submits.orderBy("seq", "desc").limit(1).executeTakeFirst();
}
