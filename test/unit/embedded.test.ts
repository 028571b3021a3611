import fs, { writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { sql } from "kysely";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { indexDocuments } from "../../src/context/search/index.ts";
import { raiseLimit } from "../../src/model/spending.ts";
import { openStore } from "../../src/store/store.ts";
import { temporaryFolder } from "../support/temporary.ts";

// Making a database takes seconds, so the second test goes on with the first one's.
const folder = join(fs.mkdtempSync(join(tmpdir(), "drover-embedded-")), "database");
afterAll(() => fs.rmSync(dirname(folder), { recursive: true }));

test("a first start that was cut short is made again, and every commit is synced to disk", async () => {
  fs.mkdirSync(`${folder}.new`);
  writeFileSync(join(`${folder}.new`, "PG_VERSION"), "half written");
  const sync = vi.spyOn(fs, "fsyncSync");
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
