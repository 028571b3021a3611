import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openStore } from "../../src/store/store.ts";
import { rememberRegistries } from "./package-managers.ts";
import { createDatabase, startPostgres } from "./postgres.ts";

const DOWNLOADING = ["install", "ecosystems", "agents"];

/** Provides `backend`: a PostgreSQL `server` with a `migrated` database to copy, or an embedded `template` to copy. */
export default async function setUp(project) {
  const folder = mkdtempSync(join(tmpdir(), "drover-template-"));
  project.vitest.onClose(() => rmSync(folder, { recursive: true }));
  const programs = rememberRegistries(join(folder, "programs"));
  // Each Node that starts with extra certificates spends a quarter more on its start, and only downloads need them.
  const env = DOWNLOADING.includes(project.name) ? {} : { NODE_EXTRA_CA_CERTS: undefined };
  if (project.name === "embedded") {
    const template = join(folder, "database");
    await (await openStore({ folder: template })).close();
    return project.provide("backend", { template, programs, env });
  }
  // Each project loads this file anew, and all share one server.
  globalThis.postgres ??= await startSharedPostgres(project.vitest);
  const { server, migrated } = globalThis.postgres;
  // An upgrade begins with the tables of an older release.
  project.provide("backend", { server, programs, env, ...(project.name !== "upgrade" && { migrated }) });
}

async function startSharedPostgres(vitest) {
  const { url, stop } = await startPostgres();
  vitest.onClose(stop);
  const migrated = await createDatabase(url);
  await (await openStore({ url: migrated })).close();
  return { server: url, migrated };
}
