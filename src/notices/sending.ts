// The outbox's records: what is still to be sent, and what each notice became on its platform.

import { type Expression, type SqlBool, sql } from "kysely";
import type { Address } from "../core/authority.ts";
import type { Notice } from "../core/messages.ts";
import { isForgetting } from "../store/forgettings.ts";
import type { Tx } from "../store/store.ts";
import type { Unsent } from "./due.ts";

const OFFERED_CODES = sql<string[] | null>`case when notices.works is not null and notices.commit is not null then (
  select json_agg(offer.code order by offer.seq) from decisions offer where offer.state = 'open' and offer.person = notices.person
    and jsonb_exists(notices.works, offer.work) and offer.commit = any(string_to_array(notices.commit, '+'))) end`;

/** A briefing takes a go in advance, and an offer may be ignored, so nothing waits for either. */
const WAITS = sql<boolean | null>`notices.kind <> 'acceptance' and not decisions.is_optional`;

/** A post's id means nothing in another room. */
const POST_ANSWERED = sql<
  string | null
>`case when events.address - 'thread' = notices.address - 'thread' then events.post end`;

const AWAITS_REACTION = sql`exists (select from acknowledgements where event = notices.reply_to)`;

export async function loadUnsent(tx: Tx): Promise<Unsent[]> {
  if (await isForgetting(tx, "early")) return [];
  return loadNotices(tx, sql`notices.state <> 'sent' and not (notices.is_receipt and ${AWAITS_REACTION})`);
}

/** With all that it takes to compose them. */
export async function loadNotices(tx: Tx, which: Expression<SqlBool>): Promise<Unsent[]> {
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
      WAITS.as("waits"),
      "work.urgent",
      POST_ANSWERED.as("post"),
      "events.subject as saidUnder",
      "events.kind as saidAs",
      "events.at as saidAt",
      OFFERED_CODES.as("codes"),
    ])
    .where(which)
    .orderBy("notices.seq")
    .execute();
  return rows.map(
    ({ number, code, options, isQuestion, waits, urgent, post, saidUnder, saidAs, saidAt, ...notice }) => ({
      ...notice,
      asks:
        notice.decision && number && code && options
          ? { id: notice.decision, number, code, options, isQuestion: isQuestion ?? false }
          : undefined,
      callsFor: (waits || notice.codes) && notice.audience !== `person:${notice.person}` ? notice.person : null,
      isUrgent: urgent ?? false,
      answers: saidAt && saidAs ? { post, subject: saidUnder, kind: saidAs, at: saidAt } : undefined,
    }),
  );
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
