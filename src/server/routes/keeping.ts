import { createReadStream, rmSync } from "node:fs";
import { Readable } from "node:stream";
import { backupFileIn } from "../../cluster/backups/backups.ts";
import { ownFilesOf } from "../../cluster/backups/home-files.ts";
import { OWNER } from "../../core/authority.ts";
import { removeSkill, savedSkills } from "../../features/skills/procedures.ts";
import { skillFoldersOf, skillsIn } from "../../features/skills/skills.ts";
import { listAudit, record } from "../../store/audit.ts";
import type { Handlers, ServerParts } from "./handlers.ts";

export const keepingRoutes = ({ store, home }: ServerParts) =>
  ({
    "GET /audit": async ({ query, transact }) => ({ items: await transact((tx) => listAudit(tx, query)) }),

    async "GET /skills"({ transact }) {
      const saved = (await transact(savedSkills)).map(({ name, description, repo }) => ({
        name,
        description,
        from: `saved for ${repo}`,
      }));
      const inFolders = skillsIn(skillFoldersOf(home, OWNER.id));
      return {
        items: [...saved, ...inFolders.map(({ name, description, file }) => ({ name, description, from: file }))],
      };
    },
    "DELETE /skills/:name": ({ params, transact }) => transact((tx) => removeSkill(tx, params.name)).then(() => ({})),

    async "GET /backup"({ caller, context }) {
      await store.transact("dispatch", (tx) => record(tx, "override", { person: caller.id }, "A backup was taken."));
      const file = backupFileIn(home, {}, `download-${crypto.randomUUID()}`);
      await store.backUp(file, ownFilesOf(home));
      const content = createReadStream(file).on("open", () => rmSync(file));
      return context.body(Readable.toWeb(content) as ReadableStream, 200, { "content-type": "application/gzip" });
    },
  }) satisfies Partial<Handlers>;
