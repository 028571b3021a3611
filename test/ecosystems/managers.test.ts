// Each package manager goes from a request to a checked branch, and to a checkout that runs outside the sandbox.
import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { findProgram, SLOW, seeThrough, snoopFor } from "../support/ecosystem.ts";
import { prepareDrover } from "../support/fixtures.ts";
import { writeFiles } from "../support/repo.ts";
import { bash, done } from "../support/scripted-model.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { basic, serveFolder } from "../support/web-server.ts";

const SECRET = "private-registry-0123456789";
const run = async (cwd, command, env = process.env) =>
  (await promisify(execFile)("bash", ["-c", command], { cwd, env })).stdout;

/** The user makes the lock file. The Worker runs `change`, and the person then runs `use` in their checkout. */
async function tryOut({ files, home = {}, lock, change, use }) {
  const drover = await prepareDrover({ files });
  drover.useHome(home);
  await run(drover.repo.path, `${lock} && git add --all && git commit -qm Lock`, { ...drover.env, CI: "" });
  await drover.start();
  const work = await drover.ask("Change", [bash(snoopFor(SECRET)), bash(change), done()], { go: true });
  const questions = await seeThrough(drover, [work]);
  const [found, changed] = drover.model.resultsOf("Change");
  expect(found).toMatch(/^searched\n/);
  expect(changed).toContain("[Exit code 0.]");

  const folder = join(drover.folder, "my checkout");
  expect((await drover.cli(["checkout", work.id, folder])).stderr).toMatch(/^Try it/);
  await drover.kill("SIGTERM");
  rmSync(join(drover.home, "workspaces"), { recursive: true });
  expect(await run(folder, "git status --short")).toBe("");
  expect(await run(folder, use, drover.env)).toContain("19");
  return questions;
}

/** An npm registry behind a token, with the one package @shop/tax. */
async function serveNpm() {
  const served = temporaryFolder();
  const host = await serveFolder(served, `Bearer ${SECRET}`);
  const manifest = { name: "@shop/tax", version: "1.0.0" };
  writeFiles(served, { "package/package.json": JSON.stringify(manifest), "package/index.js": "exports.rate = 19;" });
  await run(served, "mkdir -p @shop/tax/- && tar czf @shop/tax/-/tax-1.0.0.tgz package");
  const path = "@shop/tax/-/tax-1.0.0.tgz";
  const dist = { tarball: `http://${host}/${path}`, shasum: hash("sha1", readFileSync(join(served, path))) };
  const listing = JSON.stringify({
    name: manifest.name,
    "dist-tags": { latest: "1.0.0" },
    versions: { "1.0.0": { ...manifest, dist } },
    time: { "1.0.0": "2020-01-01T00:00:00.000Z" },
  });
  writeFiles(served, { "@shop%2ftax": listing, "@shop%2Ftax": listing });
  return host;
}

const javascript = (more = {}) => ({
  ".gitignore": "node_modules\n.yarn\n.pnp.*\n",
  "package.json": JSON.stringify({
    name: "shop",
    scripts: { test: "node rate.js" },
    dependencies: { "@shop/tax": "1.0.0", "is-number": "7.0.0" },
    ...more,
  }),
  "rate.js": 'require("is-number"); console.log(require("@shop/tax").rate);\n',
});
const useMs = `echo 'require("ms");' >> rate.js`;
const npmRegistry = async () => (await run(".", "npm config get registry")).trim();

test.runIf(findProgram("yarn"))(
  "Yarn 1, with a private package",
  async () => {
    const host = await serveNpm();
    const questions = await tryOut({
      files: javascript(),
      home: {
        ".yarnrc": `registry "${await npmRegistry()}"\n"@shop:registry" "http://${host}/"\n`,
        ".npmrc": `//${host}/:_authToken=${SECRET}\n`,
      },
      lock: "yarn install",
      change: `yarn add ms@2.1.3 && ${useMs}`,
      use: "yarn test",
    });
    expect(questions).toEqual([]);
  },
  SLOW,
);

test(
  "Yarn 4, which is not installed, with a private package",
  async () => {
    const host = await serveNpm();
    const yarn = "npx --yes @yarnpkg/cli-dist@4.19.0";
    const questions = await tryOut({
      files: javascript({ packageManager: "yarn@4.19.0" }),
      home: {
        ".yarnrc.yml": `npmRegistryServer: "${await npmRegistry()}"
unsafeHttpWhitelist: [127.0.0.1]
npmScopes:
  shop: { npmRegistryServer: "http://${host}", npmAuthToken: ${SECRET} }\n`,
      },
      lock: `touch yarn.lock && ${yarn} install && rm -r ~/.yarn`,
      change: `${yarn} add ms@2.1.3 && ${useMs}`,
      use: `${yarn} test`,
    });
    expect(questions).toEqual([]);
  },
  SLOW,
);

