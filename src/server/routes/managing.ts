import { OWNER_BY_API } from "../../core/authority.ts";
import { imageTypeOf } from "../../core/images.ts";
import { zoneOf } from "../../core/time.ts";
import { getAttachment, warningAbout } from "../../intake/attachments.ts";
import { raiseDaysCap } from "../../permissions/caps.ts";
import { mergeQueuesFor } from "../../views/merge-queues.ts";
import { worklistFor } from "../../views/worklist.ts";
import type { Handlers, ServerParts } from "./handlers.ts";

export const managingRoutes = ({ auth, budget, config, members }: ServerParts) =>
  ({
    "GET /worklist": ({ query, reader, transact }) => transact((tx) => worklistFor(tx, reader, config.people, query)),
    "GET /merge-queues": async ({ reader, transact }) => ({
      items: await transact((tx) => mergeQueuesFor(tx, reader)),
    }),

    async "GET /attachments/:id/about"({ params, reader, transact }) {
      const file = await transact((tx) => getAttachment(tx, params.id, reader));
      const { id, name, bytes, content } = file;
      return { id, name, bytes, isImage: imageTypeOf(content) !== undefined, warning: warningAbout(file) };
    },

    "POST /spending/cap": async ({ body, transact }) => ({
      text: await transact((tx) => raiseDaysCap(tx, budget, body)),
    }),

    async "POST /members"({ body: { name }, reader, transact }) {
      const code = await transact((tx) => members.invite(tx, name, { mayReadAsMembers: reader === OWNER_BY_API }));
      await members.adopt();
      return { url: auth.linkWith(code) };
    },

    async "DELETE /members/:name"({ params: { name }, transact }) {
      await transact((tx) => members.remove(tx, name));
      await members.adopt();
      return { text: `${name} is no longer a member.` };
    },

    "GET /time-zone": async ({ caller }) => ({ zone: zoneOf(config, caller.id) }),

    async "POST /time-zone"({ body, caller, transact }) {
      await transact((tx) => members.setZone(tx, caller, body.zone ?? null));
      await members.adopt();
      return { zone: zoneOf(config, caller.id) };
    },
  }) satisfies Partial<Handlers>;
