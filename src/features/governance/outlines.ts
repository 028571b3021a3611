// What a work item learns of its repository once its base commit is known.

import { post } from "../../agent/mailbox.ts";
import type { Outline, RecordRef } from "../../core/records.ts";
import { citeRecord, isInForce, recordsTouchedBy } from "../../core/records.ts";
import { lines, paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { isExposed } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { updateWork } from "../../work/items.ts";
import { renewTopics } from "../lessons/topics.ts";
import { addGovernance } from "../pipelines/turning.ts";
import { logGoInAdvance } from "./approvals.ts";

const RECORDS_LISTED = 60;

export async function takeOutline(tx: Tx, work: Work, outline: Outline): Promise<void> {
  if (!work.repo) return;
  const inForce = outline.records.filter(isInForce);
  const refs = inForce.map(({ path, title }) => ({ path, title }));
  const isDefault = work.start.kind === "default";
  if (isDefault && !isExposed(work)) {
    await saveRecords(tx, work.repo.path, refs);
    await renewTopics(tx, work.repo, outline);
  }
  // A branch or an uncommitted edit that demotes a record does not unguard it.
  const known = isDefault ? [] : await savedRecords(tx, work.repo.path);
  const records = [...new Map([...known, ...refs].map((record) => [record.path, record])).values()];
  const touched = work.intent === "execute" ? recordsTouchedBy(`${work.title}\n${work.brief}`, inForce) : [];
  await updateWork(tx, work, {
    records: records.map((record) => ({ ...record, isTouched: touched.some(({ path }) => path === record.path) })),
  });
  if (touched.length > 0) await addGovernance(tx, work);
  await logGoInAdvance(tx, work);

  const others = inForce.filter((record) => !touched.includes(record)).slice(0, RECORDS_LISTED);
  const text = paragraphs(
    outline.folders.length > 0 &&
      `Beside its top-level files, the repository has these folders, with their counts of files: ${outline.folders.map(({ name, files }) => `${name} (${files})`).join(", ")}`,
    inForce.length > 0 &&
      lines(
        "Its decision records that are in force. Keep to them, and change none unless your task is an amendment. If your task goes against one, say so, and cite it:",
        ...touched.map((record) => `- ${citeRecord(record)}, which seems to bear on your task. ${record.gist}`),
        ...others.map((record) => `- ${citeRecord(record)}`),
      ),
  );
  if (text)
    await post(tx, { agent: work.worker, audience: work.origin.audience, kind: "memories", text, urgency: "ride" });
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
