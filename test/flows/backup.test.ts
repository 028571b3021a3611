import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, inject, onTestFinished, test } from "vitest";
import { backupBeforeUpgrade, restore } from "../../src/cluster/backups/backups.ts";
import { readConfigFile } from "../../src/core/config-file.ts";
import { homeOf } from "../../src/core/home.ts";
import { claimDraft } from "../../src/store/drafts.ts";
import { dump } from "../../src/store/dump.ts";
import { MIGRATIONS } from "../../src/store/migrations/index.ts";
import { saveSetting } from "../../src/store/settings.ts";
import { openStore, readAsItIs } from "../../src/store/store.ts";
import { withoutInitdb } from "../support/blank-database.ts";
import { DAY, HOUR } from "../support/clock.ts";
import { MODEL_KEY, TOKEN } from "../support/drover.ts";
import { startDrover } from "../support/fixtures.ts";
import { createDatabase } from "../support/postgres.ts";
import { writeFiles } from "../support/repo.ts";
import { bash, done, write } from "../support/scripted-model.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { until } from "../support/until.ts";

const { server } = inject("backend");

function newHome(drover, name, databaseUrl) {
  const other = drover.sibling(name);
  other.env.DROVER_DATABASE_URL = databaseUrl;
  onTestFinished(() => other.kill("SIGINT"));
  return other;
}

async function succeeds(drover, ...args) {
  const { code, stdout, stderr } = await drover.cli(args);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return stdout;
}

/** Sorted, since no order is promised. */
function rowsIn(file) {
  const batches = gunzipSync(readFileSync(file)).toString().split("\n").slice(1, -2);
  const rows = batches.flatMap((line) =>
    JSON.parse(line.split("\t")[1]).map((row) => `${line.split("\t")[0]} ${JSON.stringify(row)}`),
  );
  return rows.sort();
}

test.skipIf(!server)(
  "backups taken under load go from a server to the embedded database and back, and open work resumes",
  async () => {
    let drover = await startDrover({ repo: { check: "true", env: { SHOP_KEY: "hunter2" } } });
    drover.main = await withoutInitdb(drover.main, drover.folder);
    const waiting = await drover.ask("Waiting", [write("a.txt"), done()]);
    const commit = bash("echo half > b.txt; git add .; git commit -qm Half");
    let isMoved = false;
    const busy = await drover.ask(
      "Busy",
      ({ step }) => (step === 0 ? commit : isMoved ? done() : bash(`sleep 1.${step}`)),
      { go: true },
    );
    await drover.reaches(waiting, "go");
    await until("a step after the commit", () => drover.model.requestsOf("Busy").length > 2);

    const said = [];
    for (const [name, databaseUrl] of [
      ["embedded", undefined],
      ["server", await createDatabase(server)],
    ]) {
      const file = join(drover.folder, `${name}.gz`);
      said.push(await drover.say(`Before ${name}: \u2028 "東京" \\ 🐑`));
      let isOver = false;
      const load = (async () => {
        while (!isOver) await Promise.all([drover.post("stranger", "Chatter"), sleep(50)]);
      })();
      await succeeds(drover, "backup", file).finally(() => {
        isOver = true;
      });
      await load;
      await drover.kill();
      expect(statSync(file).mode & 0o077).toBe(0);
      expect(gunzipSync(readFileSync(file)).toString()).not.toMatch(new RegExp(`${TOKEN}|${MODEL_KEY}|hunter2`));

      drover = newHome(drover, name, databaseUrl);
      // As a restore that was killed leaves them.
      writeFiles(drover.home, { "database.restoring/PG_VERSION": "", "config.yaml.from-backup.new": "" });
      await succeeds(drover, "restore", file);
      await succeeds(drover, "backup", `${file}.again`);
      expect(rowsIn(`${file}.again`)).toEqual(rowsIn(file));
      await drover.start();
    }

    isMoved = true;
    for (const id of said) expect((await drover.answerTo(id)).text).toContain("Heard");
    expect((await drover.get("/search?q=東京")).map(({ id }) => id)).toEqual(expect.arrayContaining(said));
    await drover.decide(waiting, "go");
    await Promise.all([waiting, busy].map((work) => drover.reaches(work, "done")));
    expect(
      drover.repo
        .branches()
        .flatMap((branch) => drover.repo.changedOn(branch))
        .sort(),
    ).toEqual(["a.txt", "b.txt"]);
  },
);

