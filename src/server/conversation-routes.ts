import { Hono } from "hono";
import { sql } from "kysely";
import { z } from "zod";
import { findObject } from "../context/objects.ts";
import type { NoticeView } from "../core/api.ts";
import { type Person, privateTo, readableBy } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import { type EventId, isId, type NoticeId } from "../core/ids.ts";
import type { Notice } from "../core/messages.ts";
import type { Surroundings } from "../intake/obey.ts";
import { progressOf } from "../intake/progress.ts";
import { receive } from "../intake/receive.ts";
import type { Store, Tx } from "../store/store.ts";
import { bodyOf, type Env, listQuery, queryOf, textField } from "./requests.ts";

const messageBody = z.object({
  text: textField,
  key: z.string("must be text").min(1, "is empty").max(500, "is over 500 characters").nullish(),
  go: z.boolean("must be true or false").nullish(),
});

const noticesQuery = listQuery.extend({
  after: z.templateLiteral(["ntc_", z.string()], "must be a notice's id").optional(),
});

export function conversationRoutes(store: Store, surroundings: Surroundings, hasModel: () => boolean): Hono<Env> {
  return new Hono<Env>()
    .post("/messages", async (context) => {
      const { text, key, go } = await bodyOf(context, messageBody);
      const sender = context.get("caller");
      const message = {
        text,
        key: key ?? null,
        go: go ?? false,
        sender,
        address: { channel: "api" },
        audience: privateTo(sender),
      };
      const id = await store.transact("conversation", (tx) => receive(tx, message, surroundings));
      return context.json({ id }, 202);
    })
    .get("/messages/:id", async (context) => {
      const id = context.req.param("id");
      if (!isId("evt", id)) throw new Refusal("not_found", "A message's id starts with evt_.");
      const progress = async (tx: Tx, event: EventId) => {
        await findObject(tx, event, privateTo(context.get("caller")));
        return progressOf(tx, event, hasModel());
      };
      return context.json(await store.transact("dispatch", (tx) => progress(tx, id)));
    })
    .get("/notices", async (context) => {
      const { limit, after } = queryOf(context, noticesQuery);
      const notices = await store.transact("dispatch", (tx) => listNotices(tx, context.get("caller"), limit, after));
      return context.json({ items: notices.map(viewOfNotice) });
    })
    .get("/objects/:id", async (context) => {
      const reader = privateTo(context.get("caller"));
      const { id, kind, text, links, fields } = await store.transact("dispatch", (tx) =>
        findObject(tx, context.req.param("id"), reader),
      );
      return context.json({ id, kind, text, links, ...fields });
    });
}

/** The newest `limit`, or the first `limit` that follow `after`. The owner's token acts for the whole `api` channel. */
async function listNotices(
  { db }: Tx,
  caller: Person,
  limit: number,
  after?: NoticeId,
): Promise<(Notice & { at: Date })[]> {
  const visible = db
    .selectFrom("notices")
    .selectAll()
    .where(({ or, eb }) =>
      or([
        eb("audience", "in", readableBy(privateTo(caller))),
        ...(caller.trust === "owner" ? [eb(sql`address ->> 'channel'`, "=", "api")] : []),
      ]),
    )
    .limit(limit);
  if (!after) return (await visible.orderBy("seq", "desc").execute()).reverse();
  const last = await db.selectFrom("notices").select("seq").where("id", "=", after).executeTakeFirst();
  if (!last) throw new Refusal("not_found", `There is no notice ${after}.`);
  return visible.where("seq", ">", last.seq).orderBy("seq").execute();
}

function viewOfNotice({
  id,
  kind,
  text,
  details,
  address,
  replyTo,
  work,
  decision,
  at,
}: Notice & { at: Date }): NoticeView {
  return {
    id,
    kind,
    text,
    details: details ?? undefined,
    channel: address.channel,
    room: address.room,
    replyTo: replyTo ?? undefined,
    work: work ?? undefined,
    decision: decision ?? undefined,
    at: at.toISOString(),
  };
}
