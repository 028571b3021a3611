// Which of this machine's browsers can run in a sandbox.
import { globSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";

export interface Chromium {
  /** The command by which people and their tests know it. */
  name: string;
  program: string;
  /** The headless shell is lighter than the full browser, and wants no Unix socket. */
  isShell: boolean;
  /** What a sandbox must be shown of the user's home to run it. */
  folder?: string;
}

export type FindProgram = (name: string) => string | undefined;

const SHELLS = ["chromium-headless-shell", "chrome-headless-shell"];
const FULL = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const DOWNLOADED_SHELLS =
  "{.cache,Library/Caches}/ms-playwright/chromium_headless_shell-*/*/{chrome-headless-shell,headless_shell}";
const OFF_THE_PATH = [
  "/snap/chromium/current/usr/lib/chromium-browser/chrome",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
];

/** The best first. */
export function findChromiums(findProgram: FindProgram): Chromium[] {
  const onPath = (names: string[], isShell: boolean): Chromium[] =>
    names.flatMap((name) => {
      const program = findProgram(name);
      return program && isFile(program) && !startsSnap(program) ? { name, program, isShell } : [];
    });
  const downloaded = globSync(DOWNLOADED_SHELLS, { cwd: homedir() })
    .sort((a, b) => b.localeCompare(a, "en", { numeric: true }))
    .map((path) => join(homedir(), path))
    .filter(isFile)
    .map((path) => realpathSync(path))
    .map((program) => ({ name: "chrome-headless-shell", program, isShell: true, folder: dirname(program) }));
  return [
    ...onPath(SHELLS, true),
    ...downloaded.slice(0, 1),
    ...onPath(FULL, false),
    ...OFF_THE_PATH.filter(isFile).map((program) => ({ name: "chromium", program, isShell: false })),
  ];
}

/** A snap's launcher needs privileges that no sandbox has. Ubuntu's `chromium-browser` is a script that calls it. */
function startsSnap(program: string): boolean {
  if (basename(realpathSync(program)) === "snap") return true;
  return statSync(program).size < 20_000 && readFileSync(program, "utf8").includes("/snap/bin/");
}

function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}
