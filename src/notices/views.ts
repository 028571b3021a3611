import type { Reader } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import { isId } from "../core/ids.ts";
import type { Notice } from "../core/messages.ts";
import { clip } from "../core/text.ts";
import { saidTo } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";

/** The newest `limit`, or the first `limit` that follow `after`. */
export async function listNotices(
  { db }: Tx,
  reader: Reader,
  { limit, after }: { limit: number; after?: string },
): Promise<(Notice & { at: Date })[]> {
  const visible = db.selectFrom("notices").selectAll().where(saidTo(reader)).limit(limit);
  if (after === undefined) return (await visible.orderBy("seq", "desc").execute()).reverse();
  const last =
    isId("ntc", after) && (await db.selectFrom("notices").select("seq").where("id", "=", after).executeTakeFirst());
  if (!last) throw new Refusal("not_found", `There is no notice ${clip(after, 40)}.`);
  return visible.where("seq", ">", last.seq).orderBy("seq").execute();
}
