import {
  CompiledQuery,
  type DatabaseConnection,
  PostgresDialect,
  PostgresDriver,
  type PostgresPoolClient,
} from "kysely";
import pg from "pg";
import { Interruption, messageOf, Refusal } from "../core/errors.ts";
import { keepSecret } from "../core/secrets.ts";
import { type Backend, SESSION_SETTINGS } from "./backend.ts";
import { Session } from "./presence.ts";
import { SIGNAL_CHANNEL } from "./signals.ts";
import { Statements } from "./statements.ts";

const TAKE_TURN = "begin; select pg_advisory_xact_lock(hashtext('drover turn'), 0)";

// A node that freezes or is cut off in its turn must not hold up the others for long.
const SET_UP = `set idle_in_transaction_session_timeout = '8s'; set tcp_user_timeout = '8s'; ${SESSION_SETTINGS}`;

export async function openPostgres(url: string): Promise<Backend> {
  const parsed = URL.parse(url);
  if (!parsed?.protocol.startsWith("postgres")) {
    throw new Refusal("invalid", "DROVER_DATABASE_URL must look like postgres://user:password@host:5432/database.");
  }
  keepSecret(parsed.password);
  const connection = {
    connectionString: url,
    connectionTimeoutMillis: 5000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 5000,
  };
  let current: pg.Client | undefined;
  // Transactions run one at a time, so one connection serves them all.
  const pool = new pg.Pool({
    ...connection,
    max: 1,
    idleTimeoutMillis: 0,
    async onConnect(client) {
      current = client as pg.Client;
      // A connection that breaks fails its next query, which is where that is handled.
      await client.on("error", () => {}).query(SET_UP);
    },
  }).on("error", () => {});
  await pool.query(`${TAKE_TURN}; create schema if not exists drover; commit`).catch(async (error: unknown) => {
    await pool.end();
    throw new Refusal(
      "unavailable",
      `Cannot open the PostgreSQL database in DROVER_DATABASE_URL (${reasonOf(error)}). Fix the URL, or unset it to use the embedded database.`,
    );
  });
  const onLost = (): void => void current?.connection.stream.destroy();
  const driver = new TurnTaker(pool);
  return {
    dialect: Object.assign(new PostgresDialect({ pool }), { createDriver: () => driver }),
    bossOptions: { connectionString: url, max: 1 },
    isShared: true,
    async snapshot(use) {
      const client = new pg.Client(connection).on("error", () => {});
      await client.connect();
      await use(async (text, values) => (await client.query(text, values)).rows).finally(() => client.end());
    },
    share: (use) => use({ url }),
    announce: (notifications) => driver.notifications.push(...notifications),
    attend: (node, attendant) => Session.open({ ...attendant, connection, node, onLost }),
  };
}

/** Its transactions take turns with those of all other nodes. Only a lost connection keeps one from beginning or rolling back. */
class TurnTaker extends PostgresDriver {
  /** They go out with the commit, which saves an exchange. */
  notifications: string[] = [];
  readonly #statements: Statements;

  constructor(pool: pg.Pool, statements = new Statements()) {
    super({
      pool: { ...pool, connect: async () => preparing(await pool.connect(), statements), end: () => pool.end() },
    });
    this.#statements = statements;
  }

  override acquireConnection(): Promise<DatabaseConnection> {
    return super.acquireConnection().catch(interrupt);
  }

  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    this.notifications = [];
    const opening = [this.#statements.upkeep() ?? [], TAKE_TURN].flat().join("; ");
    await connection.executeQuery(CompiledQuery.raw(opening)).catch(interrupt);
  }

  override async commitTransaction(connection: DatabaseConnection): Promise<void> {
    if (this.notifications.length === 0) return super.commitTransaction(connection);
    const notify = this.notifications.map((each) => `notify ${SIGNAL_CHANNEL}, ${pg.escapeLiteral(each)}; `);
    await connection.executeQuery(CompiledQuery.raw(`${notify.join("")}commit`));
  }

  override rollbackTransaction(connection: Parameters<PostgresDriver["rollbackTransaction"]>[0]): Promise<void> {
    return super.rollbackTransaction(connection).catch(interrupt);
  }
}

function preparing(client: pg.PoolClient, statements: Statements): PostgresPoolClient {
  const query = (text: string, values: unknown[]) =>
    client.query({ name: statements.nameOf(text, values), text, values });
  return { query: query as unknown as PostgresPoolClient["query"], release: client.release };
}

function interrupt(error: unknown): never {
  throw new Interruption(`The database cannot be reached (${reasonOf(error)}).`);
}

function reasonOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}
