import { OWNER } from "../../core/authority.ts";
import type { EventId } from "../../core/ids.ts";
import { listVerdicts } from "../../intake/views/verdicts.ts";
import type { Handlers, ServerParts } from "./handlers.ts";

export const fileRoutes = ({ connections }: ServerParts) =>
  ({
    async "POST /files"({ query, body, reader, transact }) {
      const { postbox, diary } = await connections.accounts();
      const { ids, problems }: { ids: EventId[]; problems: string[] } =
        query.kind === "email"
          ? { ids: await postbox.takeFile(body), problems: [] }
          : await diary.takeFile(OWNER.id, body);
      return { items: await transact((tx) => listVerdicts(tx, reader, { ids, limit: ids.length })), problems };
    },
  }) satisfies Partial<Handlers>;
