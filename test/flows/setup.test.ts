import { once } from "node:events";
import { chmodSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import { parseXml } from "@rgrove/parse-xml";
import { expect, inject, onTestFinished, test } from "vitest";
import { z } from "zod";
import { platformsIn } from "../../src/channels/registry.ts";
import { besideServer } from "../../src/cli/setup/app-trials.ts";
import { tryRepos } from "../../src/cli/setup/trials.ts";
import { launchd, systemd } from "../../src/cli/setup/units.ts";
import { homeOf } from "../../src/core/home.ts";
import { readSecrets, saveSecrets } from "../../src/core/secrets-file.ts";
import { saveSetting } from "../../src/store/settings.ts";
import { openStore } from "../../src/store/store.ts";
import { MODEL_KEY, TOKEN } from "../support/drover.ts";
import { prepareDrover } from "../support/fixtures.ts";
import { done, write } from "../support/scripted-model.ts";
import { startTelegram } from "../support/telegram.ts";
import { configFileOf, temporaryFolder } from "../support/temporary.ts";

const NO_MODEL = { DROVER_MODEL: undefined, DROVER_MODEL_URL: undefined, DROVER_MODEL_KEY: undefined };

async function failuresOf(drover, env) {
  const { code, stdout } = await drover.cli(["doctor", "--json"], env);
  const { ok, checks } = JSON.parse(stdout);
  expect(code).toBe(ok ? 0 : 1);
  return Object.fromEntries(checks.filter((check) => !check.ok).map(({ name, text }) => [name, text]));
}

test("init saves only what has worked, keeps what was there, and leaves a Drover that needs no variables", async () => {
  const drover = await prepareDrover({ env: NO_MODEL });
  const telegram = await startTelegram();
  onTestFinished(telegram.stop);
  const config = join(drover.home, "config.yaml");
  const own = "# Mine\r\nlearning: { offersPerDay: 0 }\r\nmodels:\r\n  # worker: x/y\r\n";
  writeFileSync(config, own);
  chmodSync(drover.home, 0o700);
  const flags = ["init", "--model-url", drover.model.url, "--repo", drover.repo.path, "--check", "test -e a.txt"];

  drover.model.intercept = () => ({ status: 401, message: `${MODEL_KEY} is wrong` });
  const refused = await drover.cli(flags, { DROVER_MODEL_KEY: MODEL_KEY });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("Check the key") });
  expect(refused.stderr).not.toContain(MODEL_KEY);
  expect([readFileSync(config, "utf8"), existsSync(join(drover.home, "secrets.env"))]).toEqual([own, false]);

  drover.model.intercept = () => undefined;
  writeFileSync(join(drover.home, "secrets.env"), "DROVER_MODEL='deepseek/from-a-service'\n", { mode: 0o600 });
  const channel = ["--channel", `telegram=${telegram.url}`];
  expect((await drover.cli(["init", ...channel], { DROVER_TELEGRAM_TOKEN: "1:wrong" })).code).toBe(1);
  expect(await drover.cli([...flags, ...channel], { DROVER_MODEL_KEY: MODEL_KEY, ...telegram.env })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("DROVER_MODEL would win"),
    stderr: "",
  });
  expect(readFileSync(config, "utf8")).toContain("# Mine");
  expect(readFileSync(config, "utf8")).not.toContain(MODEL_KEY);
  expect(statSync(join(drover.home, "secrets.env")).mode & 0o077).toBe(0);

  await drover.start();
  await drover.reaches(await drover.ask("First", [write("a.txt"), done()], { go: true }), "done");
  expect(drover.model.requests.at(-1).headers.authorization).toBe(`Bearer ${MODEL_KEY}`);
  expect(await failuresOf(drover)).toEqual({});
});

test.skipIf(inject("backend").server)(
  "the doctor finds the console's model in a stopped embedded database",
  async () => {
    const drover = await prepareDrover({ env: { ...NO_MODEL, DROVER_DATABASE_URL: undefined } });
    chmodSync(drover.home, 0o700);
    const store = await openStore({ folder: join(drover.home, "database") });
    await store.transact("work", (tx) =>
      saveSetting(tx, "model", JSON.stringify({ DROVER_MODEL_URL: drover.model.url })),
    );
    await store.close();
    expect(await failuresOf(drover)).toEqual({});
  },
);

test("the doctor names each fault with its remedy", async () => {
  const drover = await prepareDrover({
    config: {
      watchdog: { leastFreeMegabytes: 1e12 },
      sandbox: { enabled: false },
      mcpServers: { dead: { command: "false" } },
      agents: { mine: { command: "MODE=acp no-such-agent --acp" } },
    },
    repo: { agent: "mine" },
  });
  chmodSync(drover.home, 0o755);
  rmSync(drover.repo.path, { recursive: true });
  const env = { ...NO_MODEL, DROVER_DATABASE_URL: "mysql://localhost", DROVER_SLACK_BOT_TOKEN: "xoxb-alone" };
  expect(await failuresOf(drover, env)).toEqual({
    permissions: expect.stringContaining("chmod 700"),
    disk: expect.stringContaining("Make room"),
    database: expect.stringContaining("postgres://"),
    model: expect.stringContaining("drover init"),
    repositories: expect.stringMatching(/line \d+: repos.shop.path does not exist/),
    slack: expect.stringContaining("DROVER_SLACK_APP_TOKEN"),
    dead: expect.stringContaining("failed"),
    mine: expect.stringContaining("`no-such-agent` is not on the PATH"),
    sandbox: expect.stringContaining("turned off"),
  });
});

