import type { Kysely } from "kysely";
import { Migrator } from "kysely/migration";
import { messageOf, Refusal } from "../core/errors.ts";
import { MIGRATIONS } from "./migrations/index.ts";
import type { Tables } from "./schema.ts";

export const NEWER_SCHEMA = new Refusal(
  "conflict",
  "The database has been upgraded by a newer Drover, which this one cannot work with. Upgrade this one too.",
);

export interface Migrating {
  /** The last migration to run, if not the latest. */
  upTo?: string;
  /** Runs first, if there is both data and a migration for it. If it fails, none runs. */
  before?(): Promise<void>;
}

/** The migrator holds a lock, so of nodes that start together only one finds anything to do. */
export async function migrate(db: Kysely<Tables>, { upTo, before }: Migrating): Promise<void> {
  const ledger = db.withTables<{ "drover.kysely_migration": { name: string } }>().selectFrom("drover.kysely_migration");
  // A new database has no such table.
  const done = await ledger
    .select("name")
    .execute()
    .catch(() => []);
  requireKnownSchema(done.map(({ name }) => name));
  if (upTo && done.some(({ name }) => name > upTo))
    throw new Refusal("conflict", "The database has tables that are newer than the backup's. Restore into a new one.");
  if (done.length === Object.keys(MIGRATIONS).length) return;
  if (done.length > 0 && !upTo) await before?.();
  const provider = { getMigrations: async () => MIGRATIONS };
  const migrator = new Migrator({ db: db.withoutPlugins(), provider, migrationTableSchema: "drover" });
  const { error } = await (upTo ? migrator.migrateTo(upTo) : migrator.migrateToLatest());
  if (error)
    throw new Refusal("conflict", `Cannot bring the database up to date (${messageOf(error)}). Nothing was changed.`);
}

export function requireKnownSchema(migrations: string[]): void {
  if (migrations.some((name) => !Object.hasOwn(MIGRATIONS, name))) throw NEWER_SCHEMA;
}
