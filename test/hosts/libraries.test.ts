// A library and its consumer on different hosts, and a consumer on a forge.
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Daemon, hostIs } from "../support/daemon.ts";
import { prepareDrover } from "../support/fixtures.ts";
import { startGitHub } from "../support/github.ts";
import { offer } from "../support/landing.ts";
import { inLibrary, inShop, json } from "../support/libraries.ts";
import { query } from "../support/postgres.ts";
import { rarely } from "../support/rarely.ts";
import { Repo } from "../support/repo.ts";
import { until } from "../support/until.ts";

const SHOP = { ".gitignore": "node_modules\n", "package.json": json({ dependencies: { money: "1" } }), "test.js": "" };
const MONEY = { "package.json": json({ name: "money", version: "1.0.0" }) };
const COMMANDS = { setup: "true", check: "node test.js" };
const TASKS = {
  Vat: inLibrary("echo 'exports.vat = 19;' > index.js"),
  Prices: inShop("Vat", `echo 'require("money").vat.toFixed();' > test.js`),
};

async function prepare(options) {
  const drover = await prepareDrover({ files: SHOP, ...options });
  return { drover, money: new Repo(join(drover.folder, "money"), MONEY) };
}

rarely("a library's commit comes from another node, and so does its later taint", async () => {
  const { drover, money } = await prepare();
  drover.configure({
    repos: { shop: { url: `file://${drover.repo.path}`, ...COMMANDS }, money: { url: `file://${money.path}` } },
  });
  const other = drover.sibling("other");
  await Promise.all([drover.start(), other.start()]);
  onTestFinished(() => other.kill("SIGINT"));
  const [vat, prices] = await offer(drover, TASKS);
  expect(prices.host).not.toBe(vat.host);
  expect((await drover.decisionOn(prices)).text).toContain(`It was checked against unmerged #${vat.number} of money`);

  const sql = (text) => query(drover.env.DROVER_DATABASE_URL, text);
  await sql(`update drover.work set tainted = true where id = '${vat.id}'`);
  await drover.say("steer Prices: look again");
  await until("the taint to pass on", async () => (await sql("select from drover.work where tainted")).length === 2);
});

rarely("a library that is only on a device cannot be had, and both the Worker and the person are told", async () => {
  const { drover, money } = await prepare({ repo: COMMANDS });
  drover.configure({ repos: { ...drover.config.repos, money: { host: "laptop" } } });
  await drover.start();
  const daemon = (await Daemon.pair(drover, "laptop", { args: ["--repo", money.path] })).start();
  onTestFinished(() => daemon.kill());
  await hostIs(drover, "laptop", "present");
  const [vat, prices] = await offer(drover, { ...TASKS, Prices: inShop("Vat", "touch a") });
  expect(drover.model.requestsOf("Prices")[0].text).toContain("could not be linked");
  expect((await drover.decisionOn(prices)).text).toContain(
    `It was not checked against unmerged #${vat.number} of money`,
  );
});

rarely("a device links a library that it lends", async () => {
  const { drover, money } = await prepare();
  drover.configure({ repos: { shop: { host: "laptop", ...COMMANDS }, money: { host: "laptop" } } });
  await drover.start();
  const args = ["--repo", money.path, "--repo", drover.repo.path];
  const daemon = (await Daemon.pair(drover, "laptop", { args })).start();
  onTestFinished(() => daemon.kill());
  await hostIs(drover, "laptop", "present");
  const [vat, prices] = await offer(drover, TASKS);
  expect((await drover.decisionOn(prices)).text).toContain(`It was checked against unmerged #${vat.number} of money`);
});

rarely("a pull request names the change that it was checked against", async () => {
  const forge = await startGitHub();
  onTestFinished(() => forge.stop());
  const shop = await forge.createRepo({ name: "shop", files: SHOP });
  const { drover, money } = await prepare({ env: forge.env, config: { channels: { github: forge.settings } } });
  drover.configure({ repos: { shop: { github: shop.room, ...COMMANDS }, money: { path: money.path } } });
  await drover.start();
  const [vat, prices] = await offer(drover, TASKS);
  await drover.say(`go ${prices.number}`);
  const [pull] = await until("the pull request", async () => (await shop.pulls()).length > 0 && shop.pulls());
  expect(pull.body).toContain(`It was checked against unmerged \`#${vat.number}\` of money.`);
});
