import { open } from "node:fs/promises";
import { Readable } from "node:stream";
import { backupFileIn } from "../../cluster/backups/backups.ts";
import { ownFilesOf } from "../../cluster/backups/home-files.ts";
import { listAudit, record } from "../../store/audit.ts";
import { claimDraft } from "../../store/drafts.ts";
import type { Handlers, ServerParts } from "./handlers.ts";

export const keepingRoutes = ({ store, home }: ServerParts) =>
  ({
    "GET /audit": async ({ query, transact }) => ({ items: await transact((tx) => listAudit(tx, query)) }),

    async "GET /backup"({ caller, context }) {
      await store.transact("dispatch", (tx) => record(tx, "override", { person: caller.id }, "A backup was taken."));
      // Under a draft's name, so that it does not outlast a server that is killed before it is opened.
      const { draft, release } = claimDraft(backupFileIn(home, {}, "download"));
      const content = await store
        .backUp(draft, ownFilesOf(home))
        .then(async () => (await open(draft)).createReadStream())
        .finally(release);
      return context.body(Readable.toWeb(content) as ReadableStream, 200, { "content-type": "application/gzip" });
    },
  }) satisfies Partial<Handlers>;
