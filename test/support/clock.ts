// A server's clock, which runs like any other, and which its test can also move forward.
// It governs the server's dates and timers, and the database's `now()`. Sandboxes and other programs keep the real time.
import { once } from "node:events";
import { join } from "node:path";
import pg from "pg";
import { until } from "./until.ts";

export const [HOUR, DAY] = [3_600_000, 86_400_000];

/** The connection that takes the server's transactions, as the database sees it. */
const LAST_TURN = `select state, state_change::text from pg_stat_activity
  where datname = current_database() and pid <> pg_backend_pid() and backend_type = 'client backend'
  and (state <> 'idle' or query ~ '(commit|rollback)$') order by pid`;

export class Clock {
  nodeFlags = ["--disable-warning=ExperimentalWarning", "--import", join(import.meta.dirname, "clock-preload.ts")];
  aheadMs = 0;
  #drover;
  /** None for the embedded database, which runs in the server and so has its clock already. */
  #database;

  /** Its database must be empty, since a column's default keeps the `now()` that it was made with. */
  static async of(drover) {
    const clock = new Clock();
    const url = drover.env.DROVER_DATABASE_URL;
    clock.#drover = drover;
    if (url) clock.#database = new pg.Client(url).on("error", () => {});
    await clock.#database?.connect();
    await clock.#database?.query("alter function pg_catalog.now() rename to real_now");
    await clock.#setDatabase();
    return clock;
  }

  now() {
    return Date.now() + this.aheadMs;
  }

  /**
   * Jumps ahead, as for a machine that has slept: each timer that is due by then fires, once.
   * Resolves when the server has nothing more to do in its database.
   */
  advance(ms) {
    return this.tick(1, ms);
  }

  /** Several jumps, for what happens again and again. */
  async tick(times, ms) {
    // On a busy machine, a server with short intervals would never be idle.
    await this.#tell({ holdsIntervals: true });
    await this.#untilIdle();
    for (let count = 0; count < times; count++) {
      this.aheadMs += ms;
      await this.#setDatabase();
      await this.#tell({ jumpMs: ms });
      await this.#untilIdle();
    }
    await this.#tell({ holdsIntervals: false });
  }

  async close() {
    await this.#database?.end();
  }

  #setDatabase() {
    return this.#database?.query(`create or replace function pg_catalog.now() returns timestamptz stable language sql
      return transaction_timestamp() + ${this.aheadMs} * interval '1 millisecond'`);
  }

  async #tell(message) {
    this.#drover.process.send(message);
    await once(this.#drover.process, "message");
  }

  /** It is idle if it has had the processor, as its answers show, and has begun no transaction meanwhile. */
  #untilIdle() {
    const lastTurn = async () => {
      const rows = (await this.#database?.query(LAST_TURN))?.rows ?? [];
      return rows.every(({ state }) => state === "idle") && JSON.stringify(rows);
    };
    return until("the server to be idle", async () => {
      const before = await lastTurn();
      // The first answer may overtake the database's.
      for (const _ of [1, 2]) await this.#tell({});
      return before && before === (await lastTurn());
    });
  }
}