test.skipIf(!server)(
  "there is a backup each day, and none is restored if it is damaged or anything is in its way",
  async () => {
    const drover = await startDrover({ config: { backups: { keep: 1 } }, hasClock: true });
    await drover.converse("Hello");
    const folder = join(drover.home, "backups");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "daily-2000.gz"), "");
    writeFiles(folder, { "daily-2001.gz.0a1b2c3d.drover-partial": "killed", "daily-2002.gz.partial": "killed" });
    const underWay = claimDraft(join(folder, "other.gz"));
    await drover.clock.advance(DAY - HOUR);
    await until("the drafts of killed backups to go", () => readdirSync(folder).length === 2);
    expect(readdirSync(folder)).toEqual(["daily-2000.gz", basename(underWay.draft)]);
    await underWay.release();
    await drover.clock.advance(HOUR);
    await until("the old one to be replaced", () => !existsSync(join(folder, "daily-2000.gz")));
    await drover.kill("SIGINT");
    const [daily, ...others] = readdirSync(folder).map((name) => join(folder, name));
    expect(others).toEqual([]);

    const whole = readFileSync(daily);
    const fresh = newHome(drover, "fresh", undefined);
    const flipped = whole.map((byte, index) => (index === whole.length >> 1 ? ~byte : byte));
    const [damaged, home] = [join(drover.folder, "damaged"), homeOf(fresh.env)];
    for (const content of ["notes", whole.subarray(0, -20), flipped, gzipSync(gunzipSync(whole).subarray(0, -4))]) {
      writeFileSync(damaged, content);
      await expect(restore(damaged, home, { folder: home.database }, () => {})).rejects.toThrow("is damaged");
    }
    expect(await fresh.cli(["restore", damaged])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("is damaged"),
    });
    expect(existsSync(join(fresh.home, "database"))).toBe(false);
    expect((await drover.cli(["restore", daily])).stderr).toContain("is not empty");
    expect(
      (await fresh.cli(["restore", daily], { DROVER_DATABASE_URL: drover.env.DROVER_DATABASE_URL })).stderr,
    ).toContain("already holds");
    expect((await drover.cli(["backup", join(drover.home, "config.yaml")])).stderr).toContain("is no backup");
  },
);

const SETTINGS = `# Mine
agents:
  mine: { command: mine, env: &shared { KEY: literal-1, URL: "\${MODEL_URL}/v1" } }
mcpServers:
  wiki: { command: wiki, env: { <<: *shared, PIN: 1234, OTHER: "\${OTHER:-literal-2-as-a-default}" } }
  tracker: { url: "https://example.com/mcp?key=literal-3", headers: { A: Bearer literal-4, B: "Bearer \${TRACKER}" } }
accounts:
  holidays: { person: owner, feed: "https://example.com/literal-5.ics" }
`;

test.skipIf(!server)("a migration waits for a backup, which holds the settings without their secrets", async () => {
  const place = { url: await createDatabase(server) };
  const store = await openStore(place);
  await store.transact("work", (tx) => saveSetting(tx, "instance", "old"));
  await store.close();
  let hasRun = false;
  MIGRATIONS["9999 later"] = {
    async up() {
      hasRun = true;
    },
  };
  onTestFinished(() => delete MIGRATIONS["9999 later"]);

  const [old, fresh] = [0, 1].map(() => homeOf({ DROVER_HOME: temporaryFolder() }));
  writeFileSync(old.config, SETTINGS);
  writeFileSync(fresh.config, "# New\n");
  const { file, own } = backupBeforeUpgrade(old, {});
  const nowhere = { file: join(old.root, "missing/before.gz"), own };
  await expect(openStore(place, { backup: () => nowhere })).rejects.toThrow("Cannot write");
  await readAsItIs(place, (query) => dump(query, `${file}.by-hand`, own));
  await expect(restore(`${file}.by-hand`, fresh, place, () => {})).rejects.toThrow("already holds");
  expect(hasRun).toBe(false);
  await (await openStore(place, { backup: () => ({ file, own }) })).close();
  expect(hasRun).toBe(true);

  const [blank, newer] = [{ url: await createDatabase(server) }, `${file}.newer`];
  await readAsItIs(place, (query) => dump(query, newer, own));
  await expect(restore(newer, fresh, blank, () => expect.unreachable("cut short"))).rejects.toThrow("cut short");
  expect(await readAsItIs(blank, async () => "tables")).toBeUndefined();
  hasRun = false;
  const { withheld, setAside } = await restore(file, fresh, blank, () => {});
  expect([hasRun, readFileSync(fresh.config, "utf8")]).toEqual([false, "# New\n"]);
  expect(withheld).toEqual(expect.arrayContaining(["mcpServers.tracker.headers.A", "accounts.holidays.feed"]));
  expect(readFileSync(setAside[0], "utf8")).toMatch(/# Mine.*\{MODEL_URL\}\/v1.*Bearer \$\{TRACKER\}/s);
  expect(readFileSync(setAside[0], "utf8")).not.toMatch(/literal|1234/);
  expect(() => readConfigFile(setAside[0])).not.toThrow();
});
