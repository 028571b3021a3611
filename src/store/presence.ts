// A node is there while its session holds the lock on its name, and leads while that holds the leader's lock.
// PostgreSQL ends the session when the node dies, and ten seconds after it falls silent.

import { setTimeout as sleep } from "node:timers/promises";
import { sql, type Transaction } from "kysely";
import pg from "pg";
import { messageOf, Refusal } from "../core/errors.ts";
import { log } from "../core/log.ts";
import type { Attendant, Presence } from "./backend.ts";
import { NEWER_SCHEMA } from "./migrate.ts";
import { MIGRATIONS } from "./migrations/index.ts";
import type { Tables } from "./schema.ts";
import { SIGNAL_CHANNEL, unpackSignals } from "./signals.ts";

const BEAT_MS = 1000;
/** Less than the server's patience, so that a node which is cut off stands down before another takes over. */
const ANSWER_MS = 6000;
/** After a restart of the database, the other nodes need a moment to come back too. */
const SETTLE_MS = 3000;
const LOCK_NOT_AVAILABLE = "55P03";

const SET_UP = `set idle_session_timeout = '10s'; set tcp_user_timeout = '10s'; set lock_timeout = '12s'; listen ${SIGNAL_CHANNEL}`;
const ARRIVE = "select pg_advisory_lock(hashtext('drover node'), hashtext($1))";
const BEAT = `select (select count(*)::int from drover.kysely_migration) as migrations,
  case when $1 then $2 or pg_try_advisory_lock(hashtext('drover lead'), 0)
    else $2 and not pg_advisory_unlock(hashtext('drover lead'), 0) end as "isLeader"`;

export interface SessionParts extends Attendant {
  connection: pg.ClientConfig;
  node: string;
  /** Whatever has cut this session off may have left the node's other connection hanging. */
  onLost(): void;
}

export class Session implements Presence {
  tenure: symbol | undefined;
  isLeader = false;
  readonly #parts: SessionParts;
  readonly #closing = new AbortController();
  #client: pg.Client | undefined;
  #arrivedAt = 0;
  #wantsToLead = true;

  static async open(parts: SessionParts): Promise<Session> {
    const session = new Session(parts);
    await session.#beat().catch(async (error: unknown) => {
      await session.close();
      if (!(error instanceof pg.DatabaseError && error.code === LOCK_NOT_AVAILABLE)) throw error;
      const remedy = "If this home is a copy of that one's, delete the file `node` in it.";
      throw new Refusal("conflict", `Another node on this database is called ${parts.node} too. ${remedy}`);
    });
    void session.#keepUp();
    return session;
  }

  private constructor(parts: SessionParts) {
    this.#parts = parts;
  }

  async absentAmong(db: Transaction<Tables>, nodes: string[]): Promise<string[]> {
    if (Date.now() - this.#arrivedAt < SETTLE_MS || nodes.length === 0) return [];
    const { rows } = await sql<{ name: string }>`select name from unnest(array[${sql.join(nodes)}]::text[]) as name
      where pg_try_advisory_xact_lock_shared(hashtext('drover node'), hashtext(name))`.execute(db);
    return rows.map(({ name }) => name);
  }

  resign(): void {
    this.#wantsToLead = false;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#client?.end();
  }

  async #keepUp(): Promise<void> {
    const { signal } = this.#closing;
    while (await sleep(BEAT_MS, true, { signal }).catch(() => false))
      await this.#beat().catch((error: unknown) => this.#lose(error));
  }

  async #beat(): Promise<void> {
    const client = this.#client ?? (await this.#arrive());
    const query = { text: BEAT, values: [this.#wantsToLead, this.isLeader], query_timeout: ANSWER_MS };
    const [row] = (await client.query<{ migrations: number; isLeader: boolean }>(query)).rows;
    if (!row || client !== this.#client) return;
    if (row.migrations > Object.keys(MIGRATIONS).length) return this.#parts.onFatal(NEWER_SCHEMA);
    if (this.tenure && row.isLeader === this.isLeader) return;
    if (!this.tenure) this.#parts.onSignals();
    this.tenure ??= Symbol();
    this.isLeader = row.isLeader;
    this.#parts.onStanding();
  }

  async #arrive(): Promise<pg.Client> {
    const { connection, node, onSignals } = this.#parts;
    const client = new pg.Client({ ...connection, query_timeout: 15_000 });
    this.#client = client;
    client.on("error", (error) => client === this.#client && this.#lose(error));
    client.on("notification", ({ payload = "" }) => {
      const { sender, signals } = unpackSignals(payload);
      if (sender !== node) onSignals(signals);
    });
    await client.connect();
    await client.query(SET_UP);
    await client.query(ARRIVE, [node]);
    this.#arrivedAt = Date.now();
    return client;
  }

  #lose(error: unknown): void {
    this.#client?.connection.stream.destroy();
    this.#client = undefined;
    if (!this.tenure || this.#closing.signal.aborted) return;
    log.warn(`Lost the connection to PostgreSQL (${messageOf(error)}); reconnecting.`);
    this.tenure = undefined;
    this.isLeader = false;
    this.#parts.onLost();
    this.#parts.onStanding();
  }
}
