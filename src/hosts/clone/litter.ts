// What a setup or a check leaves in a template's clone.

import { type Run, runScript } from "../sandbox/command.ts";
import { splitAtNul } from "../system/program.ts";
import { inClone } from "./clone.ts";

/** A repository may leave these to its developers' own global settings. */
export const USUALLY_IGNORED = [
  "__pycache__/",
  "node_modules/",
  ".venv/",
  "/venv/",
  ".DS_Store",
  ".env",
  ".env.*",
  "!.env*.example",
  "!.env*.sample",
  "!.env*.template",
  "!.env*.dist",
];

/** Folders of dependencies, caches or compiled code, in which nothing is ever the Worker's own. */
export const INSTALLED =
  /(^|\/)(node_modules|\.?venv|vendor|target|[^/]+\.egg-info|\.(tox|nox|yarn|pnpm-store|cache|gradle|turbo|\w+_cache))\//;

const LIST_ALL = 'find . -path ./.git -prune -o -print0; find "$HOME" -mindepth 1 -maxdepth 1 -print0';
/** In the home. */
const TOOLS_CACHE = /^\/.*\/(\.(cache|local|npm|yarn|bun|m2|gradle|cargo|gem|bundle|ccache)|go|Library)$/;
const MAX_LISTING_BYTES = 500_000_000;

/**
 * Has git ignore the files that setup made, and undoes its changes to tracked ones, such as a rewritten lock file.
 * Returns all that git then ignores. Folders end in a slash.
 */
export async function keepOutOfCommits(run: Run): Promise<string[]> {
  const untracked = async (...options: string[]): Promise<string[]> =>
    splitAtNul(await inClone(run, 'git ls-files -z --others --exclude-standard "$@"', options));
  const ignore = async (paths: string[]): Promise<void> => {
    const patterns = paths.map((path) => `${patternFor(path)}\n`);
    if (paths.length > 0) await inClone(run, "cat >> .git/info/exclude", [], patterns.join(""));
  };
  await ignore((await untracked("--directory")).filter((path) => INSTALLED.test(path)));
  // File by file, so that what a Worker adds beside them is not ignored too.
  await ignore(await untracked());
  await inClone(run, "git diff --quiet --ignore-submodules || git reset --quiet --hard");
  return untracked("--ignored", "--directory");
}

/** Removes every file that `act` adds to the clone, and all but caches that it adds to the home. It restores the tracked ones. */
export async function withoutLitter<Result>(run: Run, act: () => Promise<Result>): Promise<Result> {
  const list = async (): Promise<Set<string>> =>
    new Set(splitAtNul((await runScript(run, { script: LIST_ALL, maxBytes: MAX_LISTING_BYTES })).toString()));
  const before = await list();
  const result = await act();
  const added = [...(await list()).difference(before)].filter((path) => !TOOLS_CACHE.test(path));
  await inClone(run, "xargs -0 rm -rf --; git reset --quiet --hard", [], added.join("\0"));
  return result;
}

/** Matches this one path, in .gitignore's syntax. */
export function patternFor(path: string): string {
  return `/${path.replace(/[[\]*?\\ ]/g, "\\$&")}`;
}
