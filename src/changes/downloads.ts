// The files that work hands to its person: those of its result, those that its Worker shows on the way, and those that
// code takes of its commit.

import { posix } from "node:path";
import { type Expression, type SqlBool, sql } from "kysely";
import { endJob } from "../agent/jobs.ts";
import type { WorkDetail } from "../core/api/shapes.ts";
import { revisionOf } from "../core/changes.ts";
import type { WorkId } from "../core/ids.ts";
import { imageTypeOf } from "../core/images.ts";
import type { FindingOf, JobResult } from "../core/jobs.ts";
import { redactBytes } from "../core/secret-bytes.ts";
import type { Taken } from "../core/showing.ts";
import { clip, oneLine } from "../core/text.ts";
import { DOWNLOAD_LIMITS, type Download, type Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import type { JobOf } from "../work/job-handlers.ts";

const FULL =
  "You have shown 50 files or 25 MB already, so this was not shown. To replace one, use its path and caption.";

/** Only code puts files there, so that none of a Worker's can take the place of one. */
const OF_CODE = "before-and-after/";

/** What has been shown stays. */
export async function replaceDownloads(tx: Tx, work: WorkId, downloads: Download[]): Promise<void> {
  await tx.db.deleteFrom("downloads").where("work", "=", work).where("caption", "is", null).execute();
  for (const download of downloads) await store(tx, work, asWorkers(download), null);
}

/** A file that is shown again under another caption, as "before" and "after" may be, is kept beside the first. */
export async function takeShown(
  tx: Tx,
  work: Work,
  job: JobOf<"show">,
  result: JobResult<FindingOf<"show">>,
): Promise<void> {
  if (!result.finding) return endJob(tx, job, result);
  const download = asWorkers(result.finding.download);
  const caption = oneLine(job.task.caption);
  const others = (await listHandedOver(tx, work)).filter((each) => each.caption && each.caption !== caption);
  const bytes = others.reduce((sum, each) => sum + each.bytes, download.content.length);
  const { dir, name, ext } = posix.parse(download.path);
  let { path } = download;
  for (let copy = 2; others.some((each) => each.path === path); copy++) path = posix.join(dir, `${name}-${copy}${ext}`);
  if (others.length >= DOWNLOAD_LIMITS.files || bytes > DOWNLOAD_LIMITS.bytes)
    return endJob(tx, job, { ok: false, text: FULL });
  await store(tx, work.id, { ...download, path }, caption);
  tx.signal("work");
  await endJob(tx, job, { ok: true, text: `The person gets it as ${path}, with your next question or your result.` });
}

export async function replaceTaken(
  tx: Tx,
  work: WorkId,
  files: (Download & { caption: string; taken: Taken })[],
): Promise<void> {
  await tx.db.deleteFrom("downloads").where("work", "=", work).where("taken", "is not", null).execute();
  for (const { path, content, caption, taken } of files)
    await store(tx, work, { path: `${OF_CODE}${path}`, content }, caption, taken);
}

export async function listDownloads({ db }: Tx, work: Work): Promise<WorkDetail["files"]> {
  const rows = await db
    .selectFrom("downloads")
    .select(["path", "caption", "taken", sql<number>`octet_length(content)`.as("bytes")])
    .select(sql<Uint8Array>`substring(content for 12)`.as("start"))
    .where(isCurrentIn(work))
    .orderBy("path")
    .execute();
  return rows.map(({ start, caption, taken, ...file }) => ({
    ...file,
    caption: caption ?? undefined,
    taken: taken ?? undefined,
    isImage: imageTypeOf(start) !== undefined,
  }));
}

/** A line for a notice, which is empty if there are none. */
export async function describeDownloads(tx: Tx, work: Work): Promise<string> {
  const { number } = work;
  const names = (await listHandedOver(tx, work)).map(({ path, caption }) => (caption ? `${path} (${caption})` : path));
  return names.length > 0 ? `Get its files with \`drover download ${number}\`: ${clip(names.join(", "), 300)}.` : "";
}

export function findDownload({ db }: Tx, work: Work, path: string): Promise<Download | undefined> {
  return db
    .selectFrom("downloads")
    .select(["path", "content"])
    .where(isCurrentIn(work))
    .where("path", "=", path)
    .executeTakeFirst();
}

async function listHandedOver(tx: Tx, work: Work): Promise<WorkDetail["files"]> {
  return (await listDownloads(tx, work)).filter(({ taken }) => !taken);
}

/** What was taken of one commit never stands for another. */
function isCurrentIn({ id, change }: Work): Expression<SqlBool> {
  const commit = revisionOf(change)?.commit ?? change.delivered?.commit ?? "";
  return sql`work = ${id} and (taken is null or taken ->> 'commit' = ${commit})`;
}

function asWorkers({ path, content }: Download): Download {
  return { path: path.startsWith(OF_CODE) ? `worker/${path}` : path, content };
}

async function store(
  { db }: Tx,
  work: WorkId,
  download: Download,
  caption: string | null,
  taken: Taken | null = null,
): Promise<void> {
  const content = redactBytes(download.content);
  await db
    .insertInto("downloads")
    .values({ work, path: download.path, content, caption, taken })
    .onConflict((same) => same.columns(["work", "path"]).doUpdateSet({ content, ...(caption && { caption }) }))
    .execute();
}
