import { sql } from "kysely";
import type { Utterance } from "../../core/api/shapes.ts";
import { type Audience, readableBy } from "../../core/authority.ts";
import type { Tx } from "../../store/store.ts";
import { viewsOfNotices } from "../../views/notices.ts";
import { attachmentsOf } from "../attachments.ts";

const LAST_POSITION = 2 ** 31 - 1;

export interface Page {
  limit: number;
  before?: number;
  after?: number;
}

/** Messages and notices draw their positions from one series, which is the order of the conversation. */
export async function listConversation(tx: Tx, reader: Audience, page: Page, consoleUrl: string): Promise<Utterance[]> {
  const { limit, before = LAST_POSITION, after } = page;
  const direction = after === undefined ? "desc" : "asc";
  const [from, to] = [(after ?? 0) + 1, before - 1];
  const events = await tx.db
    .selectFrom("events")
    .select(["id", "text", "at", "position"])
    .where("audience", "=", reader)
    .where("kind", "=", "message")
    .where(sql`sender ->> 'trust'`, "in", ["owner", "member"])
    .where((eb) => eb.between("position", from, to))
    .orderBy("position", direction)
    .limit(limit)
    .execute();
  const notices = await tx.db
    .selectFrom("notices")
    .selectAll()
    .where("audience", "in", readableBy(reader))
    .where((eb) => eb.between("position", from, to))
    .orderBy("position", direction)
    .limit(limit)
    .execute();

  const attached = Map.groupBy(
    await attachmentsOf(
      tx,
      events.map(({ id }) => id),
    ),
    ({ event }) => event,
  );
  const views = await viewsOfNotices(tx, notices, reader, consoleUrl);
  const all = [
    ...events.map(({ id, text, at, position }): Utterance => {
      const attachments = (attached.get(id) ?? []).map(({ event: _, ...attachment }) => attachment);
      return { from: "person", position, message: { id, text, attachments, at: at.toISOString() } };
    }),
    ...views.map((notice, index): Utterance => ({ from: "drover", position: notices[index]?.position ?? 0, notice })),
  ].sort((a, b) => a.position - b.position);
  return direction === "asc" ? all.slice(0, limit) : all.slice(-limit);
}
