import { arrivalOf } from "../../channels/api/arrivals.ts";
import { indexSome } from "../../context/indexing.ts";
import { findObject } from "../../context/objects/objects.ts";
import { OWNER } from "../../core/authority.ts";
import type { Arrival } from "../../core/channel.ts";
import { Refusal } from "../../core/errors.ts";
import { isForge } from "../../core/forge.ts";
import type { EventId } from "../../core/ids.ts";
import { isId } from "../../core/ids.ts";
import { nameOf, personIdsOf, requirePerson } from "../../core/team-config.ts";
import { overrule } from "../../intake/overrule.ts";
import { listIdentities, makePairingCode, unlink } from "../../intake/people.ts";
import { portionsOf, receiveArrivals } from "../../intake/receive.ts";
import { listVerdicts } from "../../intake/views/verdicts.ts";
import { getEvent } from "../../store/events.ts";
import { inSlices } from "../../store/slices.ts";
import { formerMembers } from "../auth/former-members.ts";
import type { Handlers, ServerParts } from "./handlers.ts";

export const teamRoutes = (parts: ServerParts) =>
  ({
    async "POST /events"({ body: { events, history } }) {
      const all = events.map(arrivalOf);
      const ids = new Map<Arrival | undefined, EventId>();
      const { store, config } = parts;
      const members = new Set(Object.values(config.people).map(({ api }) => api));
      // In parts, and behind the conversation unless somebody waits, so that a flood delays no member.
      for (const arrivals of portionsOf(all)) {
        const isAwaited = !history && arrivals.some(({ isAddressed, sender }) => isAddressed && members.has(sender.id));
        const stored = await store.transact(isAwaited ? "conversation" : "work", (tx) =>
          receiveArrivals(tx, arrivals, parts, history ?? false),
        );
        for (const [index, id] of stored.entries()) ids.set(arrivals[index], id);
      }
      if (history) await inSlices(store, "work", indexSome);
      return { ids: all.flatMap((arrival) => ids.get(arrival) ?? []) };
    },

    "GET /events": async ({ query, reader, transact }) => ({
      items: await transact((tx) => listVerdicts(tx, reader, query)),
    }),

    "POST /events/:id/verdict": ({ params: { id }, body, caller, reader, transact }) =>
      transact(async (tx) => {
        if (!isId("evt", id))
          throw new Refusal("not_found", "An event's id starts with evt_. `drover why` lists them.");
        await findObject(tx, id, reader);
        return {
          text: await overrule(
            tx,
            await getEvent(tx, id),
            body.verdict,
            caller,
            nameOf(parts.config.people, caller.id),
          ),
        };
      }),

    "POST /imports": async ({ body: { channel, room, limit } }) => ({
      messages: await parts.connections.importHistory(
        { channel, room: isForge(channel) ? room.toLowerCase() : room },
        limit,
      ),
    }),

    async "GET /people"({ caller, transact }) {
      const { people } = parts.config;
      const identities = await transact((tx) => listIdentities(tx, people));
      return {
        items: personIdsOf(people).map((id) => ({
          name: nameOf(people, id),
          isOwner: id === OWNER.id,
          accounts: identities.filter(({ person }) => person === id).map(({ person: _, ...account }) => account),
        })),
        former: caller.trust === "owner" ? await transact(formerMembers) : [],
      };
    },

    async "POST /pairing-codes"({ body, caller, transact }) {
      const person = body.person === undefined ? caller : requirePerson(parts.config.people, body.person);
      if (person.id !== caller.id && caller.trust !== "owner")
        throw new Refusal("forbidden", "Only the owner can link somebody else's account.");
      return { message: await transact((tx) => makePairingCode(tx, person)) };
    },

    async "DELETE /accounts/:channel/:account"({ params: { channel, account }, caller, transact }) {
      await transact((tx) => unlink(tx, caller, channel, account));
      return {};
    },
  }) satisfies Partial<Handlers>;
