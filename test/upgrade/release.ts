// The released Drover, taken from this clone's history and run on this clone's node_modules.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";

const COMMIT = "a56212d";
const ROOT = join(import.meta.dirname, "../..");
// Below the clone, Node finds node_modules, and keeps what it has compiled for the next run.
const FOLDER = join(ROOT, ".tools/releases", COMMIT);

export const hasRelease = spawnSync("git", ["-C", ROOT, "cat-file", "-e", `${COMMIT}^{commit}`]).status === 0;
if (!hasRelease) {
  const problem = `Upgrades are not tested, because this clone lacks the released commit ${COMMIT}. Run \`git fetch --unshallow\`.`;
  if (process.env.ALL_TESTS) throw new Error(problem);
  console.warn(problem);
}

/** The file that the released `drover` runs. */
export function releasedMain() {
  if (!existsSync(FOLDER)) {
    mkdirSync(dirname(FOLDER), { recursive: true });
    const unpacked = mkdtempSync(`${FOLDER}-`);
    const input = execFileSync("git", ["-C", ROOT, "archive", COMMIT, "src", "package.json"], { maxBuffer: 1e8 });
    execFileSync("tar", ["-x", "-C", unpacked], { input });
    try {
      renameSync(unpacked, FOLDER);
    } catch (error) {
      // Another test file may have been quicker.
      if (!existsSync(FOLDER)) throw error;
      rmSync(unpacked, { recursive: true });
    }
  }
  return join(FOLDER, "src/cli/main.ts");
}

/** Sets it up to run the release, which refuses the settings that came later. */
export function asReleased(drover) {
  drover.configure({ landing: undefined });
  return Object.assign(drover, { main: releasedMain() });
}
