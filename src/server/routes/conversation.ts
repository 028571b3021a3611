import { findObject, titlesOf } from "../../context/objects/objects.ts";
import { privateTo, relayOf } from "../../core/authority.ts";
import { requireRoom } from "../../core/disk.ts";
import { Refusal } from "../../core/errors.ts";
import { isId } from "../../core/ids.ts";
import { getAttachment, storeAttachment } from "../../intake/attachments.ts";
import { needsNoRoom, receiveMessage } from "../../intake/receive.ts";
import { listConversation } from "../../intake/views/conversation.ts";
import { progressOf } from "../../intake/views/progress.ts";
import { listNotices } from "../../notices/views.ts";
import { viewsOfNotices } from "../../views/notices.ts";
import { asDownload, type Handlers, type ServerParts } from "./handlers.ts";

export const conversationRoutes = (parts: ServerParts) =>
  ({
    async "POST /messages"({ body: { text, key, go, relayed, attachments = [] }, caller, transact }) {
      if (!parts.store.isShared && !needsNoRoom(text)) requireRoom(parts.home.root);
      // The owner's token reads the whole `api` channel, so a member's private words must not be on it.
      const address = { channel: caller.trust === "owner" ? "api" : "console" };
      const ownKey = key && (caller.trust === "owner" ? key : `${caller.id} ${key}`);
      const message = {
        text,
        key: ownKey ?? null,
        go: Boolean(go && !relayed),
        isRelayed: relayed ?? false,
        attachments,
        sender: caller,
        address,
      };
      return { id: await transact((tx) => receiveMessage(tx, message, parts)) };
    },

    "GET /messages/:id": ({ params: { id }, reader, transact }) =>
      transact(async (tx) => {
        if (!isId("evt", id)) throw new Refusal("not_found", "A message's id starts with evt_.");
        await findObject(tx, id, reader);
        return progressOf(tx, id, reader, parts.models.nameFor("router") !== undefined);
      }),

    "POST /attachments": ({ query, body, caller, reader, transact }) =>
      transact((tx) =>
        storeAttachment(tx, query.name, body, reader === relayOf(caller.id) ? reader : privateTo(caller)),
      ),

    async "GET /attachments/:id"({ params, reader, context, transact }) {
      const { name, content } = await transact((tx) => getAttachment(tx, params.id, reader));
      return asDownload(context, name, content);
    },

    "GET /conversation": async ({ query, caller, transact }) => ({
      items: await transact((tx) => listConversation(tx, privateTo(caller), query, parts.auth.url)),
    }),

    "GET /notices": async ({ query, reader, transact }) => ({
      items: await transact(async (tx) =>
        viewsOfNotices(tx, await listNotices(tx, reader, query), reader, parts.auth.url),
      ),
    }),

    "GET /objects/:id": ({ params, reader, transact }) =>
      transact(async (tx) => {
        const { id, kind, text, fields, ...object } = await findObject(tx, params.id, reader);
        const links = await object.links();
        return { id, kind, text, links, titles: await titlesOf(tx, links, reader), ...fields };
      }),
  }) satisfies Partial<Handlers>;
