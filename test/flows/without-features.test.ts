// Deleting a feature's folder, and its two mentions in app.ts, leaves a Drover that compiles and runs.
import { cpSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { prepareDrover } from "../support/fixtures.ts";
import { done, write } from "../support/scripted-model.ts";
import { temporaryFolder } from "../support/temporary.ts";

const ROOT = join(import.meta.dirname, "../..");
const FEATURES = readdirSync(join(ROOT, "src/features"), { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => name);
const ROUTE_OF = { guesses: "/guesses", lessons: "/topics", skills: "/skills", timers: "/timers" };

function copyWithout(features) {
  const copy = temporaryFolder();
  for (const name of ["src", "package.json", "tsconfig.json"])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  const app = join(copy, "src/app.ts");
  let code = readFileSync(app, "utf8");
  for (const name of features) {
    rmSync(join(copy, "src/features", name), { recursive: true });
    code = code
      .replace(`import { ${name} } from "./features/${name}/feature.ts";\n`, "")
      .replace(new RegExp(`(const FEATURES\\b[^;]*?)\\b${name}\\b,?`), "$1");
  }
  writeFileSync(app, code);
  return copy;
}

const CASES = [FEATURES, ...FEATURES.map((name) => [name])];

// On every run, the layers test shows that no feature uses another's files or tables.
test.runIf(process.env.ALL_TESTS).for(CASES.map((features) => ({ features, names: features.join(", ") })))(
  "without $names, it compiles and takes a task to a branch",
  async ({ features }) => {
    const copy = copyWithout(features);
    const tsc = join(ROOT, "node_modules/.bin/tsc");
    const compiled = await execa(process.execPath, [tsc], { cwd: copy, reject: false, all: true });
    expect([compiled.all, compiled.exitCode]).toEqual(["", 0]);

    const drover = await prepareDrover();
    drover.main = join(copy, "src/cli/main.ts");
    await drover.start();
    const asked = await drover.ask("Greet", [write("hello.txt"), done()], { go: true });
    const { branch } = await drover.reaches(asked, "done");
    expect(drover.repo.changedOn(branch)).toEqual(["hello.txt"]);

    const headers = { authorization: `Bearer ${drover.env.DROVER_TOKEN}` };
    const { paths } = await drover.get("/openapi.json");
    for (const [feature, path] of Object.entries(ROUTE_OF)) {
      const { status } = await fetch(`${drover.url}/api${path}`, { headers });
      expect([path, status, `/api${path}` in paths]).toEqual(
        features.includes(feature) ? [path, 404, false] : [path, 200, true],
      );
    }
  },
);
