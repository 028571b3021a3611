import { createReadStream, rmSync } from "node:fs";
import { Readable } from "node:stream";
import { backupFileIn } from "../../cluster/backups/backups.ts";
import { ownFilesOf } from "../../cluster/backups/home-files.ts";
import { listAudit, record } from "../../store/audit.ts";
import type { Handlers, ServerParts } from "./handlers.ts";

export const keepingRoutes = ({ store, home }: ServerParts) =>
  ({
    "GET /audit": async ({ query, transact }) => ({ items: await transact((tx) => listAudit(tx, query)) }),

    async "GET /backup"({ caller, context }) {
      await store.transact("dispatch", (tx) => record(tx, "override", { person: caller.id }, "A backup was taken."));
      const file = backupFileIn(home, {}, `download-${crypto.randomUUID()}`);
      await store.backUp(file, ownFilesOf(home));
      const content = createReadStream(file).on("open", () => rmSync(file));
      return context.body(Readable.toWeb(content) as ReadableStream, 200, { "content-type": "application/gzip" });
    },
  }) satisfies Partial<Handlers>;
