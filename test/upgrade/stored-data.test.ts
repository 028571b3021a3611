// The released Drover makes the data, and today's opens it: it must show the same, and bring all of it to its end.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import PQueue from "p-queue";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { withoutInitdb } from "../support/blank-database.ts";
import { MAIN } from "../support/drover.ts";
import { createDatabase } from "../support/postgres.ts";
import { hasRelease, releasedMain } from "./release.ts";
import { ACTS, SHORT_STORIES } from "./stories.ts";
import { fieldsIn, lasting, listed, PEOPLE, viewsOf } from "./views.ts";
import { World } from "./world.ts";

const { server, ...surroundings } = inject("backend");
const isAll = Boolean(process.env.ALL_TESTS);
const STORIES_AT_ONCE = 5;
/** A story waits for many things, and gives up on each by itself. */
const WITHIN_MS = 900_000;

/** Has the released Drover begin every story, take a backup, and stop. */
function useReleasedData(backend) {
  const data = { ends: {} };
  beforeAll(async () => {
    const world = await World.start({ ...surroundings, ...backend });
    data.world = world;
    for (const act of ACTS)
      await new PQueue({ concurrency: STORIES_AT_ONCE }).addAll(
        Object.entries(act).map(([name, story]) => async () => {
          data.ends[name] = await story(world);
        }),
      );
    world.standStill();
    Object.assign(data, { released: world.drover, backup: join(world.drover.folder, "backup.gz") });
    await succeeds(world.drover, "backup", data.backup);
    data.views = await viewsOf(world);
    // As it stops in good order, the release may see a sandbox end and fail that work.
    await world.drover.kill();
  }, WITHIN_MS);
  afterAll(() => data.world?.stop());
  return data;
}

async function succeeds(drover, ...args) {
  expect(await drover.cli(args)).toMatchObject({ code: 0, stderr: "" });
}

/** A new home, into which `main` has restored the backup. */
async function restored({ released, backup }, name, main, databaseUrl) {
  const drover = Object.assign(released.sibling(name), { main });
  drover.env.DROVER_DATABASE_URL = databaseUrl;
  await succeeds(drover, "restore", backup);
  return drover;
}

async function expectToOpenWhole({ world, views, released }, drover) {
  await world.drover.kill("SIGINT");
  world.drover = await Object.assign(drover, { main: MAIN, log: "" }).start();
  expect(readdirSync(join(drover.home, "backups"))).toEqual([expect.stringMatching(/^before-upgrade-/)]);
  const running = listed(views, "work").flatMap(({ id, state }) => (state === "running" ? id : []));
  const how = { fields: fieldsIn(views), running, hasMoved: drover !== released, movedOn: world.movedOnByUpgrade };
  await world.hasSettledIn();
  expect(lasting(await viewsOf(world), how)).toEqual(lasting(views, how));
}

function testBriefly(name, data, open) {
  test(name, async () => {
    const repos = Object.values(data.world.repos);
    const branches = repos.flatMap((repo) => repo.branches());
    await expectToOpenWhole(data, await open());
    for (const story of SHORT_STORIES) await data.ends[story]();
    for (const repo of repos)
      for (const branch of repo.branches()) if (!branches.includes(branch)) repo.git("branch", "-D", branch);
  });
}

function testInFull(data, open) {
  test("it shows what it showed before", async () => expectToOpenWhole(data, await open()));

  describe.concurrent("it goes on", () => {
    beforeAll(() => data.world.goOn());
    test.each(ACTS.toReversed().flatMap(Object.keys))("%s", (name) => data.ends[name](), WITHIN_MS);
  });

  test("nothing is left open, and nothing has gone wrong", async () => {
    const { world } = data;
    await world.drover.settles();
    for (const person of PEOPLE)
      expect(await world.as(person, "GET", "/status")).toMatchObject({ work: [], decisions: [], problems: [] });
    expect((await world.drover.get("/watchdog")).incidents).toEqual([]);
    expect(world.drover.log).not.toMatch(/error|warn/i);
  });
}

describe.skipIf(!hasRelease)("the release's PostgreSQL database", () => {
  const data = useReleasedData({ server });

  test("the stories leave every state, every reason to wait, and every kind of decision and of rule", () => {
    const valuesOf = (list, field) => new Set(listed(data.views, list).flatMap((each) => each[field] ?? []));
    const counts = [valuesOf("work", "state"), valuesOf("work", "waitingOn"), valuesOf("decisions", "kind")];
    // As many as the release has.
    expect([...counts.map(({ size }) => size), data.views["lead /rules"].length]).toEqual([7, 8, 16, 5]);
  });
  if (!isAll) {
    testBriefly("its backup is restored", data, async () =>
      restored(data, "restored", MAIN, await createDatabase(server)),
    );
    testBriefly("it opens as an embedded database that the release has filled", data, async () =>
      restored(data, "embedded", await withoutInitdb(releasedMain(), data.released.folder)),
    );
  }
  testInFull(data, () => data.released);
});

if (isAll) {
  describe("the release's home, with the embedded database", () => {
    const data = useReleasedData({});
    testInFull(data, () => data.released);
  });

  describe("the release's backup, restored into a new home", () => {
    const data = useReleasedData({ server });
    testInFull(data, () => restored(data, "restored", MAIN));
  });
}
