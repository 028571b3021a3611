// Drover as npm installs it, outside this checkout.
import { cpSync, existsSync, globSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { prepareDrover } from "../support/fixtures.ts";
import { done, write } from "../support/scripted-model.ts";
import { temporaryFolder } from "../support/temporary.ts";

const ROOT = join(import.meta.dirname, "../..");
const INSTALL_MS = 600_000;

const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(NODE_ENV|npm_(package|lifecycle|config_(local_)?prefix))/.test(name),
);
const env = { ...Object.fromEntries(inherited), PATH: `${dirname(process.execPath)}:${process.env.PATH}` };
const run = (cwd, program, ...args) => execa(program, args, { cwd, env, extendEnv: false });

/** What is in the working tree, committed, with nothing that git ignores. */
async function copyOfSource() {
  const folder = temporaryFolder();
  const { stdout } = await run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of stdout.split("\0").filter((path) => path && existsSync(join(ROOT, path))))
    cpSync(join(ROOT, file), join(folder, file));
  await run(
    folder,
    "sh",
    "-c",
    "git init -q && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm Copy",
  );
  return folder;
}

const SOURCES = {
  async "npm pack's file"() {
    const folder = await copyOfSource();
    symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
    await run(folder, "npm", "pack");
    return join(folder, globSync("drover-*.tgz", { cwd: folder })[0]);
  },
  "a git URL": async () => `git+file://${await copyOfSource()}`,
};

// From a git URL, npm installs every library and builds the package again, which takes over a minute.
test.each(Object.keys(SOURCES).filter((source) => source !== "a git URL" || process.env.ALL_TESTS))(
  "installed from %s, it runs a task and serves the console",
  { timeout: INSTALL_MS },
  async (source) => {
    const prefix = temporaryFolder();
    const quietly = ["--prefer-offline", "--no-audit", "--no-fund"];
    await run(
      prefix,
      "npm",
      "install",
      "--global",
      "--install-links",
      "--prefix",
      prefix,
      ...quietly,
      await SOURCES[source](),
    );
    expect(Number.parseInt((await run(prefix, "du", "-sm", ".")).stdout, 10)).toBeLessThan(190);

    const drover = await prepareDrover({
      repo: { check: "test -e a.txt" },
      env: source === "a git URL" ? {} : { DROVER_DATABASE_URL: undefined },
    });
    drover.main = realpathSync(join(prefix, "bin/drover"));
    expect(drover.main.startsWith(prefix)).toBe(true);
    await drover.start();
    drover.model.script("Add a file", [write("a.txt"), done()]);
    expect(await drover.cli(["send", "--go", "--wait", "start: Add a file"])).toMatchObject({ code: 0, stderr: "" });
    expect(drover.repo.changedOn(drover.repo.branches()[0])).toEqual(["a.txt"]);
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
