// The decision records that are in force for a work item, once its base commit is known.

import { post } from "../../agent/mailbox.ts";
import type { Outline, RecordInForce, RecordRef } from "../../core/records.ts";
import { citeRecord, isInForce, recordsTouchedBy } from "../../core/records.ts";
import { lines } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { isExposed } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { logGoInAdvance } from "./go-log.ts";

const RECORDS_LISTED = 60;

export async function takeOutline(tx: Tx, work: Work, outline: Outline): Promise<void> {
  if (!work.repo) return;
  const inForce = outline.records.filter(isInForce);
  const refs = inForce.map(({ path, title }) => ({ path, title }));
  const isDefault = work.start.kind === "default";
  if (isDefault && !isExposed(work)) await saveRecords(tx, work.repo.path, refs);
  // A branch or an uncommitted edit that demotes a record does not unguard it.
  const known = isDefault ? [] : await savedRecords(tx, work.repo.path);
  const records = [...new Map([...known, ...refs].map((record) => [record.path, record])).values()];
  const touched = work.intent === "execute" ? recordsTouchedBy(`${work.title}\n${work.brief}`, inForce) : [];
  const marked = records.map((record) => ({ ...record, isTouched: touched.some(({ path }) => path === record.path) }));
  await tx.db
    .insertInto("workRecords")
    .values({ work: work.id, records: marked, amends: null })
    .onConflict((conflict) => conflict.column("work").doUpdateSet({ records: marked }))
    .execute();
  await logGoInAdvance(tx, work);

  const others = inForce.filter((record) => !touched.includes(record)).slice(0, RECORDS_LISTED);
  if (inForce.length === 0) return;
  const text = lines(
    "The repository's decision records that are in force. Keep to them, and change none unless your task is an amendment. If your task goes against one, say so, and cite it:",
    ...touched.map((record) => `- ${citeRecord(record)}, which seems to bear on your task. ${record.gist}`),
    ...others.map((record) => `- ${citeRecord(record)}`),
  );
  await post(tx, { agent: work.worker, audience: work.origin.audience, kind: "memories", text, urgency: "ride" });
}

export async function recordsAtBase(
  { db }: Tx,
  { id }: Work,
): Promise<{ records: RecordInForce[]; amends: string[] | null }> {
  const known = await db
    .selectFrom("workRecords")
    .select(["records", "amends"])
    .where("work", "=", id)
    .executeTakeFirst();
  return known ?? { records: [], amends: null };
}

export async function noteAmended({ db }: Tx, { id }: Work, amends: string[]): Promise<void> {
  await db.updateTable("workRecords").set({ amends }).where("work", "=", id).execute();
}

async function saveRecords({ db }: Tx, repo: string, records: RecordRef[]): Promise<void> {
  await db
    .insertInto("outlines")
    .values({ repo, records })
    .onConflict((conflict) => conflict.column("repo").doUpdateSet({ records }))
    .execute();
}

async function savedRecords({ db }: Tx, repo: string): Promise<RecordRef[]> {
  return (await db.selectFrom("outlines").select("records").where("repo", "=", repo).executeTakeFirst())?.records ?? [];
}
