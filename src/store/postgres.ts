import { PostgresDialect } from "kysely";
import pg from "pg";
import { messageOf, Refusal } from "../core/errors.ts";
import { log } from "../core/log.ts";
import { keepSecret } from "../core/secrets.ts";
import type { Backend } from "./backend.ts";

const LOCK_NOT_AVAILABLE = "55P03";

export async function openPostgres(url: string): Promise<Backend> {
  const parsed = URL.parse(url);
  if (!parsed?.protocol.startsWith("postgres")) {
    throw new Refusal("invalid", "DROVER_DATABASE_URL must look like postgres://user:password@host:5432/database.");
  }
  keepSecret(parsed.password);
  // Transactions run one at a time, so one connection serves them all and can hold the lock on the database.
  const pool = new pg.Pool({
    connectionString: url,
    max: 1,
    idleTimeoutMillis: 0,
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    onConnect: prepareSession,
  });
  pool.on("error", (error) => log.warn(`Lost the connection to PostgreSQL (${error.message}); reconnecting.`));
  await pool.query("select 1").catch(async (error: unknown) => {
    await pool.end();
    throw explain(error);
  });
  return {
    dialect: new PostgresDialect({ pool }),
    bossOptions: { connectionString: url, max: 1 },
    vacuumsItself: true,
  };
}

/** The wait for the lock gives the server time to notice that a killed Drover's connection is gone. */
async function prepareSession(client: pg.ClientBase): Promise<void> {
  // A connection that breaks while in use also fails its query, which is where that is handled.
  client.on("error", () => {});
  await client.query(`
    set lock_timeout = '5s';
    select pg_advisory_lock(hashtext('drover'));
    reset lock_timeout;
    create schema if not exists drover;
    set search_path = drover`);
}

function explain(error: unknown): Refusal {
  if (error instanceof pg.DatabaseError && error.code === LOCK_NOT_AVAILABLE) {
    return new Refusal("conflict", "Another Drover is already using this database. Stop it, or give each its own.");
  }
  const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  return new Refusal(
    "unavailable",
    `Cannot open the PostgreSQL database in DROVER_DATABASE_URL (${reason}). Fix the URL, or unset it to use the embedded database.`,
  );
}
