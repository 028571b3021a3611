// Whether what setup installed is still as it was. It is looked at from outside the sandbox, and goes by the files'
// change times, which no Worker can set back.

import { hash } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { orNothing, runProgram, splitAtNul } from "../system/program.ts";

const DEPENDENCIES = /(^|\/)(node_modules|\.?venv|vendor|[^/]+\.egg-info|\.(tox|nox|yarn|pnpm-store|cache))\//;

/** Any run of the tests writes there, and loses only time if it is gone. */
const CACHES = /(^|\/)(__pycache__|\.(gradle|turbo|vite|vite-temp|vitest|\w+_cache)|node_modules\/\.(tmp|cache))\//;

/** Where package managers keep dependencies outside the clone, and the settings that choose what they run. */
const IN_HOME = [
  ".cache/pypoetry/virtualenvs",
  ".cargo/config.toml",
  ".cargo/git/checkouts",
  ".cargo/registry/src",
  ".config/go/env",
  ".gem",
  ".local/lib",
  ".m2/repository",
  ".node_modules",
  ".npmrc",
  "go/pkg/mod",
];

/** Go notes there whatever it has looked up. */
const GO_DOWNLOADS = "home/go/pkg/mod/cache/";

const STAMP = "installed";

/** What a site holds beyond its commit. Paths are relative to its clone, and folders end in a slash. */
export interface Installed {
  ignored: string[];
  /** Those of them that came from the user's checkout. */
  copied: string[];
  /** Stands for the names of all its files, so that it shows when one is gone. */
  inventory?: string;
}

export function isDependencyOrCache(path: string): boolean {
  return DEPENDENCIES.test(path) || CACHES.test(path);
}

/** Cargo tells by itself what is out of date there, and without it would compile every dependency again. */
export function isCargoOutput(site: string, path: string): boolean {
  return basename(path) === "target" && existsSync(join(site, "files", dirname(path), "Cargo.toml"));
}

/** `site` is a site's folder. Undefined if it cannot be listed. */
export async function takeInventory(site: string, { ignored, copied }: Installed): Promise<string | undefined> {
  // The user's files may be taken away again.
  const lent = new Set(copied.map((path) => `files/${path}`));
  const names = (await filesOf(site, ignored, []))?.filter((path) => !isCached(path) && !lent.has(path));
  return names && hash("sha256", names.sort().join("\0"));
}

/** Whatever is written from now on counts as the Worker's. */
export function stampInstalled(site: string): Promise<void> {
  return writeFile(join(site, STAMP), new Date().toISOString());
}

/** `ignoredNow` are the clone's ignored paths. In doubt, it has been altered. */
export async function inspectInstalled(
  site: string,
  installed: Installed,
  ignoredNow: string[],
): Promise<{ isIntact: true; freshCaches: string[] } | { isIntact: false }> {
  const ignored = [...installed.ignored, ...ignoredNow.filter(isDependencyOrCache)];
  const [written, inventory] = await Promise.all([
    filesOf(site, ignored, ["-cnewer", join(site, STAMP)]),
    takeInventory(site, { ...installed, ignored }),
  ]);
  if (!written?.every(isCached) || inventory === undefined || inventory !== installed.inventory)
    return { isIntact: false };
  return { isIntact: true, freshCaches: written.flatMap((path) => /^files\/(.*)/s.exec(path)?.[1] ?? []) };
}

function isCached(path: string): boolean {
  return CACHES.test(path.replace(/^home\/\.cache\//, "")) || path.startsWith(GO_DOWNLOADS);
}

/** Files and links that pass `tests`, relative to the site. */
async function filesOf(site: string, ignored: string[], tests: string[]): Promise<string[] | undefined> {
  const inClone = ignored.filter((path) => !isCargoOutput(site, path)).map((path) => `files/${path}`);
  const roots = [...new Set([...inClone, ...IN_HOME.map((path) => `home/${path}`)])]
    .map((path) => join(site, path.replace(/\/$/, "")))
    .filter((path) => existsSync(path));
  if (roots.length === 0) return [];
  // A link on the way could lead anywhere on the machine.
  if (roots.some((root) => realpathSync(dirname(root)) !== dirname(root))) return undefined;
  const found = await orNothing(runProgram("find", [...roots, "!", "-type", "d", ...tests, "-print0"]));
  return found === undefined ? undefined : [...new Set(splitAtNul(found))].map((path) => path.slice(site.length + 1));
}
