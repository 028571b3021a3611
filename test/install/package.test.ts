import { execa } from "execa";
import { expect, test } from "vitest";
import { prepareDrover } from "../support/fixtures.ts";
import { installPackage, SOURCES } from "../support/package.ts";
import { bash, call, done, write } from "../support/scripted-model.ts";
import { temporaryFolder } from "../support/temporary.ts";

const INSTALL_MS = 600_000;

test.each(process.env.ALL_TESTS ? Object.keys(SOURCES) : ["npm pack's file"])(
  "installed from %s, it runs a task and serves the console",
  { timeout: INSTALL_MS },
  async (source) => {
    const { prefix, main, megabytes } = await installPackage(source, temporaryFolder());
    expect(megabytes).toBeLessThan(190);

    const drover = await prepareDrover({
      repo: { check: "test -e a.txt" },
      env: source === "a git URL" ? {} : { DROVER_DATABASE_URL: undefined },
    });
    drover.main = main;
    expect(drover.main.startsWith(prefix)).toBe(true);
    await drover.start();
    const browse = [call("skill", { name: "browser" }), bash("playwright-cli open")];
    drover.model.script("Add a file", [...browse, write("a.txt"), done()]);
    expect(await drover.cli(["send", "--go", "--wait", "start: Add a file"])).toMatchObject({ code: 0, stderr: "" });
    expect(drover.repo.changedOn(drover.repo.branches()[0])).toEqual(["a.txt"]);
    expect(drover.model.resultsOf("Add a file").join()).toMatch(/headless Chromium.*Page URL: about:blank/s);
    const [, script] = /src="([^"]+\.js)"/.exec(await (await fetch(drover.url)).text());
    expect((await fetch(new URL(script, drover.url))).headers.get("content-type")).toContain("javascript");

    const asNode20 = 'data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.1.0"})';
    const old = await execa(process.execPath, ["--import", asNode20, drover.main], { reject: false });
    expect(old).toMatchObject({
      exitCode: 1,
      stderr: "drover: This is Node 20.1.0. Install Node 24, or 22.19 or later.",
    });
  },
);
