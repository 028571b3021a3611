// A check must see the commit, and leave no trace. What it needs undone is kept in the clone, so a crash changes nothing.

import type { Run } from "../sandbox/command.ts";
import { splitAtNul } from "../system/program.ts";
import { inClone } from "./clone.ts";
import { isDependencyOrCache } from "./installed.ts";

/** A repository may leave these to its developers' own global settings. */
const USUALLY_IGNORED = ["__pycache__/", "node_modules/", ".venv/", ".DS_Store"];

const BEGIN = `
mkdir -p .git/check/aside
if [ -n "$1" ]; then echo "$1" > .git/check/commit; fi
cat > .git/check/paths
while IFS= read -r -d '' path; do
  mkdir -p -- "$(dirname -- ".git/check/aside/$path")"
  mv -- "$path" ".git/check/aside/$path"
done < .git/check/paths`;

const END = `
[ -d .git/check ] || exit 0
if [ -s .git/check/commit ]; then
  git reset --quiet --hard "$(cat .git/check/commit)"
  git clean --quiet -d --force || true
fi
touch .git/check/paths
while IFS= read -r -d '' path; do
  [ -e ".git/check/aside/$path" ] || [ -L ".git/check/aside/$path" ] || continue
  rm -rf -- "$path"
  mkdir -p -- "$(dirname -- "$path")"
  mv -- ".git/check/aside/$path" "$path"
done < .git/check/paths
rm -rf .git/check`;

export async function ignoredPaths(run: Run): Promise<string[]> {
  const listing = await inClone(run, "git ls-files -z --others --ignored --exclude-standard --directory");
  return splitAtNul(listing);
}

/** Has git ignore the files that setup made, and undoes its changes to tracked ones, such as a rewritten lock file. */
export async function keepOutOfCommits(run: Run): Promise<void> {
  const untracked = async (...options: string[]): Promise<string[]> =>
    splitAtNul(await inClone(run, 'git ls-files -z --others --exclude-standard "$@"', options));
  const asPattern = (path: string): string => `/${path.replace(/[[\]*?\\ ]/g, "\\$&")}`;
  const ignore = (patterns: string[]): Promise<string> =>
    inClone(run, "mkdir -p .git/info; cat >> .git/info/exclude", [], `${patterns.join("\n")}\n`);
  await ignore([
    ...USUALLY_IGNORED,
    ...(await untracked("--directory"))
      .filter((path) => isDependencyOrCache(path) || /(^|\/)target\//.test(path))
      .map(asPattern),
  ]);
  // File by file, so that what a Worker adds beside them is not ignored too.
  await ignore((await untracked()).map(asPattern));
  await inClone(run, "git diff --quiet --ignore-submodules || git reset --quiet --hard");
}

/** The ignored paths that the Worker made itself. A check that needed them would fail for everybody else. */
export function strays(ignored: string[], fromSetup: string[]): string[] {
  return notUnder(ignored, [...fromSetup, ...ignored.filter(isDependencyOrCache)]);
}

/** The outermost of `paths` that neither lie in one of `kept` nor hold one. Folders end in a slash. */
function notUnder(paths: string[], kept: string[]): string[] {
  const ancestorsOf = (path: string): string[] =>
    [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
  const keptSet = new Set(kept);
  const holders = new Set(kept.flatMap(ancestorsOf));
  const free = new Set(
    paths.filter((path) => !holders.has(path) && ![path, ...ancestorsOf(path)].some((each) => keptSet.has(each))),
  );
  return [...free].filter((path) => !ancestorsOf(path).some((folder) => folder !== path && free.has(folder)));
}

/** With `resetTo`, all that changes from now on is the check's litter. Only for a tree that was just committed. */
export async function beginCheck(run: Run, hidden: string[], resetTo: string | undefined): Promise<void> {
  await inClone(run, BEGIN, [resetTo ?? ""], hidden.map((path) => `${path.replace(/\/$/, "")}\0`).join(""));
}

export async function removeFiles(run: Run, paths: string[]): Promise<void> {
  if (paths.length > 0) await inClone(run, "xargs -0 rm -f --", [], paths.join("\0"));
}

/** Does nothing if no check has begun. */
export async function endCheck(run: Run): Promise<void> {
  await inClone(run, END);
}

/** Removes all that has appeared since `ignored` was listed, ignored or not. */
export async function removeAllBut(run: Run, ignored: string[]): Promise<void> {
  const fresh = notUnder(await ignoredPaths(run), ignored);
  const script = "git reset --quiet --hard; git clean --quiet -d --force; xargs -0 rm -rf --";
  await inClone(run, script, [], fresh.map((path) => `${path}\0`).join(""));
}
