import fs, { writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { sql } from "kysely";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { indexDocuments } from "../../src/context/search/index.ts";
import { raiseLimit } from "../../src/model/spending.ts";
import { startChores } from "../../src/store/chores.ts";
import { openStore } from "../../src/store/store.ts";
import { temporaryFolder } from "../support/temporary.ts";

// Making a database takes seconds, so the later tests go on with the first one's.
const folder = join(fs.mkdtempSync(join(tmpdir(), "drover-embedded-")), "database");
afterAll(() => fs.rmSync(dirname(folder), { recursive: true }));

test("a first start that was cut short is made again, and every commit is synced to disk", async () => {
  fs.mkdirSync(`${folder}.new`);
  writeFileSync(join(`${folder}.new`, "PG_VERSION"), "half written");
  const sync = vi.spyOn(fs, "fdatasyncSync");
  syncBuiltinESMExports();
  const store = await openStore({ folder });
  onTestFinished(() => store.close());

  for (const scope of ["a", "b", "c"]) {
    sync.mockClear();
    await store.transact("work", (tx) => raiseLimit(tx, scope, { usd: 1, tokens: 1 }));
    expect(sync).toHaveBeenCalled();
  }
});

test.runIf(process.env.ALL_TESTS)(
  "new postings are vacuumed within seconds, and a table is analysed only when much of it has changed",
  async () => {
    vi.useFakeTimers({ toFake: ["setInterval", "setTimeout"], shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers());
    const store = await openStore({ folder });
    onTestFinished(() => store.close());
    const usual = {
      kind: "message",
      at: new Date(),
      audience: "team",
      person: null,
      isOnApi: false,
      conversation: null,
    };
    const index = (from, length) =>
      store.transact("work", (tx) =>
        indexDocuments(
          tx,
          Array.from({ length }, (_, step) => ({ ...usual, id: `evt_${from + step}`, text: "the deploy failed" })),
        ),
      );
    const postingsAfter = async (ms) => {
      // Counts of changes are published at most once a second, unless that is asked for.
      await store.transact("work", ({ db }) => sql`select pg_stat_force_next_flush()`.execute(db));
      await vi.advanceTimersByTimeAsync(ms);
      return async () => {
        const { rows } = await store.transact("work", ({ db }) =>
          sql`select relallvisible > 0 as is_visible, analyze_count::int as analyses, vacuum_count::int as vacuums
          from pg_stat_user_tables join pg_class using (relname) where relname = 'search_postings'`.execute(db),
        );
        return rows[0];
      };
    };

    const patiently = { timeout: 30_000 };
    await index(0, 1000);
    await expect.poll(await postingsAfter(10_000), patiently).toEqual({ isVisible: true, vacuums: 1, analyses: 0 });
    await expect.poll(await postingsAfter(600_000), patiently).toMatchObject({ vacuums: 1, analyses: 1 });
    await index(1000, 10);
    await expect.poll(await postingsAfter(600_000), patiently).toMatchObject({ vacuums: 2, analyses: 1 });
    await index(1010, 200);
    await expect.poll(await postingsAfter(600_000), patiently).toMatchObject({ vacuums: 3, analyses: 2 });
    // As a crash does.
    await store.transact("work", ({ db }) => sql`select pg_stat_reset()`.execute(db));
    await expect.poll(await postingsAfter(600_000), patiently).toMatchObject({ vacuums: 1, analyses: 1 });
  },
);

test("a database of another PostgreSQL version is left alone", async () => {
  const older = temporaryFolder();
  writeFileSync(join(older, "PG_VERSION"), "17\n");
  await expect(openStore({ folder: older })).rejects.toThrow("PostgreSQL version 17");
  expect(fs.readdirSync(older)).toEqual(["PG_VERSION"]);
});

test("a statement gives the same rows, counts and errors once it is prepared", async () => {
  const store = await openStore({ folder });
  onTestFinished(() => store.close());
  const run = (query) => store.transact("work", (tx) => query.execute(tx.db));
  const text = "ü€😀".repeat(10_000);

  for (let use = 0; use < 4; use++) {
    const values = sql`select ${text}::text as text, null as nothing, '' as empty, '{"a":[1]}'::jsonb as json,
      array['x', null] as list, to_timestamp(0) as at, n from generate_series(1, 2) as n`;
    const row = { text, nothing: null, empty: "", json: { a: [1] }, list: ["x", null], at: new Date(0) };
    expect((await run(values)).rows).toEqual([1, 2].map((n) => ({ ...row, n })));
    const insert = sql`insert into settings select ${use}::text || n, '1' from generate_series(1, 3) as n`;
    expect((await run(insert)).numAffectedRows).toBe(3n);
    await expect(run(sql`select 1 / ${0}::int`)).rejects.toMatchObject({ code: "22012", message: "division by zero" });
  }
});

test("chores share a transaction, and one that fails neither loses nor doubles the work of another", async () => {
  const store = await openStore({ folder });
  const transactions = new Set();
  let isBroken = true;
  const counting = (name) => ({
    name,
    async run(tx) {
      transactions.add(tx);
      await sql`insert into settings values (${`chore ${name} ${transactions.size}`}, '1')`.execute(tx.db);
      if (name === "b" && isBroken) throw new Error("broken");
    },
  });
  // However slow the machine is, the shared transaction then has time for all.
  const clock = vi.spyOn(performance, "now").mockReturnValue(0);
  const sweepers = startChores(store, ["a", "b", "c"].map(counting));
  onTestFinished(async () => {
    clock.mockRestore();
    await Promise.all(sweepers.map((sweeper) => sweeper.stop()));
    await store.close();
  });
  const stored = async () => {
    const { rows } = await store.transact("work", (tx) => sql`select * from settings`.execute(tx.db));
    return rows.flatMap((row) => /^chore (\w)/.exec(Object.values(row)[0])?.[1] ?? []).sort();
  };

  await expect.poll(stored, { timeout: 30_000 }).toEqual(["a", "c"]);
  isBroken = false;
  await expect.poll(stored, { timeout: 30_000 }).toEqual(["a", "b", "c"]);
  transactions.clear();
  await store.transact("work", (tx) => sql`delete from settings`.execute(tx.db));
  for (const sweeper of sweepers) sweeper.request();
  await expect.poll(stored, { timeout: 30_000 }).toEqual(["a", "b", "c"]);
  expect(transactions.size).toBe(1);
});
