// The released daemon and node beside today's, and the other way round.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Daemon, hostIs } from "../support/daemon.ts";
import { MAIN, MODEL_KEY } from "../support/drover.ts";
import { prepareDrover } from "../support/fixtures.ts";
import { freePort } from "../support/forge.ts";
import { say } from "../support/scripted-model.ts";
import { asReleased, hasRelease, releasedMain } from "./release.ts";

const UPGRADE_THIS_NODE =
  "The database has been upgraded by a newer Drover, which this one cannot work with. Upgrade this one too.";

test.skipIf(!hasRelease)("a daemon or a node that cannot follow ends, and says which side to upgrade", async () => {
  const old = await prepareDrover({ env: { DROVER_PORT: String(await freePort()) } });
  await asReleased(old).start();
  const daemon = await Daemon.pair(old, "laptop");
  onTestFinished(() => daemon.kill());
  const lastWordsOf = async (main) => {
    const [code] = await Object.assign(daemon, { main, log: "" }).start().exited;
    return [code, daemon.log];
  };
  expect(await lastWordsOf(MAIN)).toEqual([1, expect.stringMatching(/too new for the server\. Upgrade the server/)]);

  // The new node joins while the old one runs, and takes over its address once that has ended.
  const fresh = Object.assign(old.sibling("fresh"), { main: MAIN });
  onTestFinished(() => fresh.kill("SIGINT"));
  await fresh.start();
  expect([(await old.exited)[0], old.log]).toEqual([1, expect.stringContaining(UPGRADE_THIS_NODE)]);
  expect(old.log).not.toMatch(/does not exist|violates/);
  expect(readdirSync(join(fresh.home, "backups"))).toEqual([expect.stringMatching(/^before-upgrade-/)]);
  old.log = "";
  await expect(old.start()).rejects.toThrow(UPGRADE_THIS_NODE);

  const tooOld = /too old for the server\. Upgrade Drover on laptop/;
  for (let tries = 0; tries < 2; tries++)
    expect(await lastWordsOf(releasedMain())).toEqual([1, expect.stringMatching(tooOld)]);
  expect((await fresh.get("/notices")).filter(({ text }) => tooOld.test(text))).toMatchObject([{ kind: "blocked" }]);

  Object.assign(daemon, { main: MAIN }).start();
  await hostIs(fresh, "laptop", "present");
});

test.runIf(process.env.ALL_TESTS)(
  "a model that the release saved goes on working, and its key is encrypted",
  async () => {
    const drover = await prepareDrover({ env: { DROVER_MODEL_URL: "", DROVER_MODEL: "", DROVER_MODEL_KEY: "" } });
    await asReleased(drover).start();
    drover.model.summary = () => say("OK");
    await drover.api("POST", "/setup/model", { provider: "server", url: drover.model.url, key: MODEL_KEY });
    drover.main = MAIN;
    await drover.restart();
    await drover.whileDown(async (db) => {
      const rows = await db.selectFrom("settings").select("value").execute();
      expect(Buffer.concat(rows.map(({ value }) => value)).includes(MODEL_KEY)).toBe(false);
    });
    expect((await drover.converse("hello")).text).toBe("Heard: hello");
  },
);
