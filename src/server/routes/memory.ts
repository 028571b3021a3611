import { findObjects, searchQueryOf } from "../../context/finding.ts";
import { findMemory, listMemories, remember } from "../../context/memory.ts";
import { findObject } from "../../context/objects/objects.ts";
import { snippetOf } from "../../context/search/snippet.ts";
import { mayDecide } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { isId } from "../../core/ids.ts";
import { nameOf, personNamed } from "../../core/team-config.ts";
import { forgetEvent, forgetMemory } from "../../intake/forgetting/forget.ts";
import { untilForgotten } from "../../intake/forgetting/orders.ts";
import { forgetPerson } from "../../intake/forgetting/people.ts";
import { getEvent } from "../../store/events.ts";
import { strikeFormerMember } from "../auth/former-members.ts";
import type { Handlers, ServerParts } from "./handlers.ts";

const SNIPPET_CHARACTERS = 1000;

export const memoryRoutes = ({ config, embeddings, store }: ServerParts) =>
  ({
    async "GET /search"({ query: { q: words = "", ...filters }, caller, reader, transact }) {
      const query = searchQueryOf({ words, ...filters }, config, caller.id);
      await embeddings.prepare(words);
      const found = await transact((tx) => findObjects(tx, reader, query, embeddings.vectorOf(words)));
      return {
        items: found.map(({ id, kind, title, at, text }) => ({
          id,
          kind,
          title,
          at: at.toISOString(),
          text: snippetOf(text, words, SNIPPET_CHARACTERS),
        })),
      };
    },

    "GET /memories": async ({ reader, transact }) => ({
      items: (await transact((tx) => listMemories(tx, reader))).map(
        ({ id, kind, text, repo, audience, by, source, at, supersededBy }) => ({
          id,
          kind,
          text,
          repo: repo ?? undefined,
          audience,
          by,
          source,
          at: at.toISOString(),
          supersededBy: supersededBy ?? undefined,
        }),
      ),
    }),

    "POST /memories/:id": ({ params: { id }, body, caller, reader, transact }) =>
      transact(async (tx) => {
        const old = await findMemory(tx, id, reader);
        const { kind, repo, audience, source } = old;
        const fields = {
          kind,
          repo,
          audience,
          source,
          text: body.text.trim(),
          person: caller.id,
          by: nameOf(config.people, caller.id),
        };
        return { id: (await remember(tx, fields, old)).id };
      }),

    async "DELETE /memories/:id"({ params: { id }, reader, transact }) {
      const begun = await transact(async (tx) => forgetMemory(tx, await findMemory(tx, id, reader)));
      return { text: await untilForgotten(store, begun) };
    },

    async "DELETE /events/:id"({ params: { id }, caller, reader, transact }) {
      if (!isId("evt", id))
        throw new Refusal("not_found", "A message's id starts with evt_. `drover search` finds it.");
      const begun = await transact(async (tx) => {
        await findObject(tx, id, reader);
        const event = await getEvent(tx, id);
        if (!mayDecide(caller, { person: event.sender.id }))
          throw new Refusal("forbidden", "Only its sender or the owner can have a message forgotten.");
        return forgetEvent(tx, event);
      });
      return { text: await untilForgotten(store, begun) };
    },

    async "DELETE /people/:name"({ params: { name }, caller, transact }) {
      const person = personNamed(config.people, name)?.id ?? name;
      if (!mayDecide(caller, { person }))
        throw new Refusal("forbidden", "Only the owner can have somebody else forgotten.");
      const begun = await transact(async (tx) => {
        await strikeFormerMember(tx, person);
        return forgetPerson(tx, person);
      });
      return { text: await untilForgotten(store, begun) };
    },
  }) satisfies Partial<Handlers>;
