// The outbox's records: what is still to be sent, and what each notice became on its platform.

import { sql } from "kysely";
import type { Address } from "../core/authority.ts";
import type { Notice } from "../core/messages.ts";
import { isForgetting } from "../store/forgettings.ts";
import type { Tx } from "../store/store.ts";
import type { Unsent } from "./due.ts";

const OFFERED_CODES = sql<string[] | null>`case when notices.works is not null and notices.commit is not null then (
  select json_agg(offer.code order by offer.seq) from decisions offer where offer.state = 'open' and offer.person = notices.person
    and jsonb_exists(notices.works, offer.work) and offer.commit = any(string_to_array(notices.commit, '+'))) end`;

export async function loadUnsent(tx: Tx): Promise<Unsent[]> {
  if (await isForgetting(tx, "early")) return [];
  const rows = await tx.db
    .selectFrom("notices")
    .leftJoin("decisions", (join) =>
      join.onRef("decisions.id", "=", "notices.decision").on("decisions.state", "=", "open"),
    )
    .leftJoin("work", "work.id", "notices.work")
    .leftJoin("events", "events.id", "notices.replyTo")
    .selectAll("notices")
    .select([
      "decisions.number",
      "decisions.code",
      "decisions.options",
      "decisions.isQuestion",
      "work.urgent",
      "events.post",
      "events.subject as saidUnder",
      "events.kind as saidAs",
      "events.at as saidAt",
      OFFERED_CODES.as("codes"),
    ])
    .where("notices.state", "<>", "sent")
    .orderBy("notices.seq")
    .execute();
  return rows.map(({ number, code, options, isQuestion, urgent, post, saidUnder, saidAs, saidAt, ...notice }) => ({
    ...notice,
    asks:
      notice.decision && number && code && options
        ? { id: notice.decision, number, code, options, isQuestion: isQuestion ?? false }
        : undefined,
    isUrgent: urgent ?? false,
    answers: saidAt && saidAs ? { post, subject: saidUnder, kind: saidAs, at: saidAt } : undefined,
  }));
}

export async function markNotices(
  { db }: Tx,
  notices: Notice[],
  state: Notice["state"],
  posts: string[] = [],
): Promise<void> {
  await db
    .updateTable("notices")
    .set({ state })
    .where(
      "id",
      "in",
      notices.map(({ id }) => id),
    )
    .execute();
  const rows = notices.flatMap(({ id, address: { channel, room = "" } }) =>
    posts.map((post) => ({ channel, room, post, notice: id })),
  );
  if (rows.length > 0)
    await db
      .insertInto("posts")
      .values(rows)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
}

/** Empty unless the post is Drover's own. */
export function noticesIn({ db }: Tx, { channel, room = "" }: Address, post: string): Promise<Notice[]> {
  const ids = db
    .selectFrom("posts")
    .select("notice")
    .where("channel", "=", channel)
    .where("room", "=", room)
    .where("post", "=", post);
  return db.selectFrom("notices").selectAll().where("id", "in", ids).orderBy("seq").execute();
}
