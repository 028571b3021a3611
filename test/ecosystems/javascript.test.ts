import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { findProgram, SLOW, seeThrough } from "../support/ecosystem.ts";
import { prepareDrover } from "../support/fixtures.ts";
import { bash, done, write } from "../support/scripted-model.ts";

const manifest = (name, more) => JSON.stringify({ name, version: "1.0.0", type: "module", ...more });

// With a shared server, the second Worker to make this table would fail.
const DATABASE_TEST = `import assert from "node:assert";
import { test } from "node:test";
import { double } from "@shop/maths";
import pg from "pg";

test("orders are stored", async () => {
  assert.equal(process.env.SHOP_NAME, "corner shop");
  const client = new pg.Client(process.env.DATABASE_URL);
  await client.connect();
  await client.query("create table if not exists orders (place text primary key)");
  await client.query("insert into orders values ($1)", [crypto.randomUUID()]);
  const { rows } = await client.query("select current_database() as name, count(*)::int * 2 as twice from orders");
  await client.end();
  assert.deepEqual(rows, [{ name: "shop_test", twice: double(1) }]);
});
`;

test.runIf(findProgram("pnpm"))(
  "a pnpm monorepo that needs PostgreSQL and a .env: one question, and three Workers pass at once",
  async () => {
    const drover = await prepareDrover({
      files: {
        ".gitignore": "node_modules\n.env\n",
        "package.json": manifest("shop", { private: true }),
        "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
        "packages/maths/package.json": manifest("@shop/maths", { main: "index.js" }),
        "packages/maths/index.js": "export const double = (n) => n * 2;\n",
        "packages/api/package.json": manifest("@shop/api", {
          scripts: { test: "node --env-file=../../.env orders.test.js" },
          dependencies: { "@shop/maths": "workspace:*", pg: "8.13.1" },
        }),
        "packages/api/orders.test.js": DATABASE_TEST,
      },
    });
    execFileSync("pnpm", ["install", "--lockfile-only"], { cwd: drover.repo.path });
    drover.repo.git("add", "pnpm-lock.yaml");
    drover.repo.git("commit", "--quiet", "--message", "Lock");
    drover.repo.write({
      ".env":
        'SHOP_NAME="corner shop"\nDEV_URL=postgres://dev@localhost/shop_dev\nDATABASE_URL=postgres://shop:secret@localhost:5432/shop_test\n',
    });
    await drover.start();

    // None goes on until all three have their database running.
    const allThere = Promise.withResolvers();
    let arrived = 0;
    const meet = () => {
      if (++arrived === 3) allThere.resolve();
      return allThere.promise.then(() => bash("pnpm --recursive --if-present test"));
    };
    const work = [];
    for (const name of ["One", "Two", "Three"])
      work.push(await drover.ask(name, [meet, write(`packages/api/${name}.js`), done()], { go: true }));
    expect(await seeThrough(drover, work)).toEqual([
      expect.stringMatching(/: \.env\n- Start an empty PostgreSQL server of their own/),
    ]);
    for (const { title } of work) expect(drover.model.resultsOf(title)[0]).toMatch(/pass 1.*Exit code 0/s);
  },
  SLOW,
);