test.runIf(findProgram("bun"))(
  "Bun, with a private package",
  async () => {
    const host = await serveNpm();
    const questions = await tryOut({
      files: javascript(),
      home: { ".bunfig.toml": `[install.scopes]\nshop = { url = "http://${host}/", token = "${SECRET}" }\n` },
      lock: "bun install",
      change: `bun add ms@2.1.3 && ${useMs}`,
      use: "bun run test",
    });
    expect(questions).toEqual([]);
  },
  SLOW,
);

test.runIf(findProgram("pnpm"))(
  "pnpm, with a private package",
  async () => {
    const host = await serveNpm();
    const questions = await tryOut({
      files: javascript(),
      home: { ".npmrc": `@shop:registry=http://${host}/\n//${host}/:_authToken=${SECRET}\n` },
      lock: "pnpm install",
      change: "echo >> rate.js && pnpm test",
      use: "pnpm test",
    });
    expect(questions).toEqual([]);
  },
  SLOW,
);

test.runIf(findProgram("uv"))(
  "uv, with a private index",
  async () => {
    const served = temporaryFolder();
    const wheel = "shop_tax-1.0-py3-none-any.whl";
    writeFiles(served, {
      "simple/shop-tax/index.html": `<a href="/${wheel}">${wheel}</a>`,
      "shop_tax.py": "RATE = 19\n",
      "shop_tax-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: shop-tax\nVersion: 1.0\n",
      "shop_tax-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
      "shop_tax-1.0.dist-info/RECORD": "",
    });
    await run(served, `python3 -m zipfile --create ${wheel} shop_tax.py shop_tax-1.0.dist-info`);
    const host = await serveFolder(served, basic("dev", SECRET));
    const questions = await tryOut({
      files: {
        "pyproject.toml": `[project]\nname = "shop"\ndescription = ""\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["shop-tax", "six"]
[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n`,
        "src/shop/__init__.py": "import six\nfrom shop_tax import RATE\n",
        "test_shop.py": "import shop\n\ndef test_it():\n    print(shop.RATE)\n",
      },
      home: { ".config/uv/uv.toml": `[[index]]\nurl = "http://dev:${SECRET}@${host}/simple"\n` },
      lock: "uv lock",
      change: "echo '# The rate' >> test_shop.py && uv run --no-sync pytest",
      use: ".venv/bin/pytest -s",
    });
    expect(questions).toEqual([]);
  },
  SLOW,
);

test.runIf(findProgram("bundle"))(
  "Bundler, with a mirror behind a login",
  async () => {
    const served = temporaryFolder();
    writeFiles(served, {
      "lib/tax.rb": "RATE = 19\n",
      "bin/rspec": "#!/usr/bin/env ruby\nDir['spec/*.rb'].each { |file| load file }\n",
      "tax.gemspec": `Gem::Specification.new("tax", "1.0") do |s|
        s.summary = "Tax"; s.authors = ["Shop"]; s.files = ["lib/tax.rb"]; s.executables = ["rspec"]
      end\n`,
      versions: `created_at: 2020-01-01T00:00:00Z\n---\ntax 1.0 ${"0".repeat(32)}\n`,
      "info/tax": "---\n1.0 |\n",
    });
    await run(served, "mkdir gems && gem build tax.gemspec --output gems/tax-1.0.gem");
    const host = await serveFolder(served, basic("dev", SECRET));
    const questions = await tryOut({
      files: { Gemfile: 'source "https://gems.shop.invalid"\ngem "tax"\n', "spec/tax_spec.rb": 'require "tax"\n' },
      home: {
        ".bundle/config": `---\nBUNDLE_MIRROR__HTTPS://GEMS__SHOP__INVALID/: "http://${host}"\nBUNDLE_127__0__0__1: "dev:${SECRET}"\n`,
      },
      lock: "bundle lock",
      change: "echo 'puts RATE' >> spec/tax_spec.rb && bundle exec rspec",
      use: "bundle exec rspec",
    });
    expect(questions).toEqual([]);
  },
  SLOW,
);
