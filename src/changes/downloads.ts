import type { WorkId } from "../core/ids.ts";
import type { Download } from "../core/work.ts";
import type { Tx } from "../store/store.ts";

export async function replaceDownloads({ db }: Tx, work: WorkId, downloads: Download[]): Promise<void> {
  await db.deleteFrom("downloads").where("work", "=", work).execute();
  for (const download of downloads)
    await db
      .insertInto("downloads")
      .values({ work, ...download })
      .execute();
}

export function listDownloads({ db }: Tx, work: WorkId): Promise<{ path: string; bytes: number }[]> {
  const query = db
    .selectFrom("downloads")
    .select(({ fn }) => ["path", fn<number>("octet_length", ["content"]).as("bytes")]);
  return query.where("work", "=", work).orderBy("path").execute();
}

export function findDownload({ db }: Tx, work: WorkId, path: string): Promise<Download | undefined> {
  return db
    .selectFrom("downloads")
    .select(["path", "content"])
    .where("work", "=", work)
    .where("path", "=", path)
    .executeTakeFirst();
}
