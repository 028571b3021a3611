import { join } from "node:path";
import { sql } from "kysely";
import { readFiles } from "../../src/app.ts";
import { BUILT_IN } from "../../src/built-in.ts";
import { homeOf } from "../../src/core/home.ts";
import { startEraser } from "../../src/intake/forgetting/eraser.ts";
import { openStore } from "../../src/store/store.ts";
import { temporaryFolder } from "./temporary.ts";

export async function tablesIn(db) {
  const { rows } = await sql`select tablename as name from pg_tables
    where schemaname = current_schema() and tablename not like 'kysely%'`.execute(db);
  return rows.map(({ name }) => name);
}

/** Every row that holds the marker, as text or as bytes, by its table. */
export async function dumpOf(db, marker) {
  const pattern = `${marker}|${Buffer.from(marker).toString("hex")}`;
  const found = {};
  for (const name of await tablesIn(db)) {
    const { rows } = await sql`select t::text from ${sql.table(name)} t where t::text ~* ${pattern}`.execute(db);
    if (rows.length > 0) found[name] = rows.map(({ t }) => t.slice(0, 600));
  }
  return found;
}

/** The database of a Drover that is down. */
export async function storeOf({ env, home }) {
  const store = await openStore(
    env.DROVER_DATABASE_URL ? { url: env.DROVER_DATABASE_URL } : { folder: join(home, "database") },
  );
  store.registry.register([...BUILT_IN, ...readFiles(homeOf({ DROVER_HOME: temporaryFolder() }), {}).additions]);
  return store;
}

/** Ends the eraser after each transaction that gets it further, and starts one that knows only the tables. Returns how often. */
export async function forgetWithKills(store) {
  const progress = async () =>
    JSON.stringify(await store.transact("work", ({ db }) => db.selectFrom("forgettings").selectAll().execute()));
  let kills = 0;
  for (let before = await progress(); before !== "[]"; before = await progress(), kills++) {
    const { promise, resolve, reject } = Promise.withResolvers();
    const eraser = startEraser({
      ...store,
      async transact(priority, change) {
        const result = await store.transact(priority, change).catch(reject);
        if ((await progress()) !== before) resolve(eraser.stop());
        return result;
      },
    });
    await promise;
  }
  return kills;
}
