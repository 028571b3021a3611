import type { Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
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
  await applyToWork(tx, work, { type: "ended", as: STATE_AFTER[report.kind] });
  if (work.state === "done") await keepTips(tx, work);
  await fileReport(tx, work, { facts: earlierDeliveryOf(work), ...report });
}

export function failWork(tx: Tx, work: Work, text: string): Promise<void> {
  return endWork(tx, work, { kind: "failed", text });
}

/** Needs no model. The workspace and any branch are kept. */
export async function stopWork(tx: Tx, work: Work, resumesAs: "running" | "paused" | null = null): Promise<void> {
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
