import { expect, test } from "vitest";
import { homeOf } from "../../src/core/home.ts";
import { Vault } from "../../src/store/vault.ts";
import { MODEL_KEY } from "../support/drover.ts";
import { prepareDrover } from "../support/fixtures.ts";
import { say } from "../support/scripted-model.ts";
import { emptyStore } from "../support/store.ts";
import { temporaryFolder } from "../support/temporary.ts";

const newHome = () => homeOf({ DROVER_HOME: temporaryFolder() });
const long = (word) => `${word}-0123456789abcdef`;

test("plain secrets of the first release are encrypted, for every node, and one key may change at a time", async () => {
  const store = await emptyStore();
  const inTx = (act) => store.transact("work", act);
  const plain = { model: '{"DROVER_MODEL_KEY":"sk-plain"}', "grant mail": '{"refreshToken":"rt-plain"}', term: "1" };
  const rows = Object.entries(plain).map(([name, text]) => ({ name, value: Buffer.from(text) }));
  await inTx(({ db }) => db.insertInto("settings").values(rows).execute());
  const home = newHome();
  const read = (where, env, name = "model") => inTx((tx) => new Vault(where, env).read(tx, name));
  const renew = (env) => inTx((tx) => new Vault(home, env).renew(tx));

  await renew({ DROVER_TOKEN: long("first") });
  const stored = await inTx(({ db }) => db.selectFrom("settings").selectAll().orderBy("name").execute());
  expect(stored.map(({ name }) => name)).toEqual(["sealed grant mail", "sealed model", "term"]);
  expect(Buffer.concat(stored.map(({ value }) => value)).toString()).not.toContain("-plain");
  expect(await read(newHome(), { DROVER_TOKEN: long("first") }, "grant mail")).toBe(plain["grant mail"]);

  await renew({ DROVER_TOKEN: long("second") });
  expect(await read(newHome(), { DROVER_TOKEN: long("second") })).toBe(plain.model);
  await expect(read(newHome(), { DROVER_TOKEN: long("first") }, "grant mail")).rejects.toThrow("drover sign-in mail");

  await renew({ DROVER_TOKEN: long("second"), DROVER_SECRET_KEY: long("key") });
  expect(await read(newHome(), { DROVER_SECRET_KEY: long("key") })).toBe(plain.model);
  await expect(read(home, { DROVER_TOKEN: long("second") })).rejects.toThrow("DROVER_SECRET_KEY");
  expect(() => new Vault(home, { DROVER_SECRET_KEY: "short" })).toThrow("openssl rand");
});

test.runIf(process.env.ALL_TESTS)(
  "with its key lost, Drover starts, says what to do, and takes the model again",
  async () => {
    const env = { DROVER_MODEL_URL: "", DROVER_MODEL: "", DROVER_MODEL_KEY: "", DROVER_SECRET_KEY: long("key") };
    const drover = await (await prepareDrover({ env })).start();
    drover.model.summary = () => say("OK");
    const connect = () =>
      drover.api("POST", "/setup/model", { provider: "server", url: drover.model.url, key: MODEL_KEY });
    await connect();
    drover.env.DROVER_SECRET_KEY = "";
    await drover.restart();
    expect((await drover.get("/status")).problems.join()).toContain("If those are lost, connect the model again.");
    await connect();
    expect((await drover.get("/status")).problems).toEqual([]);
    await drover.restart();
    expect((await drover.converse("hello")).text).toBe("Heard: hello");
  },
);
