import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findProgram, SLOW, seeThrough } from "../support/ecosystem.ts";
import { prepareDrover } from "../support/fixtures.ts";
import { Repo, writeFiles } from "../support/repo.ts";
import { bash, done, write } from "../support/scripted-model.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { basic, serveFolder } from "../support/web-server.ts";

const PASSWORD = "private-index-0123456789";
const WHEEL = "shop_tax-1.0-py3-none-any.whl";

/** A package index and a git server, behind one login. */
async function servePrivately() {
  const [served, wheel] = [temporaryFolder(), temporaryFolder()];
  writeFiles(wheel, {
    "shop_tax.py": "RATE = 19\n",
    "shop_tax-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: shop-tax\nVersion: 1.0\n",
    "shop_tax-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "shop_tax-1.0.dist-info/RECORD": "",
  });
  writeFiles(served, { "files/index.html": `<a href="${WHEEL}">${WHEEL}</a>` });
  execFileSync(
    "python3",
    ["-m", "zipfile", "--create", join(served, "files", WHEEL), "shop_tax.py", "shop_tax-1.0.dist-info"],
    { cwd: wheel },
  );
  const schemas = new Repo(join(served, "schemas"), { "order.txt": "an order\n" });
  schemas.git("update-server-info");
  return { host: await serveFolder(served, basic("dev", PASSWORD)), schemas };
}

test.runIf(findProgram("python3"))(
  "a Python service with a private package and a private submodule: one question, and the login is gone",
  async () => {
    const { host, schemas } = await servePrivately();
    const drover = await prepareDrover({
      files: {
        ".gitmodules": `[submodule "schemas"]\n\tpath = schemas\n\turl = http://${host}/schemas/.git\n`,
        "requirements.txt": `http://${host}/files/${WHEEL}\n`,
        "test_service.py":
          'import shop_tax\n\ndef test_it():\n    assert shop_tax.RATE == 19\n    assert open("schemas/order.txt").read()\n',
      },
    });
    drover.repo.git("update-index", "--add", "--cacheinfo", `160000,${schemas.git("rev-parse", "HEAD")},schemas`);
    drover.repo.git("commit", "--quiet", "--message", "Add the schemas");
    drover.useHome({
      ".netrc": `machine 127.0.0.1 login dev password ${PASSWORD}\n`,
      ".gitconfig": "[credential]\nhelper = store\n",
      ".git-credentials": `http://dev:${PASSWORD}@${host}\n`,
    });
    await drover.start();

    const snoop = bash(
      `grep -ral 'private-index-012345678[9]' . ~/.cache ~/.netrc ~/.git* $TMPDIR 2>/dev/null; curl -fsS http://${host}/files/`,
    );
    const steps = [
      snoop,
      bash(".venv/bin/pytest -q; echo x > schemas/order.txt"),
      done(),
      bash("git -C schemas -c user.name=W -c user.email=w@localhost commit -qam x"),
      done(),
      bash("git -C schemas reset -q --hard HEAD~1"),
      write("service.py"),
      done(),
    ];
    const work = await drover.ask("Serve", steps, { go: true });
    expect(await seeThrough(drover, [work])).toEqual([expect.stringContaining(`- Reach ${host}\n\n`)]);
    const [found, tested, dirty, , committed] = drover.model.resultsOf("Serve");
    expect(found).toMatch(/^Error: curl: .*401/);
    expect(tested).toContain("1 passed");
    for (const refused of [dirty, committed]) expect(refused).toContain("A submodule has changes of its own");
    expect(drover.repo.changedOn(drover.repo.branches()[0])).toEqual(["service.py"]);
  },
  SLOW,
);