test("the doctor leaves to a running server the logins that its own shell lacks", async () => {
  const home = homeOf({ DROVER_HOME: temporaryFolder() });
  const file = configFileOf("channels: { gitea: { url: https://git.invalid } }\nrepos: { shop: { gitea: acme/shop } }");
  const env = { DROVER_GITEA_WEBHOOK_SECRET: "alone", DROVER_TELEGRAM_TOKEN: "1:own" };
  const settings = besideServer({ file, home, env }, { channels: [{ name: "gitea" }, { name: "telegram" }] });
  expect([settings.serversOwn, platformsIn(settings.env)]).toEqual([["gitea"], ["telegram"]]);
  expect(await tryRepos(settings)).toContain("Found shop. Only the running server can read shop");
});

test.skipIf(process.platform !== "linux")(
  "a service gets its secrets from the home, and none from its unit",
  async () => {
    const drover = await prepareDrover();
    const user = drover.useHome({ "bin/systemctl": '#!/bin/sh\necho "$@" >> "$HOME/calls"\n' });
    chmodSync(join(user, "bin/systemctl"), 0o755);
    const env = { PATH: `${user}/bin:${process.env.PATH}`, XDG_CONFIG_HOME: undefined };
    drover.configure({ models: { fallback: "bedrock/unused" } });
    const clouds = { AWS_REGION: "eu-west-1", GOOGLE_CLOUD_PROJECT: "for-another-program" };
    expect((await drover.cli(["service", "install"], { ...env, ...clouds })).code).toBe(0);
    const kept = readSecrets(homeOf(drover.env));
    expect([kept.AWS_REGION, kept.GOOGLE_CLOUD_PROJECT]).toEqual(["eu-west-1", undefined]);
    drover.configure({ models: {} });

    const unit = join(user, ".config/systemd/user/drover.service");
    expect(readFileSync(unit, "utf8")).toContain(`Environment="DROVER_HOME=${drover.home}"`);
    expect(readFileSync(unit, "utf8")).not.toMatch(new RegExp(`${TOKEN}|${MODEL_KEY}|postgres://`));
    expect(readFileSync(join(user, "calls"), "utf8")).toContain("--user enable --now drover");
    drover.env = { PATH: process.env.PATH, HOME: user, DROVER_HOME: drover.home };
    expect((await (await drover.start()).converse("Hello")).text).toBe("Heard: Hello");

    await drover.cli(["service", "uninstall"], env);
    expect(existsSync(unit)).toBe(false);
  },
);

test("an odd path stays one word in a unit", () => {
  const service = { command: ['/a "b" 100%/$HOME<&\n'], variables: {} };
  expect(systemd({}).unitOf(service)).toContain('ExecStart="/a \\"b\\" 100%%/$$HOME<&\\n"\n');
  expect(parseXml(launchd(501).unitOf(service)).text).toContain(service.command[0]);
});

test("secrets.env is read as Windows saves it, and keeps its other lines when one is replaced", () => {
  const home = homeOf({ DROVER_HOME: temporaryFolder() });
  writeFileSync(home.secrets, Buffer.from('\uFEFFexport A=old\r\n# A note\r\nB="two words"', "utf16le"));
  saveSecrets(home, { A: "it's #new", PEM: "one\ntwo" });
  saveSecrets(home, { PEM: "three\nfour" });
  expect({ ...readSecrets(home) }).toEqual({ A: "it's #new", B: "two words", PEM: "three\nfour" });
  expect(readFileSync(home.secrets, "utf8")).not.toContain("old");
});

test("the JSON Schema takes settings as people write them, and no mistyped key", async () => {
  const drover = await prepareDrover();
  const schema = z.fromJSONSchema(JSON.parse((await drover.cli(["schema"])).stdout));
  const settings = { ...drover.config, channels: { slack: { watch: "bugs", team: ["dev"] } }, budget: { dayUsd: 5 } };
  expect([settings, {}, { budget: { dayUSD: 5 } }].map((each) => schema.safeParse(each).success)).toEqual([
    true,
    true,
    false,
  ]);
});

test.skipIf(!http.setGlobalProxyFromEnv)("a model is reached through the proxy, and loopback past it", async () => {
  const drover = await prepareDrover();
  const tunnels = [];
  const proxy = http.createServer().on("connect", (request, socket) => {
    tunnels.push(request.url);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy.close());
  const address = `127.0.0.1:${proxy.address().port}`;
  const env = { https_proxy: address, http_proxy: address, no_proxy: "", NO_PROXY: "" };
  expect((await drover.cli(["init", "--model-url", drover.model.url], env)).code).toBe(0);
  expect((await drover.cli(["init", "--model-url", "https://models.invalid/v1"], env)).code).toBe(1);
  expect(tunnels).toEqual(["models.invalid:443"]);
});
