// Every approval, override and outside effect, in the transaction that makes it. Lines name things by id and hold nobody's words.

import type { AuditLine } from "../core/api/shapes.ts";
import type { WorkId } from "../core/ids.ts";
import type { Tx } from "./store.ts";

export async function record(
  tx: Tx,
  kind: AuditLine["kind"],
  { person = null, work = null }: { person?: string | null; work?: WorkId | null },
  text: string,
): Promise<void> {
  await tx.db.insertInto("audit").values({ kind, person, work, text }).execute();
  tx.trace(`Audit: ${text}`);
}

/** The newest `limit`, or those just before a position. */
export async function listAudit(
  { db }: Tx,
  { limit, before = 2 ** 31 - 1 }: { limit: number; before?: number },
): Promise<AuditLine[]> {
  const rows = await db
    .selectFrom("audit")
    .selectAll()
    .where("seq", "<", before)
    .orderBy("seq", "desc")
    .limit(limit)
    .execute();
  return rows.reverse().map(({ seq, at, kind, person, work, text }) => ({
    position: seq,
    at: at.toISOString(),
    kind,
    person: person ?? undefined,
    work: work ?? undefined,
    text,
  }));
}
