// Machines that are behind a proxy, or lack what the sandbox needs.
import { existsSync, mkdirSync, readdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { quote } from "shell-quote";
import { expect, onTestFinished, test } from "vitest";
import { findProgram } from "../../src/hosts/sandbox/view.ts";
import { prepareDrover } from "../support/fixtures.ts";
import { startProxy } from "../support/proxy.ts";
import { done, write } from "../support/scripted-model.ts";
import { startSlack } from "../support/slack.ts";
import { until } from "../support/until.ts";

test.runIf(process.env.ALL_TESTS)(
  "Slack's API, its WebSocket and the model are all reached through HTTPS_PROXY",
  async () => {
    const proxy = await startProxy();
    const slack = await startSlack({ socketUrl: proxy.behind });
    onTestFinished(() => slack.stop());
    const config = {
      people: { lead: { role: "owner", slack: slack.users.owner } },
      channels: { slack: { url: proxy.behind(slack.url) } },
    };
    const drover = await prepareDrover({ config, env: { ...slack.env, ...proxy.env } });
    drover.env.DROVER_MODEL_URL = proxy.behind(drover.model.url);
    await drover.start();
    await slack.connected();
    drover.model.script("Add a file", [write("a.txt"), done()]);
    const said = await slack.say("start: Add a file");
    await slack.nextPost("a.txt");
    expect(slack.isAcknowledged(said)).toBe(true);
  },
);

const SANDBOX_PROGRAMS = ["bwrap", "socat", "rg"];

/** A PATH without the sandbox's programs, and with a stand-in for micromamba that installs this machine's. */
function barePath(folder) {
  const bin = join(folder, "bin");
  mkdirSync(bin);
  for (const name of readdirSync("/usr/bin").filter((each) => ![...SANDBOX_PROGRAMS, "micromamba"].includes(each)))
    symlinkSync(join("/usr/bin", name), join(bin, name));
  const copies = SANDBOX_PROGRAMS.map(
    (name) => `${quote(["ln", "-s", realpathSync(findProgram(name))])} "$5/bin/${name}"`,
  );
  const script = ["#!/bin/sh -e", '[ "$4" = --prefix ]', 'mkdir -p "$5/bin"', ...copies].join("\n");
  writeFileSync(join(bin, "micromamba"), script, { mode: 0o700 });
  return bin;
}

test.runIf(process.env.ALL_TESTS)(
  "init offers to install what the sandbox lacks and then a trial, and later commands find the programs",
  async () => {
    const drover = await prepareDrover({ config: { models: { default: "anthropic/any" } } });
    drover.env.PATH = barePath(drover.folder);
    const unasked = await drover.cli(["init", "--repo", drover.repo.path]);
    expect(unasked.stdout).toContain("install bubblewrap, socat and ripgrep");
    expect(existsSync(join(drover.home, "tools"))).toBe(false);

    const command = `stty cols 200 rows 50; exec ${quote([process.execPath, drover.main, "init"])}`;
    const options = { cwd: drover.folder, env: drover.env, extendEnv: false, reject: false };
    const terminal = execa("script", ["-qec", command, "/dev/null"], options);
    onTestFinished(() => void terminal.kill());
    let screen = "";
    terminal.stdout.on("data", (data) => {
      screen += stripVTControlCharacters(String(data));
    });
    for (const question of [
      "Whose model?",
      "A repository",
      "Where does your team",
      "needs bubblewrap, socat and ripgrep",
    ]) {
      await until(question, () => screen.includes(question));
      terminal.stdin.write("\r");
    }
    await until("the offer of a trial", () => screen.includes("Run a trial now?"));
    terminal.stdin.write("n");
    await until("the last words", () => screen.includes("drover service install"));
    expect(screen).toContain(`Installed into ${drover.home}/tools`);
    expect(screen).not.toContain("No sandbox");
    expect((await drover.cli(["init", "--repo", drover.repo.path])).stdout).not.toContain("No sandbox");
  },
);
