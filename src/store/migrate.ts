import { setTimeout as sleep } from "node:timers/promises";
import { type Kysely, sql, type Transaction } from "kysely";
import { Migrator } from "kysely/migration";
import { messageOf, Refusal } from "../core/errors.ts";
import { log } from "../core/log.ts";
import { MIGRATIONS } from "./migrations/index.ts";
import type { Tables } from "./schema.ts";

export const NEWER_SCHEMA = new Refusal(
  "conflict",
  "The database has been upgraded by a newer Drover, which this one cannot work with. Upgrade this one too.",
);

/**
 * Every version ends when it finds a migration that it does not know, and this row poses as one.
 * It sorts first, so a backup still names the last real migration.
 */
const UPGRADING = "0000-upgrading";
/** A node takes up to ten seconds to stop, and as long to be dropped if it is frozen. */
const LEAVE_WITHIN_MS = 30_000;

export interface Migrating {
  /** The last migration to run, if not the latest. */
  upTo?: string;
  /** Runs first, if there is both data and a migration for it. If it fails, none runs. */
  before?(): Promise<void>;
}

/** Within the caller's transaction, so that a restore which is killed leaves no tables either. */
export async function migrateWithin(db: Transaction<Tables>, upTo: string): Promise<void> {
  await sql`select pg_advisory_xact_lock(hashtext('drover upgrade'), 0)`.execute(db);
  await migrateAlone(db, { upTo });
}

/** Of nodes that start together, the first migrates and the others wait for it. */
export async function migrate(db: Kysely<Tables>, migrating: Migrating): Promise<void> {
  await sql`select pg_advisory_lock(hashtext('drover upgrade'), 0)`.execute(db);
  try {
    await migrateAlone(db, migrating);
  } finally {
    await sql`select pg_advisory_unlock(hashtext('drover upgrade'), 0)`.execute(db);
  }
}

async function migrateAlone(db: Kysely<Tables>, { upTo, before }: Migrating): Promise<void> {
  const done = await migrationsDone(db);
  requireKnownSchema(done);
  if (upTo && done.some((name) => name > upTo))
    throw new Refusal("conflict", "The database has tables that are newer than the backup's. Restore into a new one.");
  if (done.length === Object.keys(MIGRATIONS).length) return;
  if (done.length > 0 && !upTo) await withoutOlderNodes(db, before);
  const provider = { getMigrations: async () => MIGRATIONS };
  const migrator = new Migrator({ db: db.withoutPlugins(), provider, migrationTableSchema: "drover" });
  const { error } = await (upTo ? migrator.migrateTo(upTo) : migrator.migrateToLatest());
  if (error)
    throw new Refusal("conflict", `Cannot bring the database up to date (${messageOf(error)}). Nothing was changed.`);
}

export function requireKnownSchema(migrations: string[]): void {
  if (migrations.some((name) => name !== UPGRADING && !Object.hasOwn(MIGRATIONS, name))) throw NEWER_SCHEMA;
}

async function migrationsDone(db: Kysely<Tables>): Promise<string[]> {
  const { rows: ledgers } = await sql`select 1 where to_regclass('drover.kysely_migration') is not null`.execute(db);
  if (ledgers.length === 0) return [];
  // A node that died while it was upgrading may have left its row.
  await unmarkUpgrading(db);
  const { rows } = await sql<{ name: string }>`select name from drover.kysely_migration`.execute(db);
  return rows.map(({ name }) => name);
}

/** Running nodes end first, or they would write rows of the old shape into the new tables, and after the backup. */
async function withoutOlderNodes(db: Kysely<Tables>, act: Migrating["before"]): Promise<void> {
  if (!(await hasNodes(db))) return act?.();
  log.info("Waiting for the nodes of the older Drover to end, before the database is upgraded.");
  await sql`insert into drover.kysely_migration values (${UPGRADING}, ${new Date().toISOString()})`.execute(db);
  try {
    for (const deadline = Date.now() + LEAVE_WITHIN_MS; await hasNodes(db); await sleep(200))
      if (Date.now() > deadline)
        throw new Refusal(
          "conflict",
          "A node of an older Drover is still running, so the database was not upgraded. Stop it, and start this one again.",
        );
    await act?.();
  } finally {
    await unmarkUpgrading(db);
  }
}

/** Each holds the lock on its name: see presence.ts. */
async function hasNodes(db: Kysely<Tables>): Promise<boolean> {
  const { rows } =
    await sql`select 1 from pg_locks where locktype = 'advisory' and classid = hashtext('drover node')::oid
    and database = (select oid from pg_database where datname = current_database())`.execute(db);
  return rows.length > 0;
}

async function unmarkUpgrading(db: Kysely<Tables>): Promise<void> {
  await sql`delete from drover.kysely_migration where name = ${UPGRADING}`.execute(db);
}
