// A server's clock, which runs like any other, and which its test can also move forward.
// It governs the server's dates and timers, and the database's `now()`. Sandboxes and other programs keep the real time.
import { once } from "node:events";
import { join } from "node:path";
import { query } from "./postgres.ts";
import { until } from "./until.ts";

export const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

export class Clock {
  nodeFlags = ["--disable-warning=ExperimentalWarning", "--import", join(import.meta.dirname, "clock-preload.ts")];
  aheadMs = 0;
  #drover;

  /** Its database must be empty, since a column's default keeps the `now()` that it was made with. */
  static async of(drover) {
    const clock = new Clock();
    clock.#drover = drover;
    await clock.#query("alter function pg_catalog.now() rename to real_now");
    await clock.#setDatabase();
    return clock;
  }

  now() {
    return Date.now() + this.aheadMs;
  }

  /**
   * Jumps ahead, as for a machine that has slept: each timer that is due by then fires, once. Resolves when the server
   * has nothing more to do in its database. A server that is down finds the new time at its start.
   */
  async advance(ms) {
    const server = this.#drover.process;
    if (server?.connected) await this.#quiet();
    this.aheadMs += ms;
    await this.#setDatabase();
    if (!server?.connected) return;
    server.send(ms);
    await once(server, "message");
    await this.#quiet();
  }

  /** Several jumps, for what happens again and again. */
  async tick(times, ms) {
    for (let count = 0; count < times; count++) await this.advance(ms);
  }

  #setDatabase() {
    return this.#query(`create or replace function pg_catalog.now() returns timestamptz stable language sql
      return transaction_timestamp() + ${this.aheadMs} * interval '1 millisecond'`);
  }

  /** It is idle if it had the processor, as an answer shows, and began no transaction meanwhile. */
  async #quiet() {
    const lastTurn = async () => {
      const rows = await this.#query(`select state, state_change::text from pg_stat_activity
        where datname = current_database() and pid <> pg_backend_pid() and backend_type = 'client backend' order by pid`);
      return rows.every(({ state }) => state === "idle") && JSON.stringify(rows);
    };
    await until("the server to be idle", async () => {
      const before = await lastTurn();
      this.#drover.process.send(0);
      await once(this.#drover.process, "message");
      return before && before === (await lastTurn());
    });
  }

  /** The embedded database runs in the server, and so has its clock already. */
  async #query(text) {
    const url = this.#drover.env.DROVER_DATABASE_URL;
    return url ? query(url, text) : [];
  }
}
