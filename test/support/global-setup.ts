import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openStore } from "../../src/store/store.ts";
import { rememberRegistries } from "./package-managers.ts";
import { createDatabase, startPostgres } from "./postgres.ts";

/** Provides `backend`: a PostgreSQL `server` with a `migrated` database to copy, or an embedded `template` to copy. */
export default async function setUp(project) {
  const folder = mkdtempSync(join(tmpdir(), "drover-template-"));
  project.vitest.onClose(() => rmSync(folder, { recursive: true }));
  const programs = rememberRegistries(join(folder, "programs"));
  if (project.name === "embedded") {
    const template = join(folder, "database");
    await (await openStore({ folder: template })).close();
    return project.provide("backend", { template, programs });
  }
  // Each project loads this file anew, and all share one server.
  globalThis.postgres ??= await startSharedPostgres(project.vitest);
  const { server, migrated } = globalThis.postgres;
  // An upgrade begins with the tables of an older release.
  project.provide("backend", { server, programs, ...(project.name !== "upgrade" && { migrated }) });
}

async function startSharedPostgres(vitest) {
  const { url, stop } = await startPostgres();
  vitest.onClose(stop);
  const migrated = await createDatabase(url);
  await (await openStore({ url: migrated })).close();
  return { server: url, migrated };
}
