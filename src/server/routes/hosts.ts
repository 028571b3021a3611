import { leave } from "../../cluster/absence.ts";
import { removeHost } from "../../cluster/moving.ts";
import { findHost, pairDevice } from "../../cluster/roster.ts";
import { viewHosts } from "../../cluster/views.ts";
import { OWNER } from "../../core/authority.ts";
import { requirePerson } from "../../core/team-config.ts";
import type { Handlers, ServerParts } from "./handlers.ts";

export const hostRoutes = ({ config, auth }: ServerParts) =>
  ({
    "GET /hosts": async ({ transact }) => ({ items: await transact(viewHosts) }),

    "POST /hosts": ({ body: { name, person }, transact }) =>
      transact(async (tx) => {
        const earlier = await findHost(tx, name);
        const holder = person === undefined ? (earlier?.person ?? OWNER.id) : requirePerson(config.people, person).id;
        const token = await pairDevice(tx, name, holder);
        if (earlier) await leave(tx, earlier);
        return { token, server: auth.url };
      }),

    "DELETE /hosts/:name": async ({ params, transact }) => ({
      text: await transact((tx) => removeHost(tx, params.name)),
    }),
  }) satisfies Partial<Handlers>;
